// One turn in an ACP session: its prompts, and its requests for permission.

import * as acp from '@agentclientprotocol/sdk';
import type { ImageContent } from '../../../home/attachments.ts';
import { messageOf } from '../../../protocol/errors.ts';
import { classifyProviderError, RuntimeFailure } from '../failures.ts';
import { isGranted, selectPermissionOption } from '../permissions.ts';
import type { RuntimeDeps } from '../process/process.ts';
import type { TurnControl, TurnEnd } from '../runtime.ts';
import { formatToolCall } from './format-tool-call.ts';
import { askToApprovePlan, followRefusedPlans } from './questions.ts';
import type { Session } from './session-record.ts';
import { StepReader } from './steps.ts';
import { Transcript, tokensOf } from './transcript.ts';

const DENIAL_PROMPT =
  'Your owner did not allow that tool call. Do not try it again, and do not work around the refusal. ' +
  'Do what you can without it, and end with a final message that says what was left undone.';

export interface Prompt {
  text: string;
  images?: ImageContent[];
  /** The folder of the files that the prompt mentions. */
  folder?: string;
  /** A part of the text to leave out of the transcript, because the owner fetches transcripts through the relay. */
  secret?: string;
}

/** Formats an error from an ACP request. */
export function formatAcpError(error: unknown): string {
  if (!(error instanceof acp.RequestError)) return messageOf(error);
  return `${error.message} (${error.code})${error.data ? ` ${JSON.stringify(error.data)}` : ''}`;
}

export function toRuntimeFailure(error: unknown): RuntimeFailure {
  if (error instanceof RuntimeFailure) return error;
  if (!(error instanceof acp.RequestError)) return new RuntimeFailure('other', messageOf(error));

  return new RuntimeFailure(classifyProviderError(error), `the runtime failed: ${formatAcpError(error)}`);
}

export class AcpTurn {
  readonly control: TurnControl;
  /** Set while a prompt is in flight. */
  session: Session | undefined;
  readonly #agent: acp.ClientContext;
  readonly #deps: RuntimeDeps;
  readonly #steps: StepReader;
  #transcript: Transcript;
  /** OpenCode asks twice about some calls, but the owner should be asked only once. */
  #approved: { toolCallId: string; command: string } | undefined;
  #denied: string | undefined;
  #folder: string | undefined;

  constructor(agent: acp.ClientContext, deps: RuntimeDeps, control: TurnControl) {
    this.#agent = agent;
    this.#deps = deps;
    this.control = control;
    this.#steps = new StepReader(control);
    this.#transcript = new Transcript(control.note);
  }

  get tool(): string | null {
    return this.#transcript.tool;
  }

  /**
   * After a denial, Codex cancels its turn and OpenCode ends the turn with no text. Another attempt would make the same
   * request, so the model is prompted once more for its answer instead.
   */
  async send(session: Session, prompt: Prompt): Promise<TurnEnd> {
    const endsInDenial = (end: TurnEnd): boolean =>
      this.#denied !== undefined && (end.type === 'text' ? end.text.trim() === '' : end.type === 'error');
    this.#folder = prompt.folder;
    const first = await followRefusedPlans(this.control, await this.#prompt(session, prompt), (text) =>
      this.#prompt(session, { text }),
    );
    const end = endsInDenial(first) ? await this.#prompt(session, { text: DENIAL_PROMPT }) : first;
    if (!endsInDenial(end)) return end;
    return { type: 'error', detail: `it gave no answer after this was denied: ${this.#denied}`, retry: false };
  }

  onUpdate(update: acp.SessionUpdate): void {
    this.#transcript.add(update);
    this.#steps.add(update);
    this.control.onProgress(this.tool, this.#transcript.draft);
  }

  async decide({ toolCall, options }: acp.RequestPermissionRequest): Promise<acp.RequestPermissionOutcome> {
    const { session, control } = this;
    if (!session || control.signal.aborted) return { outcome: 'cancelled' };
    const call = this.#transcript.mergeToolCall(toolCall);
    const isPlanApproved = await askToApprovePlan(call, control);
    if (isPlanApproved !== undefined) return selectPermissionOption(options, isPlanApproved);
    if (this.#isGranted(call, session.cwd)) return selectPermissionOption(options, true);

    const command = formatToolCall(call, session.cwd);
    if (this.#approved?.toolCallId === call.toolCallId && this.#approved.command === command) {
      this.#approved = undefined;
      return selectPermissionOption(options, true);
    }
    this.#transcript.dropText();
    const approved = await control.approve(command);
    if (control.signal.aborted) return { outcome: 'cancelled' };
    if (approved) this.#approved = { toolCallId: call.toolCallId, command };
    else this.#denied = command;
    return selectPermissionOption(options, approved);
  }

  #isGranted(call: acp.ToolCallUpdate, cwd: string): boolean {
    const { agent, home, log } = this.#deps;
    try {
      return isGranted(call, { allow: agent.allow, cwd, home: home.dir, received: this.#folder });
    } catch (err) {
      log.warn({ err, tool: call.title }, 'Cannot resolve the path of a tool call, so it needs approval.');
      return false;
    }
  }

  async #prompt(session: Session, { text, images = [], secret }: Prompt): Promise<TurnEnd> {
    const { signal, note, onProgress, onUsage } = this.control;
    if (signal.aborted) return { type: 'released' };
    const transcript = new Transcript(note);
    this.#transcript = transcript;
    this.session = session;
    note('prompt', secret ? text.replace(`\n${secret}\n</`, '\n[left out of this log]\n</') : text);
    onProgress(null);
    try {
      const request: acp.PromptRequest = { sessionId: session.id, prompt: [{ type: 'text', text }, ...images] };
      const response = await this.#agent.request('session/prompt', request);
      onUsage({ tokens: tokensOf(response) });
      // Some runtimes report `end_turn` when cancelled, with half an answer.
      return signal.aborted ? { type: 'released' } : transcript.end(response.stopReason);
    } finally {
      this.session = undefined;
      transcript.logText();
      this.#recordCost(session, transcript.costUsd);
    }
  }

  #recordCost(session: Session, total: number | null): void {
    if (total === null) return;
    // A runtime may count from zero again in a resumed session.
    this.control.onUsage({ costUsd: total < session.costUsd ? total : total - session.costUsd });
    session.costUsd = total;
  }
}
