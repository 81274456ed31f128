// From a mention to a warm agent's prompt, and mentions answered a second by twenty instant agents.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../src/protocol/time.ts';
import type { Scope } from '../test/support/scope.ts';
import { type Crew, startCrew } from './support/crew.ts';
import { type Figure, type Measure, median, spread } from './support/measure.ts';
import { inEachLayout, type Layout, speedTarget, startWilco } from './support/relays.ts';
import { eventsPerSecond, medianDelay } from './support/yardsticks.ts';

const AGENTS = 20;
/** A round has this many mentions of each agent. */
const EACH = 20;
const [WARM_UP, ROUNDS] = [3, 5];
const SINGLES = 200;
/** Between single mentions, so that each finds the relay and the host at rest. */
const PAUSE = 20;
const MOST_DELAYS = 4;

/** Each agent is mentioned again as soon as it has answered. */
async function answersPerSecond({ agents, mention, ask }: Crew): Promise<number> {
  const lines = agents.map((agent) => Array.from({ length: EACH }, () => mention(agent)));
  const began = performance.now();
  await Promise.all(
    lines.map(async (line) => {
      for (const event of line) await ask(event);
    }),
  );
  return (AGENTS * EACH * SECOND) / (performance.now() - began);
}

async function run(layout: Layout, scope: Scope): Promise<{ rates: number[]; delays: number[] }> {
  const { ada, host, urls } = await startWilco(layout, scope);
  await host.start();
  // The host is on the first node.
  const crew = await startCrew(ada, { size: AGENTS, url: urls.at(-1) as string }, scope);
  const [rates, delays] = [[] as number[], [] as number[]];
  while (rates.length < WARM_UP + ROUNDS) rates.push(await answersPerSecond(crew));
  while (delays.length < SINGLES) {
    await sleep(PAUSE);
    delays.push(await crew.ask(crew.mention(crew.agents[delays.length % AGENTS] as string)));
  }
  assert.equal((await ada.client.call('sent', { limit: 1 })).pending, 0, 'An answer left its delivery open.');
  return { rates: rates.slice(WARM_UP), delays };
}

async function figuresOf(layout: Layout, scope: Scope): Promise<Figure[]> {
  const [baseline, delay] = [await eventsPerSecond('baseline'), await medianDelay(layout)];
  const { rates, delays } = await run(layout, scope);
  const [share, times] = [median(rates) / baseline, median(delays) / delay];
  return [
    { label: `${layout}, mention to prompt`, value: spread(delays, 'ms') },
    {
      label: '  in times publish to subscriber',
      value: times.toFixed(1),
      target: speedTarget(layout, `at most ${MOST_DELAYS}`, times <= MOST_DELAYS),
    },
    { label: `${layout}, answered`, value: spread(rates, 'a second', 0) },
    {
      label: "  in times the baseline's events",
      value: share.toFixed(2),
      target: speedTarget(layout, 'at least 1', share >= 1),
    },
  ];
}

export const measure: Measure = inEachLayout(figuresOf);
