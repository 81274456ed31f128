// Serving a REQ: its history, EOSE, then live events, with no gap and no repeat between them.
import { Refusal } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import type { LogEntry } from '../../store/log-entry.ts';
import type { RelayNode } from '../core/node.ts';
import { checkFilters, logFor, newestEvents, queryOf, readable } from '../core/read-events.ts';
import { presenceEvents } from '../features/presence/events.ts';
import type { Connection } from './connection.ts';
import type { FanOut } from './fan-out.ts';
import type { OutsideAgents } from './outside-agents.ts';
import { Outgoing, Subscription } from './subscription.ts';

export interface Sockets {
  node: RelayNode;
  fanOut: FanOut;
  outsideAgents: OutsideAgents;
}

const PAGE = 200;

async function sendStored(
  { node, outsideAgents }: Sockets,
  subscription: Subscription,
  entries: LogEntry[],
): Promise<void> {
  for (const entry of await outsideAgents.screen(subscription, entries)) {
    await subscription.connection.drained();
    if (!subscription.isOpen) return;
    for (const still of readable(node, subscription.reader, [entry])) subscription.send(new Outgoing(still));
  }
}

async function replay(sockets: Sockets, subscription: Subscription, after: number, upTo: number): Promise<void> {
  const { node } = sockets;
  const { reader, filters } = subscription;
  for (let cursor = after; cursor < upTo && subscription.isOpen; ) {
    const queries = filters.map((filter) => queryOf(node, reader, filter));
    const page = await logFor(node, reader).replay(queries, { after: cursor, upTo, limit: PAGE });
    await sendStored(sockets, subscription, page);
    cursor = page.at(-1)?.seq ?? upTo;
  }
}

async function serve(sockets: Sockets, subscription: Subscription): Promise<void> {
  const { node, fanOut, outsideAgents } = sockets;
  const { connection, id, reader, filters, numbered } = subscription;
  // A long replay runs before live events are held for it, so that those need wait only for its last stretch.
  let cursor = Math.min(node.feed.head, ...filters.map(({ afterSeq }) => afterSeq ?? node.feed.head));
  if (cursor < node.feed.head) {
    const upTo = node.feed.head;
    await replay(sockets, subscription, cursor, upTo);
    cursor = upTo;
  }
  // A REQ that waited its turn may have outlived its socket, and nothing would take it out of the fan-out again.
  if (!subscription.isOpen) return;

  const { head } = node.feed;
  const isSearch = filters.some(({ search }) => search !== undefined);
  subscription.holdLive();
  if (!isSearch) fanOut.add(subscription);
  if (numbered) await replay(sockets, subscription, cursor, head);
  else await sendStored(sockets, subscription, await newestEvents(node, reader, filters, head));
  for (const presence of await presenceEvents(node, reader, filters)) subscription.send(new Outgoing(presence));
  await outsideAgents.arrive(subscription);
  if (!subscription.isOpen) return;

  connection.send('EOSE', id, ...(numbered ? [{ head, log: node.store.head.log_id }] : []));
  subscription.releaseLive();
  if (isSearch) fanOut.end(subscription);
}

/** Throws if the request is refused or its query fails, which the caller turns into a CLOSED. */
export async function subscribe(
  sockets: Sockets,
  connection: Connection,
  pubkey: string,
  id: string,
  raw: unknown[],
): Promise<void> {
  const { node, fanOut } = sockets;
  const replaced = connection.subscriptions.get(id);
  if (replaced) fanOut.end(replaced);
  if (connection.subscriptions.size >= limits.subscriptions) throw new Refusal('error', 'too many subscriptions');

  const isOutsideAgent = node.store.directory.agent(pubkey)?.hosts.length === 0;
  const subscription = new Subscription(id, checkFilters(node, pubkey, raw, 'socket'), connection, {
    pubkey,
    isOutsideAgent,
  });
  const open = [subscription, ...connection.subscriptions.values()];
  if (open.reduce((sum, { values }) => sum + values, 0) > limits.socketValues) {
    throw new Refusal(
      'error',
      `too many subscriptions: a socket's open filters have at most ${limits.socketValues} values in all`,
    );
  }
  connection.subscriptions.set(id, subscription);
  try {
    await serve(sockets, subscription);
  } catch (error) {
    const wasOpen = subscription.isOpen;
    fanOut.end(subscription);
    if (wasOpen) throw error;
  }
}
