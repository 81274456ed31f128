// A burst of events to 1,000 subscribers.
import { compareRates, runLoad } from './support/load.ts';
import type { Measure } from './support/measure.ts';

export const measure: Measure = () =>
  compareRates((contender) => runLoad('burst', { subscribers: 1000, events: 200 }, contender), {
    unit: 'frames a second',
    times: 10,
  });
