// The response to a runtime's failures: a pause, a new process, or a hold. Pure: the time is passed in.
import type { RecoverySettings } from '../../home/settings.ts';
import type { RuntimeHold } from '../../protocol/host-operations.ts';
import type { FailureKind } from '../runtimes/failures.ts';
import { parseResetTime } from '../runtimes/reset-time.ts';

export interface Health {
  hold: Omit<RuntimeHold, 'until' | 'resets'> | null;
  /** When to restart the runtime or, if it is held, to test it again. */
  retryAt: number | null;
  /** The provider gave `retryAt` as its reset time, so the hold ends then without a test. */
  resets: boolean;
  /** The process must be replaced as soon as no turn is running. */
  needsNewProcess: boolean;
  /** `deaths`, `errors`, `holds` and `relapses` count since the last successful turn. */
  deaths: number;
  errors: number;
  holds: number;
  /** Holds that returned on the first turn after they were lifted. */
  relapses: number;
  /** Shown to the owner. `restarts` is never reset. */
  restarts: number;
  error: string | null;
}

const NO_HOLD = { hold: null, retryAt: null, resets: false };
export const HEALTHY: Health = {
  ...NO_HOLD,
  needsNewProcess: false,
  deaths: 0,
  errors: 0,
  holds: 0,
  relapses: 0,
  restarts: 0,
  error: null,
};

/** The process is replaced after this many consecutive errors. */
const MAX_ERRORS = 2;
const MAX_RELAPSES = 8;
/** A pause doubles at most this many times. */
const MAX_DOUBLINGS = 5;
/** A crashed runtime is retried after `recheck` times this factor. */
const CRASH_RETRY_FACTOR = 10;

const backoff = (pause: number, times: number): number => pause * 2 ** Math.min(times, MAX_DOUBLINGS);

export const afterGoodTurn = (health: Health): Health => ({
  ...health,
  deaths: 0,
  errors: 0,
  holds: 0,
  relapses: 0,
  error: null,
});

/** If the provider repeatedly accepts a probe and then refuses the work, the request itself is the problem. */
export const isRequestTheCause = ({ relapses }: Health): boolean => relapses >= MAX_RELAPSES;

/** Keeps the counts, so that a runtime that fails again is held again at once, and for longer. */
export const liftHold = (health: Health): Health => ({ ...health, ...NO_HOLD });

export const resetHealth = (health: Health): Health => afterGoodTurn(liftHold(health));

/** For a retry that was interrupted, and so proved nothing. */
export const postponeRetry = (health: Health, now: number, { recheck }: RecoverySettings): Health =>
  health.hold ? { ...health, retryAt: now + backoff(recheck, health.holds) } : liftHold(health);

function afterCrash(health: Health, detail: string, now: number, { recheck }: RecoverySettings): Health {
  return { ...health, hold: { reason: 'crashed', detail }, retryAt: now + CRASH_RETRY_FACTOR * recheck, resets: false };
}

/** The disk check is free, so the pause grows only when the check passed and a turn still ran out of space. */
function afterDiskFull(health: Health, cause: string, now: number, { recheck }: RecoverySettings): Health {
  const detail = `the host's disk is full (${cause}); free some space, and the work will resume automatically`;
  const holds = health.hold ? health.holds : health.holds + 1;
  const retryAt = now + backoff(recheck, Math.max(0, holds - 1));
  return { ...health, hold: { reason: 'crashed', detail }, retryAt, resets: false, holds };
}

export function afterDeath(before: Health, detail: string, now: number, recovery: RecoverySettings): Health {
  const health = { ...before, deaths: before.deaths + 1, restarts: before.restarts + 1, errors: 0, error: detail };
  if (health.deaths > recovery.restarts || health.hold?.reason === 'crashed')
    return afterCrash(health, detail, now, recovery);
  return { ...health, retryAt: Math.max(health.retryAt ?? 0, now + backoff(recovery.restartPause, before.deaths)) };
}

export interface Failure {
  kind: FailureKind;
  detail: string;
}

/** Deaths are counted in `afterDeath`, because one death can fail several turns or none. */
export function afterFailure(
  health: Health,
  { kind, detail }: Failure,
  now: number,
  recovery: RecoverySettings,
): Health {
  if (kind === 'death' || kind === 'start' || kind === 'refused') return health;
  if (kind === 'missing') return afterCrash(health, detail, now, recovery);
  if (kind === 'sandbox')
    return { ...afterCrash(health, detail, now, recovery), hold: { reason: 'crashed', detail, cause: 'sandbox' } };
  if (kind === 'disk') return afterDiskFull(health, detail, now, recovery);
  if (kind === 'other' || kind === 'session') {
    const hasTooManyErrors = health.errors + 1 >= MAX_ERRORS;
    return {
      ...health,
      errors: hasTooManyErrors ? 0 : health.errors + 1,
      needsNewProcess: health.needsNewProcess || hasTooManyErrors,
    };
  }

  const resetAt = kind === 'quota' ? parseResetTime(detail, now) : null;
  // Trust only the first reset time that a provider gives. Otherwise "retry in 1s" could repeat forever.
  const resets = resetAt !== null && health.holds === 0;
  return {
    ...health,
    hold: { reason: kind, detail },
    retryAt: resets ? resetAt : Math.max(resetAt ?? 0, now + backoff(recovery.recheck, health.holds)),
    resets,
    holds: health.holds + 1,
    relapses: health.relapses + (health.hold === null && health.holds > 0 ? 1 : 0),
    // A process reads its credentials only when it starts.
    needsNewProcess: health.needsNewProcess || kind === 'login',
  };
}
