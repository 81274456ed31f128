// One turn in an ACP session: the prompts that it sends, and how they end.

import type { ClientContext, PromptRequest } from '@agentclientprotocol/sdk';
import type { ImageContent } from '../../../home/attachments.ts';
import type { RuntimeDeps } from '../process/process.ts';
import type { TurnControl, TurnEnd } from '../runtime.ts';
import type { Background } from './background/background.ts';
import { toProviderFailure } from './errors.ts';
import { Listener, type ListenerOptions } from './listener.ts';
import { followRefusedPlans } from './questions.ts';
import type { Session } from './session-record.ts';
import type { Sessions } from './sessions.ts';
import { StepReader } from './steps.ts';
import { tokensOf } from './transcript.ts';

const DENIAL_PROMPT =
  'Your owner did not allow that tool call. Do not try it again, and do not work around the refusal. ' +
  'Do what you can without it, and end with a final message that says what was left undone.';

export interface Prompt extends Pick<ListenerOptions, 'folder' | 'isCommand'> {
  text: string;
  images?: ImageContent[];
  /** A part of the text to leave out of the transcript, because the owner fetches transcripts through the relay. */
  secret?: string;
  /** The delivery that any background work is reported under. Not set for a prompt that has no thread. */
  delivery?: string;
}

export interface TurnDeps extends RuntimeDeps {
  server: ClientContext;
  background: Background;
}

export class AcpTurn {
  readonly control: TurnControl;
  /** Set while a prompt is in flight. */
  listener: Listener | undefined;
  readonly #deps: TurnDeps;
  readonly #steps: StepReader;
  #last: Listener | undefined;
  #denied: string | undefined;

  constructor(deps: TurnDeps, control: TurnControl) {
    this.#deps = deps;
    this.control = control;
    this.#steps = new StepReader(control);
  }

  /** The tool that is running, or that was when the last prompt ended. */
  get tool(): string | null {
    return this.#last?.transcript.tool ?? null;
  }

  /**
   * After a denial, Codex cancels its turn and OpenCode ends the turn with no text. Another attempt would make the same
   * request, so the model is prompted once more for its answer instead.
   */
  async send(sessions: Sessions, session: Session, prompt: Prompt): Promise<TurnEnd> {
    const endsInDenial = (end: TurnEnd): boolean =>
      this.#denied !== undefined && (end.type === 'text' ? end.text.trim() === '' && !end.files : end.type === 'error');
    const { folder, isCommand, delivery } = prompt;
    const saveSession = (): void => sessions.save(session);
    const options = {
      session,
      folder,
      isCommand,
      quirks: sessions.quirks,
      banner: sessions.bannerOf(session),
      saveSession,
    };
    const first = await followRefusedPlans(this.control, await this.#prompt(options, prompt), (text) =>
      this.#prompt(options, { text, delivery }),
    );
    const end = endsInDenial(first) ? await this.#prompt(options, { text: DENIAL_PROMPT, delivery }) : first;
    if (!endsInDenial(end)) return end;
    return { type: 'error', detail: `it gave no answer after this was denied: ${this.#denied}`, retry: false };
  }

  async #prompt(options: ListenerOptions, { text, images = [], secret, delivery }: Prompt): Promise<TurnEnd> {
    const { control } = this;
    const { server, background } = this.#deps;
    const sessionId = options.session.id;
    const watch = delivery === undefined ? undefined : background.watch(options, delivery);
    await watch?.untilFree(control);
    if (control.signal.aborted) return { type: 'released' };

    const listener = new Listener(this.#deps, control, options, this.#steps);
    [this.listener, this.#last] = [listener, listener];
    control.note('prompt', secret ? text.replace(`\n${secret}\n</`, '\n[left out of this log]\n</') : text);
    control.onDirectory?.(options.session.cwd);
    control.onProgress(null);
    control.onPrompt?.();
    watch?.onPrompt(listener, delivery);
    const sentAt = Date.now();
    const request: PromptRequest = { sessionId, prompt: [{ type: 'text', text }, ...images] };
    const [result] = await Promise.allSettled([server.request('session/prompt', request)]);
    this.listener = undefined;
    this.#denied = listener.denied ?? this.#denied;
    listener.close();
    listener.reportCost();
    watch?.onPromptEnd(result.status === 'fulfilled' && !control.signal.aborted);
    if (result.status === 'rejected') throw result.reason;

    control.onUsage({ tokens: tokensOf(result.value) });
    // Some runtimes report `end_turn` when cancelled, with half an answer.
    if (control.signal.aborted) return { type: 'released' };
    await this.#checkForHiddenError(options, sentAt, result.value._meta);
    return listener.transcript.end(result.value.stopReason);
  }

  async #checkForHiddenError({ quirks, session }: ListenerOptions, sentAt: number, meta: unknown): Promise<void> {
    const { executor, log } = this.#deps;
    const prompt = { sessionId: session.id, executor, sentAt, meta };
    const message = await quirks
      .findHiddenError?.(prompt)
      .catch((err) => log.warn({ err }, "Cannot read the runtime's record of the session."));
    if (typeof message === 'string') throw toProviderFailure({ message });
  }
}
