// Follows the database's clock, and notices when it has been set, or has run on while no relay did.
import { uptime } from 'node:os';
import type { ClockJump } from '../../ledger/clock-jump.ts';
import { SECOND } from '../../protocol/time.ts';
import type { HeadWithClock } from '../head-sql.ts';
import type { Head } from '../schema.ts';

/** A running relay commits at least this often, so that a longer gap shows that none was running. */
export const WRITE_INTERVAL_MS = 10 * SECOND;
const MIN_FORWARD_JUMP_MS = 3 * WRITE_INTERVAL_MS;
const MIN_BACKWARD_JUMP_MS = SECOND;
/** A slower reply does not show when the clock was read. */
const MAX_REPLY_MS = SECOND;
/** Asking the system for its uptime is too slow to do in every batch. */
const SAMPLE_INTERVAL_MS = 100;

export interface Reading {
  head: Head;
  now: number;
  /** Set if the stored times are from before a jump. */
  jump: ClockJump | null;
}

/** The database's clock beside the machine's uptime, which counts sleep and which nobody can set. */
interface Sample {
  now: number;
  uptimeMs: number;
  /** The head's `clock_jumps`. */
  jumps: number;
}

const uptimeMs = (): number => Math.round(uptime() * SECOND);

/** With no sample, as after a restart, a clock that was set forward looks like time that has passed. */
function findJump({ written_at, clock_jumps }: Head, now: number, last: Sample | undefined): ClockJump | null {
  const sample = last?.jumps === clock_jumps ? last : undefined;
  const gap = now - Math.max(written_at, sample?.now ?? 0);
  if (written_at === 0 || (gap > -MIN_BACKWARD_JUMP_MS && gap < MIN_FORWARD_JUMP_MS)) return null;
  const drift = sample ? now - sample.now - (uptimeMs() - sample.uptimeMs) : 0;
  const setMs = Math.min(gap, Math.abs(drift) < MAX_REPLY_MS ? 0 : drift);
  // A short outage postpones no deadline, whether or not the clock was set during it.
  const elapsedMs = gap - setMs;
  return { setMs, pausedMs: elapsedMs < MIN_FORWARD_JUMP_MS ? 0 : elapsedMs };
}

export class DatabaseClock {
  #sample: Sample | undefined;
  /** `offset`: how far the database's own clock is ahead of `performance.now()`. */
  #estimate: { offset: number; madeAt: number; jumps: number } | undefined;

  /** An estimate, which costs no query. */
  now(): number {
    return this.#estimate ? Math.floor(performance.now() + this.#estimate.offset) : Date.now();
  }

  /** Call this just before asking for the head, and pass the row to the function that it returns. */
  beginReading(): (row: HeadWithClock) => Reading {
    // A sample that is taken while the query runs could be later than the row, and look like a clock set back.
    const [last, askedAt] = [this.#sample, performance.now()];
    return ({ now: databaseTime, ...head }) => {
      const now = databaseTime ?? Date.now();
      const jump = findJump(head, now, last);
      if (databaseTime !== null) this.#updateEstimate(now, askedAt, head.clock_jumps + (jump ? 1 : 0));
      if (!jump && performance.now() - askedAt < MAX_REPLY_MS) this.#takeSample(now, head.clock_jumps);
      return { head, now, jump };
    };
  }

  /** The clock was read between the query and its reply, so the estimate moves only if it falls outside those. */
  #updateEstimate(now: number, askedAt: number, jumps: number): void {
    const [before, madeAt] = [this.#estimate, performance.now()];
    // Replies come on several connections, so one from before a jump may arrive after one that showed the jump.
    if (before && jumps < before.jumps && askedAt < before.madeAt) return;
    const [least, most] = [now - madeAt, now - askedAt];
    const offset = before && before.offset <= most ? Math.max(before.offset, least) : least;
    this.#estimate = { offset, madeAt, jumps };
  }

  #takeSample(now: number, jumps: number): void {
    if (this.#sample?.jumps !== jumps || now - this.#sample.now >= SAMPLE_INTERVAL_MS)
      this.#sample = { now, uptimeMs: uptimeMs(), jumps };
  }
}
