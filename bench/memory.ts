// Measures the relay's memory with 1,000 connections under load. Set `BENCH_MINUTES=1` for a quick trial.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Scope } from '../test/support/scope.ts';
import { until } from '../test/support/until.ts';
import { startLoad, waitForTimings } from './support/load.ts';
import { type Benchmark, formatSpread, type Metric, median } from './support/measure.ts';
import { LAYOUTS, type Layout, startTarget } from './support/relays.ts';
import { maxResidentMegabytes } from './support/usage.ts';

const MINUTES = Number(process.env.BENCH_MINUTES ?? 10);
const LOAD = { subscribers: 1000, authors: 10, rate: 100, seconds: Math.ceil(60 * MINUTES) };
const MAX_MB = 200;
const MAX_GROWTH = 1.05;
/** Generous, because the load generator signs all its events before it starts. */
const START_TIMEOUT_MS = 300_000;

async function sampleMemory(layout: Layout, scope: Scope): Promise<number[]> {
  const target = await startTarget(layout, scope);
  const load = startLoad('steady', LOAD, target, scope);
  await until('the load has started', () => load.stderr !== '' || !load.alive, Boolean, START_TIMEOUT_MS);
  const samples: number[] = [];
  for (; load.alive; await sleep(1000)) samples.push(maxResidentMegabytes(target.pids));
  await waitForTimings(load);
  return samples;
}

function toMetrics(layout: Layout, samples: number[]): Metric[] {
  const fifth = (nth: number): number[] => samples.slice(((nth - 1) * samples.length) / 5, (nth * samples.length) / 5);
  // In the first fifth the heap and the caches are still filling.
  const [peak, growth] = [Math.max(...samples), median(fifth(5)) / median(fifth(2))];
  return [
    { label: layout, value: formatSpread(samples, 'MB', 0) },
    {
      label: `${layout}, at most`,
      value: `${peak.toFixed(0)} MB`,
      target: { description: `at most ${MAX_MB}`, met: peak <= MAX_MB },
    },
    {
      label: `${layout}, last fifth by second fifth`,
      value: `${growth.toFixed(2)}, over ${MINUTES} min`,
      target: { description: `at most ${MAX_GROWTH}`, met: growth <= MAX_GROWTH },
    },
  ];
}

/** Runs the layouts in parallel. Otherwise this would take half an hour. */
export const measure: Benchmark = async (scope) =>
  (await Promise.all(LAYOUTS.map(async (layout) => toMetrics(layout, await sampleMemory(layout, scope))))).flat();
