// What follows from a runtime's failures: a pause, a new process, or a hold. Pure; time is passed in.
import type { Recovery } from '../../home/settings.ts';
import type { RuntimeHold } from '../../protocol/host-operations.ts';
import type { Fault } from '../runtimes/failures.ts';
import { resetTimeIn } from './reset-time.ts';

export interface Health {
  hold: Omit<RuntimeHold, 'until' | 'resets'> | null;
  /** When it is started again or, if it is held, tried again. */
  retryAt: number | null;
  /** The provider named `retryAt`, so the hold ends then with no trial. */
  resets: boolean;
  /** Its process is to be replaced as soon as no turn runs. */
  spent: boolean;
  /** These four count since the last good turn. */
  deaths: number;
  errors: number;
  holds: number;
  /** Holds that came back with the first turn after they were lifted. */
  relapses: number;
  /** These two are for the owner to see, and are never reset. */
  restarts: number;
  error: string | null;
}

const FREE = { hold: null, retryAt: null, resets: false };
export const HEALTHY: Health = {
  ...FREE,
  spent: false,
  deaths: 0,
  errors: 0,
  holds: 0,
  relapses: 0,
  restarts: 0,
  error: null,
};

/** This many errors in a row replace the process. */
const ERRORS = 2;
const RELAPSES = 8;
/** A pause doubles at most this often. */
const DOUBLINGS = 5;
/** A crashed runtime is tried at this many times `recheck`. */
const SLOW = 10;

const grown = (pause: number, times: number): number => pause * 2 ** Math.min(times, DOUBLINGS);

export const afterGoodTurn = (health: Health): Health => ({ ...health, deaths: 0, errors: 0, holds: 0, relapses: 0 });

/** The provider takes a trial and refuses the work, time after time, so the request itself is what it will not take. */
export const isRequestAtFault = ({ relapses }: Health): boolean => relapses >= RELAPSES;

/** The counts stay, so that a runtime that fails again is held again at once, and for longer. */
export const lifted = (health: Health): Health => ({ ...health, ...FREE });

export const afresh = (health: Health): Health => afterGoodTurn(lifted(health));

/** After a trial that was cut short, and so showed nothing. */
export const postponed = (health: Health, now: number, { recheck }: Recovery): Health =>
  health.hold ? { ...health, retryAt: now + grown(recheck, health.holds) } : lifted(health);

function crashed(health: Health, detail: string, now: number, { recheck }: Recovery): Health {
  return { ...health, hold: { reason: 'crashed', detail }, retryAt: now + SLOW * recheck, resets: false };
}

/** A trial costs nothing, so the pause grows only when one has passed and the turn has still found no room. */
function outOfRoom(health: Health, said: string, now: number, { recheck }: Recovery): Health {
  const detail = `the host's disk is full (${said}); make room on it, and the work goes on by itself`;
  const holds = health.hold ? health.holds : health.holds + 1;
  const retryAt = now + grown(recheck, Math.max(0, holds - 1));
  return { ...health, hold: { reason: 'crashed', detail }, retryAt, resets: false, holds };
}

export function afterDeath(before: Health, detail: string, now: number, recovery: Recovery): Health {
  const health = { ...before, deaths: before.deaths + 1, restarts: before.restarts + 1, errors: 0, error: detail };
  if (health.deaths > recovery.restarts || health.hold?.reason === 'crashed')
    return crashed(health, detail, now, recovery);
  return { ...health, retryAt: Math.max(health.retryAt ?? 0, now + grown(recovery.restartPause, before.deaths)) };
}

/** A death is not counted here, since one can fail several turns or none. */
export function afterFailure(
  health: Health,
  { fault, detail }: { fault: Fault; detail: string },
  now: number,
  recovery: Recovery,
): Health {
  if (fault === 'death' || fault === 'start') return health;
  if (fault === 'missing') return crashed(health, detail, now, recovery);
  if (fault === 'disk') return outOfRoom(health, detail, now, recovery);
  if (fault === 'other' || fault === 'session') {
    const spent = health.errors + 1 >= ERRORS;
    return { ...health, errors: spent ? 0 : health.errors + 1, spent: health.spent || spent };
  }

  const named = fault === 'quota' ? resetTimeIn(detail, now) : null;
  // A provider that has already named a wrong time is not believed, or "retry in 1s" could go on for ever.
  const resets = named !== null && health.holds === 0;
  return {
    ...health,
    hold: { reason: fault, detail },
    retryAt: resets ? named : Math.max(named ?? 0, now + grown(recovery.recheck, health.holds)),
    resets,
    holds: health.holds + 1,
    relapses: health.relapses + (health.hold === null && health.holds > 0 ? 1 : 0),
    // A process reads its credentials when it starts.
    spent: health.spent || fault === 'login',
  };
}
