// Measures the time from a mention to a warm agent's prompt, and how many mentions twenty instant agents answer per
// second.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../src/protocol/time.ts';
import type { Scope } from '../test/support/scope.ts';
import { type InstantAgents, startInstantAgents } from './support/instant-agents.ts';
import { type Benchmark, formatSpread, type Metric, median } from './support/measure.ts';
import { forEachLayout, type Layout, speedTarget, startWilco } from './support/relays.ts';
import { eventsPerSecond, medianDelay } from './support/shared-results.ts';

const AGENTS = 20;
/** How often each agent is mentioned in one round. */
const MENTIONS_PER_AGENT = 20;
const [WARM_UP_ROUNDS, ROUNDS] = [3, 5];
const SINGLE_MENTIONS = 200;
/** The pause between single mentions, so that each finds the relay and the host idle. */
const PAUSE_MS = 20;
const MAX_DELAY_RATIO = 4;

/** Each agent is mentioned again as soon as it has answered. */
async function answersPerSecond({ agents, mention, ask }: InstantAgents): Promise<number> {
  const queues = agents.map((agent) => Array.from({ length: MENTIONS_PER_AGENT }, () => mention(agent)));
  const startedAt = performance.now();
  await Promise.all(
    queues.map(async (queue) => {
      for (const event of queue) await ask(event);
    }),
  );
  return (AGENTS * MENTIONS_PER_AGENT * SECOND) / (performance.now() - startedAt);
}

async function runMentions(layout: Layout, scope: Scope): Promise<{ rates: number[]; delays: number[] }> {
  const { ada, host, urls } = await startWilco(layout, scope);
  await host.start();
  // The host is on the first node.
  const instantAgents = await startInstantAgents(ada, { size: AGENTS, url: urls.at(-1) as string }, scope);
  const [rates, delays] = [[] as number[], [] as number[]];
  while (rates.length < WARM_UP_ROUNDS + ROUNDS) rates.push(await answersPerSecond(instantAgents));
  while (delays.length < SINGLE_MENTIONS) {
    await sleep(PAUSE_MS);
    delays.push(await instantAgents.ask(instantAgents.mention(instantAgents.agents[delays.length % AGENTS] as string)));
  }
  assert.equal((await ada.client.call('sent', { limit: 1 })).pending, 0, 'An answer left its delivery open.');
  return { rates: rates.slice(WARM_UP_ROUNDS), delays };
}

async function measureLayout(layout: Layout, scope: Scope): Promise<Metric[]> {
  const [baseline, delay] = [await eventsPerSecond('baseline'), await medianDelay(layout)];
  const { rates, delays } = await runMentions(layout, scope);
  const [rateRatio, delayRatio] = [median(rates) / baseline, median(delays) / delay];
  return [
    { label: `${layout}, mention to prompt`, value: formatSpread(delays, 'ms') },
    {
      label: '  in times publish to subscriber',
      value: delayRatio.toFixed(1),
      target: speedTarget(layout, `at most ${MAX_DELAY_RATIO}`, delayRatio <= MAX_DELAY_RATIO),
    },
    { label: `${layout}, answered`, value: formatSpread(rates, 'a second', 0) },
    {
      label: "  in times the baseline's events",
      value: rateRatio.toFixed(2),
      target: speedTarget(layout, 'at least 1', rateRatio >= 1),
    },
  ];
}

export const measure: Benchmark = forEachLayout(measureLayout);
