import { join } from 'node:path';
import { Running } from '../../test/support/processes.ts';
import { ROOT } from '../../test/support/programs.ts';
import type { Scope } from '../../test/support/scope.ts';
import type { Jobs } from '../load/main.ts';
import type { RoundResult } from '../load/timing.ts';
import { formatSpread, type Metric, median } from './measure.ts';
import { LAYOUTS, type LoadTarget, type RelayType, startTarget } from './relays.ts';
import { withScope } from './scope.ts';

type Job = keyof Jobs;
type Sizes<Name extends Job> = Parameters<Jobs[Name]>[1];
type Timings<Name extends Job> = ReturnType<Jobs[Name]>;

/** Starts the load generator in its own process. */
export function startLoad<Name extends Job>(job: Name, sizes: Sizes<Name>, target: LoadTarget, scope: Scope): Running {
  const { urls, channel, keys } = target;
  const flags = Object.entries({ ...sizes, ...(channel && { channel }) }).map(([name, value]) => `--${name}=${value}`);
  const args = ['--import', 'tsx', join(ROOT, 'bench/load/main.ts'), job, ...urls, ...flags];
  const load = new Running(process.execPath, args, { env: { LOAD_KEYS: keys?.join(' ') }, cwd: ROOT });
  scope.atEnd(() => load.end('SIGKILL'));
  return load;
}

export async function waitForTimings<Name extends Job>(load: Running): Promise<Awaited<Timings<Name>>> {
  if ((await load.exited) !== 0) throw new Error(`The load failed:\n${load.stderr}`);
  return JSON.parse(load.stdout);
}

/** Runs a job against a fresh relay, and stops that relay before returning. */
export const runLoad = <Name extends Job>(job: Name, sizes: Sizes<Name>, relayType: RelayType) =>
  withScope(async (scope) => waitForTimings<Name>(startLoad(job, sizes, await startTarget(relayType, scope), scope)));

export const formatPercent = (share: number): string => `${(100 * share).toFixed(0)}%`;

export const medianRate = (rounds: RoundResult[]): number => median(rounds.map(({ perSecond }) => perSecond));

function rateMetric(label: string, rounds: RoundResult[], unit: string): Metric {
  const rates = rounds.map(({ perSecond }) => perSecond);
  const share = median(rounds.map(({ cpuShare }) => cpuShare));
  return { label, value: `${formatSpread(rates, unit, 0)}; the load took ${formatPercent(share)} of a core` };
}

/** Reports the rate of the baseline and of each layout. SQLite's target is `times` the baseline's rate. */
export async function compareRates(
  runRounds: (relayType: RelayType) => Promise<RoundResult[]>,
  { unit, times }: { unit: string; times: number },
): Promise<Metric[]> {
  const baseline = await runRounds('baseline');
  const metrics = [rateMetric('baseline', baseline, unit)];
  for (const layout of LAYOUTS) {
    const rounds = await runRounds(layout);
    const ratio = medianRate(rounds) / medianRate(baseline);
    metrics.push(rateMetric(layout, rounds, unit), {
      label: `${layout}, in times the baseline`,
      value: ratio.toFixed(1),
      target: layout === 'SQLite' ? { description: `at least ${times}`, met: ratio >= times } : undefined,
    });
  }
  return metrics;
}
