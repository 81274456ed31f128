// The days and the scale of the usage chart.
import { dayNamer, NO_USAGE, startOfLastDays, type UsageRow } from '../../protocol/usage.ts';

/** `at` is the day's local midnight. */
export type Day = UsageRow & { at: number };

const MAX_STEPS = 4;

/** Every day from `since` until today, with or without turns, oldest first. */
export function listDays(rows: UsageRow[], since: number, now: number, timeZone: string): Day[] {
  const nameOf = dayNamer(timeZone);
  const days: Day[] = [];
  do {
    const at = startOfLastDays(days.length + 1, now);
    const name = nameOf(at);
    days.unshift({ ...NO_USAGE, ...rows.find((row) => row.name === name), name, at });
  } while ((days[0]?.at ?? since) > since);
  return days;
}

/** Round values from zero to `max` or just above, at least `minStep` apart. */
export function ticksUpTo(max: number, minStep: number): number[] {
  const rough = Math.max(max / MAX_STEPS, minStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(max / step)) + 1 }, (_, index) => index * step);
}
