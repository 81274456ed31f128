import type { RuntimeReport, Turn, TurnOutcome } from '../../protocol/internal.ts';

export type RuntimeState = Pick<RuntimeReport, 'status' | 'pid'>;

export const ASLEEP: RuntimeState = { status: 'asleep', pid: null };

/** How a turn ended. A text of only whitespace is an empty turn. */
export type TurnEnd = { type: 'text'; text: string } | Extract<TurnOutcome, { type: 'error' | 'released' }>;

export interface TurnControl {
  /** Interrupts the turn, which then ends as `released`. */
  signal: AbortSignal;
  /** Called at every sign of life, with the tool that runs now. */
  onProgress(tool: string | null): void;
}

/** The program behind one agent. It has no process until it needs one. */
export interface Runtime {
  state(): RuntimeState;
  /** Gets ready for a turn, as far as that can be done without one. Rejects with why it cannot. */
  start(signal: AbortSignal): Promise<void>;
  /** Settles only when the turn has really ended. A rejection is an error that is worth another attempt. */
  run(turn: Turn, control: TurnControl): Promise<TurnEnd>;
  /** Resolves when no process is left. The caller first lets every `start` and `run` settle. */
  end(): Promise<void>;
}
