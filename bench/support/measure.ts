import type { Scope } from '../../test/support/scope.ts';

export interface Figure {
  label: string;
  value: string;
  target?: { words: string; met: boolean };
}

/** What a file in bench/ exports as `measure`. It throws if the work that it timed did not really happen. */
export type Measure = (scope: Scope) => Promise<Figure[]>;

export const quantile = (samples: number[], share: number): number =>
  samples.toSorted((a, b) => a - b)[Math.round(share * (samples.length - 1))] ?? Number.NaN;

export const median = (samples: number[]): number => quantile(samples, 0.5);

/** The median, and the range of the middle half. */
export function spread(samples: number[], unit: string, digits = 1): string {
  const [low, middle, high] = [0.25, 0.5, 0.75].map((share) => quantile(samples, share).toFixed(digits));
  return `${middle} ${unit} (middle half ${low} to ${high}, of ${samples.length})`;
}
