// The extra work that `ask` and `wait` do in an agent's shell.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Wilco } from '../client/wilco.ts';
import type { HostLink } from '../home/host-link.ts';
import { type DeliveryView, isOpen } from '../protocol/delivery.ts';
import { messageOf } from '../protocol/errors.ts';
import { SECOND } from '../protocol/time.ts';
import { warn } from './output.ts';
import { keepTrying } from './retry.ts';

/** Also the wait before the first poll, so a quick answer can arrive even if an ask is already queued. */
const POLL_INTERVAL_MS = SECOND;

export const QUEUED_ASK_NOTE =
  'Gave up waiting: another ask is queued behind this turn, and the answer may depend on it. End your turn now.';

/** Returns a signal that aborts once another ask is queued for this agent. Polling stops at `done`. */
export function abortWhenAskQueued(host: HostLink, done: AbortSignal): AbortSignal {
  const queued = new AbortController();
  const poll = async (): Promise<void> => {
    do await sleep(POLL_INTERVAL_MS, undefined, { signal: done });
    while ((await keepTrying(() => host.request({ type: 'queue' }), done)) === 0);
    queued.abort();
  };
  poll().catch((error: unknown) => done.aborted || warn(messageOf(error)));
  return queued.signal;
}

/**
 * Acks the results that this turn has already read, so that they wake no further turn and the turn's final message
 * counts as its answer.
 */
export async function ackResults(wilco: Wilco, asks: DeliveryView[]): Promise<void> {
  for (const ask of asks.filter(({ state }) => !isOpen(state))) {
    const { deliveries } = await wilco.call('why', { id: ask.id });
    for (const id of deliveries.flatMap(({ unreadResults }) => unreadResults)) await wilco.call('ack', { id });
  }
}
