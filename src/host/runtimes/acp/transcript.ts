// Reads the updates of one ACP prompt, to separate the answer from progress remarks and from errors.

import type { PromptResponse, SessionUpdate, StopReason, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { type Draft, NO_DRAFT } from '../../../protocol/activity.ts';
import type { TranscriptWriter } from '../../core/log-files.ts';
import { classifyProviderError, RuntimeFailure } from '../failures.ts';
import type { TurnEnd } from '../runtime.ts';
import { formatToolCall } from './format-tool-call.ts';

const codexFailureSchema = z.object({
  codex: z.object({ threadStatus: z.object({ type: z.literal('systemError') }) }),
});
const usageSchema = z.object({ usage: z.object({ totalTokens: z.number() }) });
const geminiUsageSchema = z.object({
  quota: z.object({ token_count: z.object({ input_tokens: z.number(), output_tokens: z.number() }) }),
});

export function tokensOf(response: PromptResponse): number | null {
  const gemini = geminiUsageSchema.safeParse(response._meta).data?.quota.token_count;
  const total = usageSchema.safeParse(response).data?.usage.totalTokens;
  return total ?? (gemini ? gemini.input_tokens + gemini.output_tokens : null);
}

const isBlank = (value: unknown): boolean => value === null || value === undefined || JSON.stringify(value) === '{}';

export class Transcript {
  /** The session's total cost, if the runtime has reported it. */
  costUsd: number | null = null;
  readonly #note: TranscriptWriter;
  /** The messages since the last tool call. */
  #messages: Array<{ id: string | null; text: string }> = [];
  #hasIds = false;
  #failed = false;
  #unloggedText = '';
  readonly #runningTools = new Map<string, ToolCallUpdate>();

  constructor(note: TranscriptWriter) {
    this.#note = note;
  }

  /** The title of the newest tool that is still running. */
  get tool(): string | null {
    const newest = [...this.#runningTools.values()].at(-1);
    return newest ? newest.title || 'a tool' : null;
  }

  get draft(): Draft {
    const newest = this.#messages.findLast(({ id }) => id !== null || !this.#hasIds);
    return newest && !this.#failed ? { text: newest.text, fromModel: this.#hasIds } : NO_DRAFT;
  }

  add(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      this.#addText(update.messageId ?? null, update.content.text);
    } else if (update.sessionUpdate === 'tool_call') {
      this.dropText();
      this.#note('tool', `${update.title} began`);
      this.#addTool(update);
    } else if (update.sessionUpdate === 'tool_call_update' && this.#runningTools.has(update.toolCallId)) {
      this.#addTool(update);
    } else if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD') {
      this.costUsd = update.cost.amount;
    } else if (update.sessionUpdate === 'session_info_update') {
      this.#failed ||= codexFailureSchema.safeParse(update._meta).success;
    }
  }

  /** Text before a tool call is not part of the answer. */
  dropText(): void {
    this.logText();
    this.#messages = [];
  }

  logText(): void {
    if (this.#unloggedText.trim() !== '') this.#note('text', this.#unloggedText);
    this.#unloggedText = '';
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
    return { ...known, ...changes, toolCallId: update.toolCallId, _meta: { ...known?._meta, ...update._meta } };
  }

  /** Throws the provider's error if the runtime sent that error as though it were an answer. */
  end(reason: StopReason): TurnEnd {
    const textOf = (wanted: (id: string | null) => boolean): string =>
      this.#messages.flatMap(({ id, text }) => (wanted(id) ? text : [])).join('\n\n');
    if (this.#failed) {
      const message = textOf((id) => id === null).trim() || 'it gave no reason';
      throw new RuntimeFailure(classifyProviderError({ message }), `the runtime failed: ${message}`);
    }
    // A runtime that gives ids to its model's messages sends its own notices without an id.
    const text = textOf((id) => id !== null || !this.#hasIds);
    if (reason === 'end_turn') return { type: 'text', text };
    if (reason === 'cancelled') return { type: 'error', detail: 'the runtime cancelled its own turn', retry: true };
    const detail = `the model stopped early (${reason})`;
    if (text.trim() !== '') return { type: 'text', text: `${text}\n\n[Unfinished: ${detail}.]` };
    // This is how Gemini says that the context is full.
    if (reason === 'max_tokens') throw new RuntimeFailure('session', detail);
    return { type: 'error', detail, retry: false };
  }

  #addText(id: string | null, text: string): void {
    this.#hasIds ||= id !== null;
    this.#unloggedText += text;
    const message = this.#messages.find((candidate) => candidate.id === id);
    if (message) message.text += text;
    else this.#messages.push({ id, text });
  }

  #addTool(update: ToolCallUpdate): void {
    const call = this.mergeToolCall(update);
    if (call.status === 'completed' || call.status === 'failed') {
      this.#runningTools.delete(call.toolCallId);
      this.#note('tool', `${formatToolCall({ ...call, content: null })} ${call.status}`);
    } else this.#runningTools.set(call.toolCallId, call);
  }
}
