// Which finished tasks a person has seen. A task that changes afterwards counts as unseen again.
import { HOUR } from '../protocol/time.ts';

/** A task as it was at one time. */
export interface TaskVersion {
  id: string;
  updatedAt: number;
}

/** `id` is the person's key. */
export interface SeenTasks {
  id: string;
  /** Every task that finished by this time is seen, so a search for the unseen ones can stop there. */
  upTo: number;
  /** The later ones that are seen, with their `updatedAt`. */
  later: Record<string, number>;
}

/** Beyond this, the oldest show as unseen again. */
const MAX_LATER = 2000;
/** `upTo` stays this far in the past, so that it cannot pass a task that is finishing, even if a clock is set back. */
const MARGIN_MS = HOUR;

export const noneSeen = (person: string): SeenTasks => ({ id: person, upTo: 0, later: {} });

/** Times are compared in whole milliseconds, as they are indexed. */
export const hasSeen = ({ upTo, later }: SeenTasks, { id, updatedAt }: TaskVersion): boolean =>
  Math.ceil(updatedAt) <= Math.max(upTo, later[id] ?? 0);

/** Adds these tasks, and all that finished by `upTo`. */
export function withSeen(seen: SeenTasks, tasks: TaskVersion[], upTo = 0): SeenTasks {
  const all = { ...seen.later };
  for (const { id, updatedAt } of tasks) all[id] = Math.max(all[id] ?? 0, Math.ceil(updatedAt));
  const limit = Math.max(seen.upTo, Math.ceil(upTo));
  const later = Object.entries(all)
    .filter(([, at]) => at > limit)
    .sort(([, a], [, b]) => b - a);
  return { id: seen.id, upTo: limit, later: Object.fromEntries(later.slice(0, MAX_LATER)) };
}

/** How far `upTo` can move without hiding a task. */
export const safeUpTo = (oldestUnseen: TaskVersion | undefined, now: number): number =>
  Math.min(now - MARGIN_MS, (oldestUnseen?.updatedAt ?? now) - 1);
