// A stretch of work that a runtime began by itself, with no prompt.
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { SECOND } from '../../../../protocol/time.ts';
import { onAbort } from '../../../core/clock.ts';
import type { RuntimeDeps } from '../../process/process.ts';
import type { TurnControl, TurnEnd } from '../../runtime.ts';
import { toRuntimeFailure } from '../errors.ts';
import { Listener, type ListenerOptions } from '../listener.ts';
import { followRefusedPlans } from '../questions.ts';
import { DeferredControl } from './deferred-control.ts';

/** Unless the runtime reports its end, the work is over once no tool has run and nothing has come for this long. */
export const QUIET_MS = 3 * SECOND;
/** Claude reports the cost just after the end. */
const TRAILING_MS = SECOND / 4;

export const STOPPED = 'my runtime was stopped';

export interface OwnTurnDeps extends RuntimeDeps {
  cancel(sessionId: string): void;
}

export class OwnTurn {
  readonly listener: Listener;
  /** The runtime's id for the work, until the runtime reports its end. */
  taskId: string | undefined;
  readonly #deps: OwnTurnDeps;
  /** Read when the work is reported, which may be long after it began. */
  readonly #delivery: () => string;
  readonly #control = new DeferredControl();
  readonly #waiting = new Set<() => void>();
  #end: TurnEnd | undefined;
  #problem: string | undefined;
  #isReported = false;
  #hasTaskEnded = false;
  #openRequests = 0;
  #cancelTimer: (() => void) | undefined;

  constructor(deps: OwnTurnDeps, options: ListenerOptions, delivery: () => string) {
    this.#deps = deps;
    this.#delivery = delivery;
    this.listener = new Listener(deps, this.#control, options);
  }

  get isOver(): boolean {
    return this.#end !== undefined;
  }

  /** False while it only waits to see whether more will come. */
  get isWorking(): boolean {
    return this.taskId !== undefined || this.#openRequests > 0 || this.listener.transcript.tool !== null;
  }

  get isReported(): boolean {
    return this.#isReported;
  }

  /** Asks for a turn in the thread, in which to show the work and post its result. */
  report(): void {
    if (this.#isReported) return;
    this.#isReported = true;
    this.#deps.onFollowUp({
      delivery: this.#delivery(),
      run: (control) => this.#run(control),
      dispose: () => this.#interrupt(),
    });
    this.#endWhenQuiet();
  }

  onUpdate(update: SessionUpdate): void {
    this.listener.onUpdate(update);
    if (!['usage_update', 'session_info_update'].includes(update.sessionUpdate)) this.#endWhenQuiet();
  }

  onTaskEnd(state: string): void {
    this.taskId = undefined;
    this.#hasTaskEnded = true;
    if (state !== 'completed') this.#problem ??= state === 'failed' ? 'it failed' : 'it was stopped';
    this.#cancelTimer?.();
    this.#cancelTimer = this.#deps.clock.after(TRAILING_MS, () => this.finish());
  }

  /** A request may need a person, and so a turn. */
  async serve<Reply>(request: (listener: Listener) => Promise<Reply>): Promise<Reply> {
    this.report();
    this.#openRequests++;
    try {
      return await request(this.listener);
    } finally {
      this.#openRequests--;
      this.#endWhenQuiet();
    }
  }

  /** A prompt cannot be repeated for it, so what it did say is withheld, and the thread is told. */
  onDamage(): void {
    this.#problem = "a part of my runtime's output was unreadable";
    this.report();
    this.#interrupt();
  }

  /** Shows the work in a turn that waits for the same session. Its own turn is queued behind that one. */
  lend(control: TurnControl): () => void {
    return this.#control.attach({ ...control, onProgress: (tool) => control.onProgress(tool) });
  }

  /** Resolves when the work is over. If the signal aborts first, stops the work. */
  async untilOver(signal: AbortSignal): Promise<void> {
    if (this.isOver) return;
    const cleanups: Array<() => void> = [];
    await new Promise<void>((wake) => {
      this.#waiting.add(wake);
      cleanups.push(onAbort(signal, wake));
    });
    for (const cleanup of cleanups) cleanup();
    if (signal.aborted) this.#interrupt();
  }

  finish(problem = this.#problem): void {
    if (this.isOver) return;
    this.#cancelTimer?.();
    this.listener.close();
    if (this.#isReported) this.listener.reportCost();
    this.#control.cancel();
    this.#end = problem ? unfinished(problem) : this.#readResult();
    for (const wake of this.#waiting) wake();
  }

  async #run(control: TurnControl): Promise<TurnEnd> {
    const detach = this.#control.attach(control);
    await this.untilOver(control.signal);
    detach();
    if (!this.#end) return { type: 'released' };
    // A follow-up sends no prompt, so the runtime cannot be told what to change.
    this.#end = await followRefusedPlans(this.#control, this.#end, async () =>
      unfinished('my plan was not approved, and I cannot revise it in the background'),
    );
    return this.#end;
  }

  #readResult(): TurnEnd {
    try {
      return this.listener.transcript.end('end_turn');
    } catch (error) {
      // Only the owner may see the provider's words.
      this.#control.note('session', toRuntimeFailure(error).message);
      return unfinished('my runtime or its model provider failed');
    }
  }

  #interrupt(): void {
    if (this.isOver || this.#control.signal.aborted) return;
    this.#problem ??= 'it was interrupted';
    this.#control.cancel();
    this.#deps.cancel(this.listener.options.session.id);
    this.#endWhenQuiet();
  }

  #endWhenQuiet(): void {
    // Work with no turn yet waits for one, and a subagent's updates must not put off an end that the runtime reported.
    if (!this.#isReported || this.#hasTaskEnded) return;
    this.#cancelTimer?.();
    if (this.isOver || (this.isWorking && !this.#control.signal.aborted)) return;
    this.#cancelTimer = this.#deps.clock.after(QUIET_MS, () => this.finish());
  }
}

export const unfinished = (why: string): TurnEnd => ({
  type: 'text',
  text: `I could not finish the work that I left running: ${why}. Ask me again to pick it up.`,
});
