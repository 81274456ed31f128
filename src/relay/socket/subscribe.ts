// Serves a REQ: its history, EOSE, then live events, with no gap and no duplicate between them.
import { Refusal } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import type { LogEntry } from '../../store/log-entry.ts';
import type { RelayNode } from '../core/node.ts';
import { buildQuery, checkFilters, filterReadable, logFor, newestEvents } from '../core/read-events.ts';
import { presenceEvents } from '../features/presence/events.ts';
import type { LiveUpdates } from '../live/live-updates.ts';
import type { Connection } from './connection.ts';
import type { FanOut } from './fan-out.ts';
import type { OutsideAgents } from './outside-agents.ts';
import { OutgoingEvent, Subscription } from './subscription.ts';

export interface SocketDeps {
  node: RelayNode;
  fanOut: FanOut;
  outsideAgents: OutsideAgents;
  updates: LiveUpdates;
}

const PAGE_SIZE = 200;

async function sendStored(
  { node, outsideAgents }: SocketDeps,
  subscription: Subscription,
  entries: LogEntry[],
): Promise<void> {
  for (const entry of await outsideAgents.filterHistory(subscription, entries)) {
    await subscription.connection.drained();
    if (!subscription.isOpen) return;
    for (const allowed of filterReadable(node, subscription.reader, [entry]))
      subscription.send(new OutgoingEvent(allowed));
  }
}

async function replay(deps: SocketDeps, subscription: Subscription, after: number, upTo: number): Promise<void> {
  const { node } = deps;
  const { reader, filters } = subscription;
  for (let cursor = after; cursor < upTo && subscription.isOpen; ) {
    const queries = filters.map((filter) => buildQuery(node, reader, filter));
    const page = await logFor(node, reader).replay(queries, { after: cursor, upTo, limit: PAGE_SIZE });
    await sendStored(deps, subscription, page);
    cursor = page.at(-1)?.seq ?? upTo;
  }
}

async function serve(deps: SocketDeps, subscription: Subscription): Promise<void> {
  const { node, fanOut, outsideAgents } = deps;
  const { connection, id, reader, filters, numbered } = subscription;
  // Most of a long replay runs before live events are buffered, so that they wait only for its last part.
  let cursor = Math.min(node.feed.head, ...filters.map(({ afterSeq }) => afterSeq ?? node.feed.head));
  if (cursor < node.feed.head) {
    const upTo = node.feed.head;
    await replay(deps, subscription, cursor, upTo);
    cursor = upTo;
  }
  // A queued REQ may have outlived its socket, and then nothing would remove it from the fan-out.
  if (!subscription.isOpen) return;

  const { head } = node.feed;
  const isSearch = filters.some(({ search }) => search !== undefined);
  subscription.bufferLive();
  if (!isSearch) fanOut.add(subscription);
  if (numbered) await replay(deps, subscription, cursor, head);
  else await sendStored(deps, subscription, await newestEvents(node, reader, filters, head));
  for (const presence of await presenceEvents(node, reader, filters)) subscription.send(new OutgoingEvent(presence));
  await outsideAgents.addSubscription(subscription);
  if (!subscription.isOpen) return;

  connection.send('EOSE', id, ...(numbered ? [{ head, log: node.store.head.log_id }] : []));
  subscription.flushLive();
  if (isSearch) fanOut.end(subscription);
}

/** Throws if the request is refused or its query fails. The caller turns that into a CLOSED. */
export async function subscribe(
  deps: SocketDeps,
  connection: Connection,
  pubkey: string,
  id: string,
  raw: unknown[],
): Promise<void> {
  const { node, fanOut } = deps;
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
    await serve(deps, subscription);
  } catch (error) {
    const wasOpen = subscription.isOpen;
    fanOut.end(subscription);
    if (wasOpen) throw error;
  }
}
