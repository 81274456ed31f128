// From publish to subscriber, at 50 events a second.
import { percent } from './support/load.ts';
import { type Figure, type Measure, median, quantile, spread } from './support/measure.ts';
import { type Contender, LAYOUTS, speedTarget } from './support/relays.ts';
import { delaysOf, medianDelay } from './support/yardsticks.ts';

const MOST_TAIL = 4;

async function figuresOf(contender: Contender): Promise<Figure[]> {
  const { delays, cpuShare } = await delaysOf(contender);
  const [p50, p99] = [median(delays), quantile(delays, 0.99)];
  const share = p50 / (await medianDelay('baseline'));
  const middle = {
    label: contender,
    value: `${spread(delays, 'ms', 2)}; the load took ${percent(cpuShare)} of a core`,
  };
  const tail = {
    label: `${contender}, p99`,
    value: `${p99.toFixed(2)} ms, or ${(p99 / p50).toFixed(1)} times its p50`,
    target: speedTarget(contender, `at most ${MOST_TAIL} times`, p99 <= MOST_TAIL * p50),
  };
  const compared = {
    label: `${contender}, p50 in times the baseline's`,
    value: share.toFixed(2),
    target: speedTarget(contender, 'at most a third', share <= 1 / 3),
  };
  return contender === 'baseline' ? [middle, tail] : [middle, compared, tail];
}

export const measure: Measure = async () => {
  const figures = await figuresOf('baseline');
  for (const layout of LAYOUTS) figures.push(...(await figuresOf(layout)));
  return figures;
};
