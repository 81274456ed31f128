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
export const MAX_LATER = 2000;
/** `upTo` stays this far in the past, so that it cannot pass a task that is finishing. */
const MARGIN_MS = HOUR;

export const noneSeen = (person: string): SeenTasks => ({ id: person, upTo: 0, later: {} });

/** Times are in whole milliseconds, as they are indexed. After the clock is set back, a newer version has an earlier time. */
export const hasSeen = ({ upTo, later }: SeenTasks, { id, updatedAt }: TaskVersion): boolean =>
  Math.ceil(updatedAt) <= upTo || Math.ceil(updatedAt) === later[id];

/** Adds these tasks, and all that finished by `upTo`. */
export function withSeen(seen: SeenTasks, tasks: TaskVersion[], upTo = 0): SeenTasks {
  const all = { ...seen.later };
  for (const { id, updatedAt } of tasks) all[id] = Math.ceil(updatedAt);
  const limit = Math.max(seen.upTo, Math.ceil(upTo));
  const later = Object.entries(all)
    .filter(([, at]) => at > limit)
    .sort(([, a], [, b]) => b - a);
  return { id: seen.id, upTo: limit, later: Object.fromEntries(later.slice(0, MAX_LATER)) };
}

/** How far `upTo` can move without hiding a task. */
export const safeUpTo = (oldestUnseen: TaskVersion | undefined, now: number): number =>
  Math.min(now - MARGIN_MS, (oldestUnseen?.updatedAt ?? now) - 1);

/** Moves `upTo` before `now`, where tasks will finish again. Those of `finished` that it passes stay seen. */
export function rewindSeen(seen: SeenTasks, finished: TaskVersion[], now: number): SeenTasks {
  const seenBefore = finished.filter((task) => hasSeen(seen, task));
  return withSeen({ ...seen, upTo: Math.min(seen.upTo, now - 1) }, seenBefore);
}
