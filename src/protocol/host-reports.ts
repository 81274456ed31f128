// Bounds on what a host reports. What is out of range is corrected, since a refusal would fail the whole heartbeat.
import { z } from 'zod';
import { DAY, MAX_DURATION_MS } from './time.ts';

/** A little more than the longest quota, which is a month's. */
const MAX_HOLD_MS = 35 * DAY;

export const numberUpTo = (max: number): z.ZodNumber =>
  z.number().overwrite((value) => Math.min(Math.max(value, 0), max));

export const elapsedMsSchema = numberUpTo(MAX_DURATION_MS);

/** A hold's end postpones the expiry of the held work, so one that cannot be right counts as unknown. */
export function withPlausibleEnd<Hold extends { until: number | null; resets: boolean }>(
  hold: Hold,
  now: number,
): Hold {
  const isPlausible = hold.until === null || (hold.until >= 0 && hold.until <= now + MAX_HOLD_MS);
  return isPlausible ? hold : { ...hold, until: null, resets: false };
}

/** Drops repeated reports, each of which would cost the relay the same work again. */
export const lastOfEach =
  <Report>(keyOf: (report: Report) => string) =>
  (reports: Report[]): Report[] => [...new Map(reports.map((report) => [keyOf(report), report])).values()];
