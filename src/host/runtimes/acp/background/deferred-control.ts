// The control for work that began before it had a turn. It keeps what happens until a turn takes over.
import type { Draft } from '../../../../protocol/activity.ts';
import type { Question, QuestionAnswer } from '../../../../protocol/questions.ts';
import type { TurnControl } from '../../runtime.ts';

/** In characters. Beyond this, the oldest steps and log lines are left out. */
const MAX_KEPT_LENGTH = 2_000_000;

type Call = (control: TurnControl) => void;

export class DeferredControl implements TurnControl {
  readonly #cancellation = new AbortController();
  readonly signal = this.#cancellation.signal;
  #target: TurnControl | undefined;
  #kept: Array<{ call: Call; length: number }> = [];
  #keptLength = 0;
  #hasGap = false;
  #tool: string | null = null;
  #waiting: Array<() => void> = [];

  /** Passes on what has happened so far, and all that follows. Returns a function that stops this. */
  attach(control: TurnControl): () => void {
    this.#target = control;
    if (this.#hasGap)
      control.onStep({ id: 'gap', kind: 'notice', status: 'done', title: 'Earlier steps are left out.' });
    for (const { call } of this.#kept) call(control);
    [this.#kept, this.#keptLength, this.#hasGap] = [[], 0, false];
    control.onProgress(this.#tool);
    this.#wake();
    return () => {
      if (this.#target === control) this.#target = undefined;
    };
  }

  cancel(): void {
    this.#cancellation.abort();
    this.#wake();
  }

  readonly onProgress = (tool: string | null, draft?: Draft): void => {
    this.#tool = tool;
    this.#target?.onProgress(tool, draft);
  };
  readonly onUsage: TurnControl['onUsage'] = (used) => this.#pass(used, (control) => control.onUsage(used));
  readonly onStep: TurnControl['onStep'] = (step) => this.#pass(step, (control) => control.onStep(step));
  readonly onPlan: TurnControl['onPlan'] = (items) => this.#pass(items, (control) => control.onPlan(items));
  readonly note: TurnControl['note'] = (label, text) => this.#pass(text, (control) => control.note(label, text));
  readonly approve: TurnControl['approve'] = async (request) => (await this.#turn())?.approve(request) ?? false;
  readonly ask = async (question: Question): Promise<QuestionAnswer | null> =>
    (await this.#turn())?.ask(question) ?? null;

  /** Undefined if the work is cancelled first. */
  async #turn(): Promise<TurnControl | undefined> {
    while (!this.#target && !this.signal.aborted) await new Promise<void>((wake) => this.#waiting.push(wake));
    return this.signal.aborted ? undefined : this.#target;
  }

  #wake(): void {
    for (const wake of this.#waiting.splice(0)) wake();
  }

  #pass(argument: unknown, call: Call): void {
    if (this.#target) {
      call(this.#target);
      return;
    }
    const { length } = JSON.stringify(argument);
    this.#kept.push({ call, length });
    this.#keptLength += length;
    while (this.#keptLength > MAX_KEPT_LENGTH) {
      this.#keptLength -= this.#kept.shift()?.length ?? 0;
      this.#hasGap = true;
    }
  }
}
