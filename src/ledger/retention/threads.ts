// What is stored for a thread, without its texts.
import type { Delivery } from '../delivery.ts';
import type { Revision, Task, TaskBranch } from '../tasks.ts';

export interface EventOutline {
  id: string;
  kind: number;
  /** Set only for a message. */
  thread: string | null;
  target: string | null;
  storedAt: number;
  bytes: number;
}

/** A message, with its later parts, edits, reactions and receipts, and whatever refers to those. */
export interface StoredMessage {
  id: string;
  isRoot: boolean;
  storedAt: number;
  events: EventOutline[];
  deliveries: Delivery[];
  bytes: number;
}

export interface FileReference {
  /** The id of the message or the revision that has the file. */
  holder: string;
  file: string;
  bytes: number;
  /** How many references the file has in the whole workspace. */
  references: number;
}

export interface TurnOutline {
  id: string;
  startedAt: number;
  bytes: number;
}

/** Threads that are kept or deleted together, because work in one has led to work in another. Most have one thread. */
export interface ThreadGroup {
  threads: string[];
  messages: StoredMessage[];
  tasks: Task[];
  branches: TaskBranch[];
  revisions: Revision[];
  files: FileReference[];
  turns: TurnOutline[];
  /** Whether a record could not be read, so that it may be of open work. */
  isDamaged: boolean;
}

export function mergeGroups(groups: ThreadGroup[]): ThreadGroup {
  return {
    threads: groups.flatMap((it) => it.threads),
    messages: groups.flatMap((it) => it.messages),
    tasks: groups.flatMap((it) => it.tasks),
    branches: groups.flatMap((it) => it.branches),
    revisions: groups.flatMap((it) => it.revisions),
    files: groups.flatMap((it) => it.files),
    turns: groups.flatMap((it) => it.turns),
    isDamaged: groups.some((it) => it.isDamaged),
  };
}

/** Splits the threads into sets that are linked, in either direction and through any number of others. */
export function linkedSets(threads: Iterable<string>, links: Array<[string, string]>): string[][] {
  const neighbours = new Map([...threads].map((thread) => [thread, new Set<string>()]));
  for (const [a, b] of links) {
    neighbours.get(a)?.add(b);
    neighbours.get(b)?.add(a);
  }
  const sets: string[][] = [];
  for (const first of neighbours.keys()) {
    const set = new Set([first]);
    for (const thread of set) {
      for (const next of neighbours.get(thread) ?? []) set.add(next);
      neighbours.delete(thread);
    }
    sets.push([...set]);
  }
  return sets;
}
