// Formats usage as text, for the CLI and the web app.
import type { UsageTotals } from './usage.ts';

export const measures = ['turns', 'tokens', 'costUsd'] as const;
export type Measure = (typeof measures)[number];

const CENT = 0.01;

export const formatCount = (count: number): string => count.toLocaleString('en');

/** A cost of under a cent keeps two digits, so that it does not look like nothing. */
export function formatCost(usd: number): string {
  const digits = usd > 0 && usd < CENT ? { maximumSignificantDigits: 2 } : {};
  return usd.toLocaleString('en', { style: 'currency', currency: 'USD', ...digits });
}

/** How many turns a sum leaves out. */
export const turnsWithout = (totals: UsageTotals, measure: Measure): number =>
  ({ turns: 0, tokens: totals.turnsWithoutTokens, costUsd: totals.turnsWithoutCost })[measure];

export function formatMeasure(totals: UsageTotals, measure: Measure): string {
  const value = totals[measure];
  if (value === null) return 'unknown';
  const figure = measure === 'costUsd' ? formatCost(value) : formatCount(value);
  return turnsWithout(totals, measure) > 0 ? `at least ${figure}` : figure;
}

/** Why a sum is partial or unknown. Null if it is complete. */
export function explainGap(totals: UsageTotals, measure: Measure): string | null {
  const missing = turnsWithout(totals, measure);
  if (missing === 0) return null;
  const turns = `${formatCount(missing)} of ${formatCount(totals.turns)} ${totals.turns === 1 ? 'turn' : 'turns'}`;
  return `${turns} reported no ${measure === 'costUsd' ? 'cost' : 'tokens'}`;
}
