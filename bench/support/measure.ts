import type { Scope } from '../../test/support/scope.ts';

export interface Metric {
  label: string;
  value: string;
  target?: { description: string; met: boolean };
}

/** The type of the `measure` export of each benchmark file. It throws if the timed work did not really happen. */
export type Benchmark = (scope: Scope) => Promise<Metric[]>;

export const quantile = (samples: number[], share: number): number =>
  samples.toSorted((a, b) => a - b)[Math.round(share * (samples.length - 1))] ?? Number.NaN;

export const median = (samples: number[]): number => quantile(samples, 0.5);

/** Formats the median and the interquartile range. */
export function formatSpread(samples: number[], unit: string, digits = 1): string {
  const [low, middle, high] = [0.25, 0.5, 0.75].map((share) => quantile(samples, share).toFixed(digits));
  return `${middle} ${unit} (middle half ${low} to ${high}, of ${samples.length})`;
}
