// The workspace's retention setting, and the rules for when it runs.
import {
  type Ages,
  isRetentionOn,
  KEEP_FOR_EVER,
  type PauseReason,
  type RetentionKind,
  retentionLimits,
  type Tally,
} from '../../protocol/retention.ts';
import { DAY, HOUR, isWithin, MINUTE } from '../../protocol/time.ts';

export interface Retention {
  id: typeof RETENTION_ID;
  days: Ages;
  state: 'due' | 'running' | 'done' | 'restored';
  /** The last time that a run or an admin has vouched for. */
  checkedAt: number;
  lastRun: { at: number; deleted: Tally } | null;
  /** The threads of which the run has deleted a part, and is about to delete the rest. */
  deleting?: string[];
}

export const RETENTION_ID = 'workspace';

export const NO_RETENTION: Retention = {
  id: RETENTION_ID,
  days: KEEP_FOR_EVER,
  state: 'done',
  checkedAt: 0,
  lastRun: null,
};

const RUN_INTERVAL_MS = HOUR;
/** A run moves `checkedAt` this often, so that other nodes can tell when its node has died. */
export const RENEW_INTERVAL_MS = MINUTE;
const ABANDONED_AFTER_MS = 5 * RENEW_INTERVAL_MS;

/**
 * After a restart, a clock that is wrong by years looks like time that has passed, so only a person can tell them apart.
 * A pause leaves `checkedAt` alone, and so ends by itself if the clock is corrected.
 */
export function pauseOf({ days, state, checkedAt }: Retention, now: number): PauseReason | null {
  if (!isRetentionOn(days)) return null;
  if (state === 'restored') return 'restore';
  return now - checkedAt > retentionLimits.clockJumpDays * DAY ? 'clock' : null;
}

export const isBeingDeleted = (retention: Retention, thread: string, now: number): boolean =>
  retention.state === 'running' && (retention.deleting ?? []).includes(thread) && !pauseOf(retention, now);

export function isRunDue(
  retention: Retention,
  now: number,
  { mayRunElsewhere }: { mayRunElsewhere: boolean },
): boolean {
  const { days, state, checkedAt } = retention;
  if (!isRetentionOn(days) || pauseOf(retention, now)) return false;
  if (state === 'done') return !isWithin(RUN_INTERVAL_MS, checkedAt, now);
  return state === 'due' || !mayRunElsewhere || !isWithin(ABANDONED_AFTER_MS, checkedAt, now);
}

/** For each kind, what is older than this time is due. Nothing is older than 0. */
export type Cutoffs = Record<RetentionKind, number>;

export function cutoffsOf({ messages, files, steps, patches }: Ages, now: number): Cutoffs {
  const before = (days: number | null): number => (days === null ? 0 : Math.floor(now - days * DAY));
  return { messages: before(messages), files: before(files), steps: before(steps), patches: before(patches) };
}
