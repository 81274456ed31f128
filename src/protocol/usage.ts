// What turns have used. A figure that a runtime does not report is null, and is never taken for zero.
import { z } from 'zod';
import { displayNames } from './display-names.ts';

/** More than any turn can use, and little enough that no sum overflows. */
export const turnUsageLimits = { tokens: 1e12, costUsd: 1e6 } as const;

/** One turn's totals so far. */
export const turnUsageSchema = z.object({
  tokens: z.int().min(0).max(turnUsageLimits.tokens).nullable(),
  costUsd: z.number().min(0).max(turnUsageLimits.costUsd).nullable(),
});
export type TurnUsage = z.infer<typeof turnUsageSchema>;

export const UNKNOWN_USAGE: TurnUsage = { tokens: null, costUsd: null };

export const usageGroups = ['agent', 'person', 'task', 'day'] as const;
export type UsageGroup = (typeof usageGroups)[number];

export const usageTotalsSchema = z.object({
  turns: z.int(),
  tokens: z.number().nullable().describe('Null if no turn reported any.'),
  costUsd: z.number().nullable().describe('Null if no turn reported one.'),
  turnsWithoutTokens: z.int().describe('The turns that `tokens` leaves out, since they reported none.'),
  turnsWithoutCost: z.int().describe('The turns that `costUsd` leaves out, since they reported none.'),
});
export type UsageTotals = z.infer<typeof usageTotalsSchema>;

export const usageRowSchema = z.object({
  name: z.string().describe("A handle, a task's id, or a day such as 2026-03-01."),
  title: z.string().optional().describe('Only for a task that you may see. Empty if you may not read its request.'),
  ...usageTotalsSchema.shape,
  displayNames,
});
export type UsageRow = z.infer<typeof usageRowSchema>;

/** Costs are added in millionths of a dollar, so that every way of adding them gives the same sum. */
export const toMicroUsd = (usd: number): number => Math.round(usd * 1e6);
export const fromMicroUsd = (micro: number): number => micro / 1e6;

export const addKnown = (a: number | null, b: number | null): number | null =>
  a === null || b === null ? (a ?? b) : a + b;

export const addCosts = (a: number | null, b: number | null): number | null =>
  a === null || b === null ? (a ?? b) : fromMicroUsd(toMicroUsd(a) + toMicroUsd(b));

export const NO_USAGE: UsageTotals = { turns: 0, ...UNKNOWN_USAGE, turnsWithoutTokens: 0, turnsWithoutCost: 0 };

export const addTotals = (a: UsageTotals, b: UsageTotals): UsageTotals => ({
  turns: a.turns + b.turns,
  tokens: addKnown(a.tokens, b.tokens),
  costUsd: addCosts(a.costUsd, b.costUsd),
  turnsWithoutTokens: a.turnsWithoutTokens + b.turnsWithoutTokens,
  turnsWithoutCost: a.turnsWithoutCost + b.turnsWithoutCost,
});

/** Returns a function that names a time's day in a time zone, as 2026-03-01. Throws if there is no such zone. */
export function dayNamer(timeZone: string): (at: number) => string {
  const format = new Intl.DateTimeFormat('en', { timeZone, year: 'numeric', month: '2-digit', day: '2-digit' });
  return (at) => {
    const { year, month, day } = Object.fromEntries(format.formatToParts(at).map(({ type, value }) => [type, value]));
    return `${year}-${month}-${day}`;
  };
}

export function isTimeZone(name: string): boolean {
  try {
    dayNamer(name);
    return true;
  } catch {
    return false;
  }
}

/** A machine whose zone has no name that others would know, as with `TZ=UTC0`, gets the nearest whole offset. */
export function localTimeZone(now: number): string {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  if (timeZone && isTimeZone(timeZone)) return timeZone;
  const hoursBehind = Math.round(new Date(now).getTimezoneOffset() / 60);
  return `Etc/GMT${hoursBehind < 0 ? '' : '+'}${hoursBehind}`;
}

/** The local midnight at which the last `count` days began. Today is one of them. */
export function startOfLastDays(count: number, now: number): number {
  const today = new Date(now);
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() - count + 1).getTime();
}
