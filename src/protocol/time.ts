import { WilcoError } from './errors.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const MAX_DURATION_MS = 3650 * DAY;

const units: ReadonlyArray<readonly [RegExp, number]> = [
  [/^ms$/, 1],
  [/^s(ec(ond)?s?)?$/, SECOND],
  [/^m(in(ute)?s?)?$/, MINUTE],
  [/^h((ou)?rs?)?$/, HOUR],
  [/^d(ays?)?$/, DAY],
];

/** Reads `90s`, `5 min` or `1h30m` as milliseconds. A bare number is refused: its unit would be a guess. */
export function parseDuration(text: string): number {
  const compact = text.toLowerCase().replace(/\s+/g, '');
  let total = 0;
  const rest = compact.replace(/(\d+(?:\.\d+)?)([a-z]+)/gy, (_, amount: string, unit: string) => {
    total += Number(amount) * (units.find(([name]) => name.test(unit))?.[1] ?? Number.NaN);
    return '';
  });
  if (rest === '' && total >= 1 && total <= MAX_DURATION_MS) return Math.round(total);
  const amount = Number.parseFloat(compact);
  const guess = amount > 0 && amount < 3650 ? `${amount}s, ${amount}m or ${amount}h` : '30s, 5m or 2h';
  throw new WilcoError('user_error', `"${text}" is not a duration between 1ms and 3650d. Write it like ${guess}.`);
}

/** A span of time as people say it: `45 s`, `4 min`, `2 h`. */
export function formatSpan(ms: number): string {
  if (ms < 100 * SECOND) return `${Math.max(0, Math.round(ms / SECOND))} s`;
  if (ms < 100 * MINUTE) return `${Math.round(ms / MINUTE)} min`;
  return ms < 4 * DAY ? `${Math.round(ms / HOUR)} h` : `${Math.round(ms / DAY)} days`;
}

/** How long something took, with tenths where they matter. */
export const formatElapsed = (ms: number): string =>
  ms < 10 * SECOND ? `${(ms / SECOND).toFixed(1)} s` : formatSpan(ms);

/** Whether `at` is in the last `ms`. A time in the future is from before the clock was set back, so its age is unknown. */
export const isWithin = (ms: number, at: number, now: number): boolean => now - at < ms && at <= now + SECOND;

export const toSeconds = (ms: number): number => Math.floor(ms / SECOND);

/** The ledger's limits; times are in milliseconds. Each is a setting. */
export interface Timers {
  lease: number;
  pickup: number;
  stall: number;
  toolTimeout: number;
  escalate: number;
  retryPause: number;
  expire: number;
  approval: number;
  /** 0 means that no reminders are sent. */
  remind: number;
  attempts: number;
  budget: number;
  queue: number;
}

export const defaultTimers: Timers = {
  lease: 15 * SECOND,
  pickup: 30 * SECOND,
  stall: 2 * MINUTE,
  toolTimeout: 60 * MINUTE,
  escalate: 5 * MINUTE,
  retryPause: 5 * SECOND,
  expire: 72 * HOUR,
  approval: 12 * HOUR,
  remind: HOUR,
  attempts: 3,
  budget: 25,
  queue: 1000,
};
