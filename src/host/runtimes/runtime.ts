import type { Draft } from '../../protocol/activity.ts';
import type { RuntimeReport, Turn, TurnOutcome } from '../../protocol/host-operations.ts';
import type { Usage } from '../../protocol/shapes.ts';
import type { Note } from '../core/log-files.ts';

export type RuntimeState = Pick<RuntimeReport, 'status' | 'pid'>;

export const ASLEEP: RuntimeState = { status: 'asleep', pid: null };

/** How a turn ended. A text of only whitespace is an empty turn. */
export type TurnEnd = { type: 'text'; text: string } | Extract<TurnOutcome, { type: 'error' | 'released' }>;

/** What the host has fetched for a turn. */
export interface Briefing {
  /** Where the thread's files are, which the runtime may read. */
  folder: string;
  /** By hash. */
  paths: Record<string, string>;
  /** Null unless the turn is for the agent's owner. */
  memory: { core: string | null } | null;
  /** The thread's usual session may know the owner's memory, and so must not serve this turn. */
  isApart: boolean;
}

export type BriefedTurn = Turn & { briefing?: Briefing };

export interface TurnControl {
  /** Interrupts the turn, which then ends as `released`. */
  signal: AbortSignal;
  /** Called at every sign of life, with the tool that runs now, and the text so far where that is known. */
  onProgress(tool: string | null, draft?: Draft): void;
  onUsage(used: Partial<Usage>): void;
  /** Whether the owner lets it run this command. It may take hours, and is false once the turn is interrupted. */
  approve(command: string): Promise<boolean>;
  note: Note;
}

/** The program behind one agent. It has no process until it needs one. A `RuntimeFailure` says what kind it is. */
export interface Runtime {
  state(): RuntimeState;
  /** Gets ready for a turn, as far as that can be done without one. Rejects with why it cannot. */
  start(signal: AbortSignal): Promise<void>;
  /** Says what shows it to be alive. It makes no model call, and disturbs no turn. */
  ping(): Promise<string>;
  /** Makes the smallest model call, outside every thread, to see whether the provider takes work again. */
  probe(signal: AbortSignal): Promise<void>;
  /** Settles only when the turn has really ended. */
  run(turn: BriefedTurn, control: TurnControl): Promise<TurnEnd>;
  /** Resolves when no process is left. The caller first lets every `start`, `probe` and `run` settle. */
  end(): Promise<void>;
}
