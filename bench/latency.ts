// Measures the latency from publish to subscriber, at 50 events per second.
import { formatPercent } from './support/load.ts';
import { type Benchmark, formatSpread, type Metric, median, quantile } from './support/measure.ts';
import { LAYOUTS, type RelayType, speedTarget } from './support/relays.ts';
import { measureDelays, medianDelay } from './support/shared-results.ts';

const MAX_P99_RATIO = 4;

async function measureRelay(relayType: RelayType): Promise<Metric[]> {
  const { delays, cpuShare } = await measureDelays(relayType);
  const [p50, p99] = [median(delays), quantile(delays, 0.99)];
  const ratio = p50 / (await medianDelay('baseline'));
  const medianMetric = {
    label: relayType,
    value: `${formatSpread(delays, 'ms', 2)}; the load took ${formatPercent(cpuShare)} of a core`,
  };
  const tailMetric = {
    label: `${relayType}, p99`,
    value: `${p99.toFixed(2)} ms, or ${(p99 / p50).toFixed(1)} times its p50`,
    target: speedTarget(relayType, `at most ${MAX_P99_RATIO} times`, p99 <= MAX_P99_RATIO * p50),
  };
  const ratioMetric = {
    label: `${relayType}, p50 in times the baseline's`,
    value: ratio.toFixed(2),
    target: speedTarget(relayType, 'at most a third', ratio <= 1 / 3),
  };
  return relayType === 'baseline' ? [medianMetric, tailMetric] : [medianMetric, ratioMetric, tailMetric];
}

export const measure: Benchmark = async () => {
  const metrics = await measureRelay('baseline');
  for (const layout of LAYOUTS) metrics.push(...(await measureRelay(layout)));
  return metrics;
};
