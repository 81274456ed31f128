import type { Draft } from '../../protocol/activity.ts';
import type { RuntimeReport, Turn, TurnOutcome } from '../../protocol/host-operations.ts';
import type { SlashCommand } from '../../protocol/hosting.ts';
import type { Connection } from '../../protocol/network-hosts.ts';
import type { Question, QuestionAnswer } from '../../protocol/questions.ts';
import type { Usage } from '../../protocol/shapes.ts';
import type { PlanItem, StepKind, StepStatus } from '../../protocol/steps.ts';
import type { AnswerFile } from '../answers/outbox.ts';
import type { TranscriptWriter } from '../core/log-files.ts';
import type { ApprovalRequest } from '../rules/match.ts';

export type RuntimeState = Pick<RuntimeReport, 'status' | 'pid'>;

export const ASLEEP: RuntimeState = { status: 'asleep', pid: null };

/** How a turn ended. A text with only whitespace, and no files, counts as an empty turn. */
export type TurnEnd =
  { type: 'text'; text: string; files?: AnswerFile[] } | Extract<TurnOutcome, { type: 'error' | 'released' }>;

/** The end of an automatic turn that had no need of the runtime. */
export const NOTHING_TO_SAY: TurnEnd = { type: 'text', text: '' };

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
  /** The turn shows external text, so it needs a session that never gets memory. */
  showsExternalText?: boolean;
  /** The thread's own session has seen no memory, so it becomes that session and the agent keeps its context. */
  takesOverSession?: boolean;
}

/** Something that the host tells the agent. Only `instruction` is in Wilco's own words. */
export interface HostNote {
  instruction: string;
  detail: string;
  /** Who wrote `detail`, if not Wilco. */
  from?: string;
}

export type BriefedTurn = Turn & {
  briefing?: Briefing;
  notes?: HostNote[];
  /** A session that was opened in an earlier folder of the same name cannot serve this turn. */
  isNewWorktree?: boolean;
};

/** A new step, or the fields of one that have changed. Its texts may be of any length. */
export interface StepUpdate {
  /** Unique within the attempt. */
  id: string;
  kind?: StepKind;
  title?: string;
  status?: StepStatus;
  /** A command line, or a tool's arguments. */
  input?: string;
  /** Replaces the output so far. */
  output?: string;
  appendOutput?: string;
  /** `oldText` is null for a new file. */
  edits?: Array<{ path: string; oldText: string | null; newText: string }>;
  /** The step uses Wilco itself, so it may hold memory or private messages that other askers could not get. */
  isPrivate?: boolean;
  /** The agent's logs already have this output. */
  isLogged?: boolean;
}

/** What a runtime did by itself after a turn had ended. It gets a turn of its own, in the same thread. */
export interface FollowUp {
  /** The delivery of the turn that started the work. */
  delivery: string;
  /** Passes on what has happened so far, and settles when the runtime is done. May be called again after a release. */
  run(control: TurnControl, turn: Turn): Promise<TurnEnd>;
  /** Called once the follow-up is posted or no longer wanted. */
  dispose(): void;
}

export interface TurnControl {
  /** Interrupts the turn, which then ends as `released`. */
  signal: AbortSignal;
  /** Called on any activity, with the running tool and, if known, the text so far. */
  onProgress(tool: string | null, draft?: Draft): void;
  /** Called before each prompt, or when an exec agent's command starts. */
  onPrompt?(): void;
  /** Called when an exec agent's command starts and ends. Its output does not extend its time limit. */
  onCommand?(isRunning: boolean): void;
  onUsage(used: Partial<Usage>): void;
  /** Asks the owner to approve a command. May take hours. Resolves to false if the turn is interrupted. */
  approve(request: ApprovalRequest): Promise<boolean>;
  /** Asks a person. May take hours. Resolves to null if they decline, nobody answers in time, or the turn is interrupted. */
  ask(question: Question, withdrawn?: AbortSignal): Promise<QuestionAnswer | null>;
  onStep(update: StepUpdate): void;
  onPlan(items: PlanItem[]): void;
  /** Called with the directory that the turn works in. */
  onDirectory?(directory: string): void;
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
  /** Whether it is running something outside any turn, and so must not be put to sleep. */
  hasBackgroundWork?(): boolean;
  slashCommands?(signal: AbortSignal): Promise<SlashCommand[]>;
  /** Resolves when no process is left. The caller first lets every `start`, `probe` and `run` settle. */
  end(): Promise<void>;
}

/** What a runtime tells its supervisor outside any turn. */
export interface RuntimeEvents {
  /** Called once for each process that exits unexpectedly or never becomes ready. */
  onDeath(detail: string): void;
  onFollowUp(followUp: FollowUp): void;
  /** Called with the deliveries whose turns have left work running, whenever those may have changed. */
  onBackgroundWork(deliveries: string[]): void;
}

/** What a runtime and its sandbox tell or ask their supervisor. */
export interface AgentEvents extends RuntimeEvents {
  /** Decides on a connection to a host that the agent's settings do not list. May take hours. */
  mayConnect(connection: Connection): Promise<boolean>;
}
