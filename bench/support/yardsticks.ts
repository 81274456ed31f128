// The figures that other targets are stated in. Each is taken once in a run, by whichever measure first asks.
import { rateOf, runLoad } from './load.ts';
import { median } from './measure.ts';
import type { Contender } from './relays.ts';

const RATE = 50;
const [WARM_UP_SECONDS, SECONDS] = [3, 10];

function once<Result>(take: (contender: Contender) => Result): (contender: Contender) => Result {
  const taken = new Map<Contender, Result>();
  return (contender) => {
    if (!taken.has(contender)) taken.set(contender, take(contender));
    return taken.get(contender) as Result;
  };
}

/** Each round lasts about a second. */
export const floodOf = once((contender) =>
  runLoad('flood', { connections: 50, events: contender === 'baseline' ? 500 : 5000 }, contender),
);

/** From publish to subscriber, in milliseconds. */
export const delaysOf = once(async (contender) => {
  const { delays, cpuShare } = await runLoad('steady', { rate: RATE, seconds: WARM_UP_SECONDS + SECONDS }, contender);
  return { delays: delays.slice(RATE * WARM_UP_SECONDS), cpuShare };
});

export const eventsPerSecond = async (contender: Contender): Promise<number> => rateOf(await floodOf(contender));

export const medianDelay = async (contender: Contender): Promise<number> => median((await delaysOf(contender)).delays);
