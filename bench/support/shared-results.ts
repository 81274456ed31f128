// The results that other targets are relative to. Each is measured once per run, when a benchmark first needs it.
import type { RoundResult } from '../load/timing.ts';
import { medianRate, runLoad } from './load.ts';
import { median } from './measure.ts';
import type { RelayType } from './relays.ts';

const RATE = 50;
const [WARM_UP_SECONDS, SECONDS] = [3, 10];

function memoize<Result>(compute: (relayType: RelayType) => Result): (relayType: RelayType) => Result {
  const cache = new Map<RelayType, Result>();
  return (relayType) => {
    if (!cache.has(relayType)) cache.set(relayType, compute(relayType));
    return cache.get(relayType) as Result;
  };
}

/** Each round lasts about a second. */
const measureFlood = memoize((relayType) =>
  runLoad('flood', { connections: 50, events: relayType === 'baseline' ? 500 : 5000 }, relayType),
);

export const coldFlood = async (relayType: RelayType): Promise<RoundResult[]> =>
  (await measureFlood(relayType)).slice(0, 1);
export const warmFlood = async (relayType: RelayType): Promise<RoundResult[]> =>
  (await measureFlood(relayType)).slice(1);

/** The delays from publish to subscriber, in milliseconds. */
export const measureDelays = memoize(async (relayType) => {
  const { delays, cpuShare } = await runLoad('steady', { rate: RATE, seconds: WARM_UP_SECONDS + SECONDS }, relayType);
  return { delays: delays.slice(RATE * WARM_UP_SECONDS), cpuShare };
});

export const eventsPerSecond = async (relayType: RelayType): Promise<number> => medianRate(await warmFlood(relayType));

export const medianDelay = async (relayType: RelayType): Promise<number> =>
  median((await measureDelays(relayType)).delays);
