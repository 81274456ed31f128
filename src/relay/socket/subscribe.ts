// Serves a REQ: its history, EOSE, then live events, with no gap and no duplicate between them.
import { Refusal } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import type { Match } from '../../store/log-queries.ts';
import { takeWithin } from '../../store/sizes.ts';
import type { RelayNode } from '../core/node.ts';
import { buildQuery, checkFilters, filterReadable, findNewest, logFor } from '../core/read-events.ts';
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
/** A socket has one part of history in memory at a time, however many of its subscriptions are waiting for theirs. */
const PART_BYTES = limits.backlogBytes / 8;

async function sendStored(
  { node, outsideAgents }: SocketDeps,
  subscription: Subscription,
  matches: Match[],
): Promise<void> {
  const { connection, reader } = subscription;
  for (let sent = 0; sent < matches.length && subscription.isOpen; ) {
    const part = takeWithin(matches.slice(sent), PART_BYTES);
    sent += part.length;
    await connection.whenDrained(async () => {
      if (!subscription.isOpen) return;
      const entries = await outsideAgents.filterHistory(subscription, await logFor(node, reader).load(part));
      if (!subscription.isOpen) return;
      for (const entry of filterReadable(node, reader, entries)) subscription.send(new OutgoingEvent(entry));
    });
  }
}

async function replay(deps: SocketDeps, subscription: Subscription, after: number, upTo: number): Promise<void> {
  const { node } = deps;
  const { reader, filters } = subscription;
  for (let cursor = after; cursor < upTo && subscription.isOpen; ) {
    const queries = filters.map((filter) => buildQuery(node, reader, filter));
    const page = await logFor(node, reader).findInOrder(queries, { after: cursor, upTo, limit: PAGE_SIZE });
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
  else await sendStored(deps, subscription, await findNewest(node, reader, filters, head));
  for (const presence of await presenceEvents(node, reader, filters)) subscription.send(new OutgoingEvent(presence));
  await outsideAgents.addSubscription(subscription);
  if (!subscription.isOpen) return;

  connection.send('EOSE', id, ...(numbered ? [{ head, log: node.store.head.log_id }] : []));
  subscription.flushLive();
  if (isSearch) fanOut.end(subscription);
}

const countValues = (subscriptions: Subscription[]): number =>
  subscriptions.reduce((sum, { values }) => sum + values, 0);

/** Every event is matched against every subscription, so more sockets must not multiply what one member may have. */
function checkSubscriptionsOf(connections: Connection[], added: Subscription): void {
  const open = [added, ...connections.flatMap(({ subscriptions }) => [...subscriptions.values()])];
  if (open.length <= limits.memberSubscriptions && countValues(open) <= limits.memberValues) return;
  const limit = `a member's sockets have at most ${limits.memberSubscriptions} subscriptions and ${limits.memberValues} values in all`;
  throw new Refusal('error', `too many subscriptions: ${limit}`);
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
  if (countValues(open) > limits.socketValues) {
    throw new Refusal(
      'error',
      `too many subscriptions: a socket's open filters have at most ${limits.socketValues} values in all`,
    );
  }
  checkSubscriptionsOf(fanOut.connectionsOf(pubkey), subscription);
  connection.subscriptions.set(id, subscription);
  try {
    await serve(deps, subscription);
  } catch (error) {
    const wasOpen = subscription.isOpen;
    fanOut.end(subscription);
    if (wasOpen) throw error;
  } finally {
    subscription.stopBuffering();
  }
}
