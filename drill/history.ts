// The checker's input: the drill's own records, what the public client reads, and what git has. Times are Unix milliseconds.
import type { Receipt } from '../src/protocol/delivery.ts';
import type { Check, TaskState } from '../src/protocol/tasks.ts';
import type { FaultKind } from './fault-kinds.ts';

export interface Span {
  from: number;
  to: number;
}

/** A mention that the relay said it had stored. */
export interface AcceptedMention {
  id: string;
  text: string;
  channel: string;
  thread: string;
}

export interface InjectedFault extends Span {
  kind: FaultKind;
  /** The agents that the fault could affect. */
  agents: string[];
  isMidTurn: boolean;
}

export interface Message extends AcceptedMention {
  from: string;
}

export interface Notice {
  code: string;
  channel: string;
  thread: string;
  deliveries: string[];
  at: number;
}

/** A command that a person gave, and repeated until they learned its outcome or gave up. */
export interface Command extends Span {
  /** The builder of the person who gave it. A fault that affects it affects the command too. */
  agent: string;
  outcome: 'done' | 'refused' | 'unknown';
  /** The error of each try that failed. */
  errors: string[];
}

export interface Decision extends Command {
  type: 'land' | 'discard';
  /** The commit that the person reviewed. */
  revision: string;
}

/** What a task's people know of it. It lasts from its first ask until it is ready for review. */
export interface TaskRecord extends Span {
  id: string;
  agent: string;
  jobs: number[];
  /** Null if there was never anything to review. */
  decision: Decision | null;
}

/** The content of each file, by its name. */
export type Files = Record<string, string>;

export interface Revision {
  commit: string;
  at: number;
  check: Check['status'] | null;
  /** Its task's files, from git. Empty if the repository lacks the commit. */
  files: Files;
}

/** A task as it ended, according to the relay. */
export interface Task extends TaskRecord {
  state: TaskState;
  landedAs: string | null;
  revisions: Revision[];
}

/** A person's repository as it ended, according to git. */
export interface Repository {
  agent: string;
  /** Those of the base branch, each with the task that its trailer names and the files that it changes. */
  commits: Array<{ hash: string; task: string; paths: string[] }>;
  /** The jobs' files at the tip of the base branch. */
  files: Files;
  /** The lines of `git status` for the checkout. */
  uncommitted: string[];
}

export interface History {
  tasks: Task[];
  repositories: Repository[];
  rotations: Command[];
  accepted: AcceptedMention[];
  faults: InjectedFault[];
  /** The spans in which no relay could write. */
  outages: Span[];
  /** The ids of the messages that reached a subscriber who stayed subscribed through all the faults. */
  followed: string[];
  messages: Message[];
  notices: Notice[];
  /** The receipts of deliveries to agents. */
  receipts: Receipt[];
  /** The processes that outlived their hosts. */
  leftRunning: string[];
  endedAt: number;
}
