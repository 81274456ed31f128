// Reads the updates of one ACP prompt, to separate the answer from progress remarks and from errors.
import type { ContentChunk, PromptResponse, SessionUpdate, StopReason, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { type Draft, MAX_DRAFT_LENGTH, NO_DRAFT } from '../../../protocol/activity.ts';
import { randomHex } from '../../../protocol/keys.ts';
import { RuntimeFailure } from '../failures.ts';
import type { TurnControl, TurnEnd } from '../runtime.ts';
import { AnswerFiles } from './answer-files.ts';
import { toProviderFailure } from './errors.ts';
import { stripControlCodes } from './escapes.ts';
import { formatToolCall } from './format-tool-call.ts';
import { type Message, Messages } from './messages.ts';
import { isFromSubagent, type Quirks } from './quirks.ts';

const codexFailureSchema = z.object({
  codex: z.object({ threadStatus: z.object({ type: z.literal('systemError') }) }),
});
const usageSchema = z.object({ usage: z.object({ totalTokens: z.number() }) });
const geminiUsageSchema = z.object({
  quota: z.object({ token_count: z.object({ input_tokens: z.number(), output_tokens: z.number() }) }),
});

/** Wilco's own ways to end a turn without a final message, as each runtime titles them. */
const REPLACES_ANSWER = /(?<![a-z])wilco[\W_]+(ack|ask|reply)(?![\w-])|^(ack|ask|reply) \(wilco /i;
/** A runtime may never report the end of a call. */
const MAX_RUNNING_TOOLS = 200;

export function tokensOf(response: PromptResponse): number | null {
  const gemini = geminiUsageSchema.safeParse(response._meta).data?.quota.token_count;
  const total = usageSchema.safeParse(response).data?.usage.totalTokens;
  return total ?? (gemini ? gemini.input_tokens + gemini.output_tokens : null);
}

const isBlank = (value: unknown): boolean =>
  value === null ||
  value === undefined ||
  (typeof value === 'object' && !Array.isArray(value) && Object.keys(value).length === 0);

export interface TranscriptOptions {
  quirks: Quirks;
  /** What the runtime says when a session opens. */
  banner?: string;
  /** The prompt is a slash command, so the runtime's own text is the answer too. */
  isCommand?: boolean;
}

export class Transcript {
  /** The session's total cost, if the runtime has reported it. */
  costUsd: number | null = null;
  readonly #control: Pick<TurnControl, 'note' | 'onStep'>;
  readonly #options: TranscriptOptions;
  readonly #files = new AnswerFiles();
  readonly #runningTools = new Map<string, ToolCallUpdate>();
  #messages = new Messages();
  #subagentMessages = new Messages();
  /** The last text before a tool call. It is the answer if no other follows. */
  #earlierText = '';
  #draftText = '';
  #hasIds = false;
  #failed = false;
  /** Whether the plan has changed since the last text. */
  #hasPlanChanged = false;

  constructor(control: Pick<TurnControl, 'note' | 'onStep'>, options: TranscriptOptions) {
    this.#control = control;
    this.#options = options;
  }

  /** The title of the newest tool that is still running. */
  get tool(): string | null {
    const newest = [...this.#runningTools.values()].findLast(({ status }) => status !== 'failed');
    return newest ? stripControlCodes(newest.title || 'a tool') : null;
  }

  get draft(): Draft {
    if (this.#draftText === '' || this.#failed) return NO_DRAFT;
    return { text: stripControlCodes(this.#draftText), fromModel: this.#hasIds };
  }

  get hasIds(): boolean {
    return this.#hasIds;
  }

  add(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk') {
      this.#addChunk(update);
    } else if (update.sessionUpdate === 'tool_call') {
      // A subagent may work in the background, while the answer is being written.
      if (!isFromSubagent(update)) this.endRemark();
      this.#control.note('tool', `${update.title} began`);
      this.#addTool(update);
    } else if (update.sessionUpdate === 'tool_call_update' && this.#runningTools.has(update.toolCallId)) {
      this.#addTool(update);
    } else if (update.sessionUpdate === 'plan' || update.sessionUpdate === 'plan_update') {
      this.#hasPlanChanged = true;
    } else if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD') {
      this.costUsd = update.cost.amount;
    } else if (update.sessionUpdate === 'session_info_update') {
      this.#failed ||= codexFailureSchema.safeParse(update._meta).success;
    }
  }

  /** Shows the text so far as a remark, since more work follows it. */
  endRemark(): void {
    const text = this.#answerText();
    this.showAsides();
    this.#show('remark', text);
    if (text.trim() !== '') this.#earlierText = text;
    this.#messages = new Messages();
    this.#draftText = '';
  }

  /** Logs the text so far, and shows the parts of it that cannot be the answer. */
  showAsides(): void {
    const text = this.#messages.join();
    if (text.trim() !== '') this.#control.note('text', text);
    this.#show('remark', this.#subagentMessages.join());
    this.#subagentMessages = new Messages();
    if (!this.#failed) this.#show('notice', this.#messages.join(this.#isNotice));
  }

  /** What the model said before a denied call was no answer, since it expected the call to run. */
  forgetEarlierText(): void {
    this.#earlierText = '';
  }

  /** A denied call is not running, although the runtime may not say so at once. */
  markDenied(toolCallId: string): void {
    const call = this.#runningTools.get(toolCallId);
    if (call) this.#runningTools.set(toolCallId, { ...call, status: 'failed' });
  }

  /** Merges an update into what is known of its tool call, because an update has only the changed fields. */
  mergeToolCall(update: ToolCallUpdate): ToolCallUpdate {
    const known = this.#runningTools.get(update.toolCallId);
    const changes = Object.fromEntries(Object.entries(update).filter(([, value]) => !isBlank(value)));
    // OpenCode's permission request for a shell command omits the directory, and may have the kind `other`.
    if (known?.kind === 'execute' && !('sessionUpdate' in update)) {
      if (update.kind === 'other') changes.kind = known.kind;
      if (known.rawInput && changes.rawInput) changes.rawInput = Object.assign({}, known.rawInput, changes.rawInput);
    }
    // OpenCode also uses the kind `other` for a read outside its directory.
    if (known?.kind === 'read' && update.kind === 'other') changes.kind = known.kind;
    const call = { ...known, ...changes, toolCallId: update.toolCallId, _meta: { ...known?._meta, ...update._meta } };
    return this.#options.quirks.completeToolCall?.(call) ?? call;
  }

  /** Throws the provider's error if the runtime sent that error as though it were an answer. */
  end(reason: StopReason): TurnEnd {
    const error = this.#findError();
    if (error !== undefined) throw toProviderFailure({ message: error });
    const text = this.#answerText();
    if (reason === 'end_turn') return this.#toAnswer(text.trim() === '' ? this.#earlierText : text);
    if (reason === 'cancelled') return { type: 'error', detail: 'the runtime cancelled its own turn', retry: true };
    const detail = `the model stopped early (${reason})`;
    if (text.trim() !== '') return this.#toAnswer(`${text}\n\n[Unfinished: ${detail}.]`);
    // This is how Gemini says that the context is full.
    if (reason === 'max_tokens') throw new RuntimeFailure('session', detail);
    return { type: 'error', detail, retry: false };
  }

  /** A runtime that gives ids to its model's messages sends its own notices without an id. */
  readonly #isNotice = ({ id }: Pick<Message, 'id'>): boolean =>
    id === null && this.#hasIds && !this.#options.isCommand;

  #answerText(): string {
    return this.#messages.join((message) => !this.#isNotice(message));
  }

  #findError(): string | undefined {
    if (this.#failed) return this.#messages.join(({ id }) => id === null).trim() || 'it gave no reason';
    const { newest } = this.#messages;
    return newest && this.#options.quirks.findErrorInText?.(newest);
  }

  #toAnswer(said: string): TurnEnd {
    const { files, notes } = this.#files;
    const text = notes.length > 0 ? `${said.trimEnd()}\n\n${notes.join('\n')}`.trimStart() : said;
    return files.length > 0 ? { type: 'text', text, files } : { type: 'text', text };
  }

  #show(kind: 'remark' | 'notice', text: string): void {
    if (text.trim() !== '') this.#control.onStep({ id: `${kind}-${randomHex(8)}`, kind, status: 'done', output: text });
  }

  #addChunk(chunk: ContentChunk): void {
    const { quirks, banner, isCommand } = this.#options;
    const id = chunk.messageId ?? null;
    const text = this.#files.read(chunk.content);
    if (text === banner) {
      this.#control.note('session', text);
    } else if (isFromSubagent(chunk)) {
      this.#subagentMessages.add(id, text);
    } else if (!isCommand && quirks.isNotice?.(text, chunk._meta)) {
      if (quirks.restartsAnswer?.test(text)) this.endRemark();
      this.#control.note('session', text);
      this.#show('notice', stripControlCodes(text));
    } else this.#addText(id, text);
  }

  #addText(id: string | null, text: string): void {
    const isNewMessage = id !== this.#messages.newest?.id;
    // Claude reports a call of its task tools only as a plan. A plan in the middle of one message does not end it.
    if (this.#hasPlanChanged && isNewMessage && id !== null) this.endRemark();
    this.#hasPlanChanged = false;
    this.#hasIds ||= id !== null;
    this.#messages.add(id, text);
    if (!this.#isNotice({ id }))
      this.#draftText = ((isNewMessage ? '' : this.#draftText) + text).slice(-MAX_DRAFT_LENGTH);
  }

  #addTool(update: ToolCallUpdate): void {
    const call = this.mergeToolCall({ ...update, rawOutput: undefined });
    if (call.status === 'completed' && [call.name, call.title].some((it) => REPLACES_ANSWER.test(it ?? '')))
      this.forgetEarlierText();
    if (call.status === 'completed' || call.status === 'failed') {
      this.#runningTools.delete(call.toolCallId);
      this.#control.note('tool', `${formatToolCall({ ...call, content: null })} ${call.status}`);
    } else this.#runningTools.set(call.toolCallId, call);
    for (const id of [...this.#runningTools.keys()].slice(0, -MAX_RUNNING_TOOLS)) this.#runningTools.delete(id);
  }
}
