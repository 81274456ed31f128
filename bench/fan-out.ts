// Measures how fast a burst of events reaches 1,000 subscribers.
import { compareRates, runLoad } from './support/load.ts';
import type { Benchmark } from './support/measure.ts';

export const measure: Benchmark = () =>
  compareRates((relayType) => runLoad('burst', { subscribers: 1000, events: 200 }, relayType), {
    unit: 'frames a second',
    times: 10,
  });
