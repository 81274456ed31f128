// The relay's memory, with 1,000 connections under load. `BENCH_MINUTES=1` shortens it, for trying out.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Scope } from '../test/support/scope.ts';
import { until } from '../test/support/until.ts';
import { startLoad, timingsOf } from './support/load.ts';
import { type Figure, type Measure, median, spread } from './support/measure.ts';
import { LAYOUTS, type Layout, startTarget } from './support/relays.ts';
import { megabytesOf } from './support/usage.ts';

const MINUTES = Number(process.env.BENCH_MINUTES ?? 10);
const LOAD = { subscribers: 1000, authors: 10, rate: 100, seconds: Math.ceil(60 * MINUTES) };
const MOST_MB = 200;
const MOST_GROWTH = 1.05;
/** The load first signs all its events. */
const START_WITHIN = 300_000;

async function sample(layout: Layout, scope: Scope): Promise<number[]> {
  const target = await startTarget(layout, scope);
  const load = startLoad('steady', LOAD, target, scope);
  await until('the load is on', () => load.stderr !== '' || !load.alive, Boolean, START_WITHIN);
  const samples: number[] = [];
  for (; load.alive; await sleep(1000)) samples.push(megabytesOf(target.pids));
  await timingsOf(load);
  return samples;
}

function figuresOf(layout: Layout, samples: number[]): Figure[] {
  const fifth = (nth: number): number[] => samples.slice(((nth - 1) * samples.length) / 5, (nth * samples.length) / 5);
  // In the first fifth the heap and the caches are still filling.
  const [peak, growth] = [Math.max(...samples), median(fifth(5)) / median(fifth(2))];
  return [
    { label: layout, value: spread(samples, 'MB', 0) },
    {
      label: `${layout}, at most`,
      value: `${peak.toFixed(0)} MB`,
      target: { words: `at most ${MOST_MB}`, met: peak <= MOST_MB },
    },
    {
      label: `${layout}, last fifth by second fifth`,
      value: `${growth.toFixed(2)}, over ${MINUTES} min`,
      target: { words: `at most ${MOST_GROWTH}`, met: growth <= MOST_GROWTH },
    },
  ];
}

/** Side by side, or it would take half an hour. */
export const measure: Measure = async (scope) =>
  (await Promise.all(LAYOUTS.map(async (layout) => figuresOf(layout, await sample(layout, scope))))).flat();
