// What `ask` and `wait` do beside waiting, in an agent's shell.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Wilco } from '../client/wilco.ts';
import type { HostLink } from '../home/host-link.ts';
import { type DeliveryView, isOpen } from '../protocol/delivery.ts';
import { messageOf } from '../protocol/errors.ts';
import { SECOND } from '../protocol/time.ts';
import { warn } from './output.ts';
import { persist } from './persist.ts';

/** Also the time that a quick answer has to come, however long the queue is already. */
const PAUSE = SECOND;

export const QUEUED_BEHIND =
  'Gave up waiting: another ask is queued behind this turn, and the answer may depend on it. End your turn now.';

/** Aborts once another ask waits for this agent. It looks until `done`. */
export function queueSignal(host: HostLink, done: AbortSignal): AbortSignal {
  const queued = new AbortController();
  const look = async (): Promise<void> => {
    do await sleep(PAUSE, undefined, { signal: done });
    while ((await persist(() => host.request({ type: 'queue' }), done)) === 0);
    queued.abort();
  };
  look().catch((error: unknown) => done.aborted || warn(messageOf(error)));
  return queued.signal;
}

/** The turn has read these outcomes, so their results need not wake another, and its final message is its answer. */
export async function ackResults(wilco: Wilco, asks: DeliveryView[]): Promise<void> {
  for (const ask of asks.filter(({ state }) => !isOpen(state))) {
    const { deliveries } = await wilco.call('why', { id: ask.id });
    for (const id of deliveries.flatMap(({ unreadResults }) => unreadResults)) await wilco.call('ack', { id });
  }
}
