import type { Draft } from '../../protocol/activity.ts';
import type { RuntimeReport, Turn, TurnOutcome } from '../../protocol/host-operations.ts';
import type { Usage } from '../../protocol/shapes.ts';
import type { TranscriptWriter } from '../core/log-files.ts';

export type RuntimeState = Pick<RuntimeReport, 'status' | 'pid'>;

export const ASLEEP: RuntimeState = { status: 'asleep', pid: null };

/** How a turn ended. A text with only whitespace counts as an empty turn. */
export type TurnEnd = { type: 'text'; text: string } | Extract<TurnOutcome, { type: 'error' | 'released' }>;

/** What the host has fetched for a turn. */
export interface Briefing {
  /** The folder of the thread's files, which the runtime may read. */
  folder: string;
  /** The path of each downloaded file, by its hash. */
  paths: Record<string, string>;
  /** Null unless the turn is for the agent's owner. */
  memory: { core: string | null } | null;
  /** The thread's usual session may have seen the owner's memory, so it must not serve this turn. */
  needsSeparateSession: boolean;
}

export type BriefedTurn = Turn & { briefing?: Briefing };

export interface TurnControl {
  /** Interrupts the turn, which then ends as `released`. */
  signal: AbortSignal;
  /** Called on any activity, with the running tool and, if known, the text so far. */
  onProgress(tool: string | null, draft?: Draft): void;
  onUsage(used: Partial<Usage>): void;
  /** Asks the owner to approve a command. May take hours. Resolves to false if the turn is interrupted. */
  approve(command: string): Promise<boolean>;
  note: TranscriptWriter;
}

/** The program behind one agent. It starts a process only when needed. Classified errors are `RuntimeFailure`s. */
export interface Runtime {
  state(): RuntimeState;
  /** Prepares for a turn as far as possible without running one. Rejects with the reason if it cannot. */
  start(signal: AbortSignal): Promise<void>;
  /** Checks that the runtime is alive, and describes the result. Makes no model call and disturbs no turn. */
  ping(): Promise<string>;
  /** Makes a minimal model call outside any thread, to see whether the provider accepts work again. */
  probe(signal: AbortSignal): Promise<void>;
  /** Settles only when the turn has really ended. */
  run(turn: BriefedTurn, control: TurnControl): Promise<TurnEnd>;
  /** Resolves when no process is left. The caller first lets every `start`, `probe` and `run` settle. */
  end(): Promise<void>;
}
