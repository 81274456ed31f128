// The durable queue. Each step is a decision in the writer, so any number of nodes can work on it.
import { SEND_TIMEOUT } from '../../../notify/post.ts';
import { messageOf, WilcoError } from '../../../protocol/errors.ts';
import { digest } from '../../../protocol/event.ts';
import type { Target } from '../../../protocol/notifiers.ts';
import { HOUR } from '../../../protocol/time.ts';
import type { Notification, Notifier, QueuedNotification } from '../../../store/notifier-records.ts';
import type { Transaction } from '../../core/transaction.ts';

/** After this, what a node was sending is sent again: that node has died. */
const SEND_LEASE = 2 * SEND_TIMEOUT;
const LONGEST_PAUSE = HOUR;

export interface Batch {
  notifier: Notifier;
  target: Target;
  /** Oldest first. */
  news: [QueuedNotification, ...QueuedNotification[]];
}

export const notifiersOf = ({ data, directory }: Transaction, person: string): Notifier[] =>
  directory.member(person)?.type === 'person'
    ? data.notifiers.where('person', person).toSorted((a, b) => a.createdAt - b.createdAt)
    : [];

export function targetOf({ data }: Transaction, { kind, url, secret, allowPrivate }: Target): Target {
  const isAllowed = data.allowedOrigins.get(digest(new URL(url).origin)) !== undefined;
  return { kind, url, secret, allowPrivate: allowPrivate || isAllowed };
}

/** It waits a moment, so that what happens together shares a push, and what is seen to at once needs none. */
export function enqueue(tx: Transaction, person: string, key: string, news: Notification): void {
  const { data, now, timers } = tx;
  for (const { id: notifier } of notifiersOf(tx, person)) {
    const [id, topic] = [digest(`${notifier}:${key}`), digest(`${notifier}:${news.type}:${news.topic}`)];
    data.notifications.put({
      ...news,
      id,
      topic,
      notifier,
      at: now,
      state: 'waiting',
      tries: 0,
      dueAt: now + timers.retryPause,
    });
  }
}

/** Whether news still counts: to be sent, or, once told, to keep its topic quiet. */
function isCurrent({ data, now, timers }: Transaction, { type, about, state, at, dueAt }: QueuedNotification): boolean {
  if (!about) return state === 'sent' ? dueAt > now : now - at < timers.expire;
  const delivery = data.deliveries.get(about.delivery);
  return type === 'approval'
    ? delivery?.reason === 'approval' && delivery.state === 'working' && delivery.since === about.since
    : delivery?.escalatedAt === about.since;
}

const mark = ({ data }: Transaction, news: QueuedNotification[], changes: Partial<QueuedNotification>): void => {
  for (const item of news) data.notifications.put({ ...item, ...changes });
};

/** Takes a topic's news for sending, unless the topic is quiet or another node has them. */
export function claimBatch(tx: Transaction, topic: string): Batch | null {
  const { data, now, timers } = tx;
  const all = data.notifications.where('topic', topic).toSorted((a, b) => a.at - b.at || a.id.localeCompare(b.id));
  if (!all.some(({ dueAt }) => dueAt <= now)) return null;
  const notifier = data.notifiers.get(all[0]?.notifier ?? '');
  const isWanted = notifier !== undefined && tx.directory.member(notifier.person) !== undefined;
  const current = new Set(all.filter((news) => isWanted && isCurrent(tx, news)));
  for (const news of all) if (!current.has(news)) data.notifications.remove(news.id);

  const told = [...current].filter(({ state }) => state === 'sent');
  const untold = [...current].filter(({ state }) => state !== 'sent');
  // What joins an episode that the person has heard of is no news.
  if (told[0]?.about) {
    mark(tx, [...current], { state: 'sent', dueAt: now + timers.escalate });
    return null;
  }
  const ahead = told[0] ?? untold.find(({ state, tries, dueAt }) => (state === 'sending' || tries > 0) && dueAt > now);
  if (ahead) {
    const dueAt = ahead.state === 'sending' ? now + timers.retryPause : ahead.dueAt;
    mark(
      tx,
      untold.filter((news) => news.dueAt <= now),
      { dueAt },
    );
    return null;
  }
  const [first, ...rest] = untold;
  if (!first || !notifier) return null;
  mark(tx, untold, { state: 'sending', dueAt: now + SEND_LEASE });
  return { notifier, target: targetOf(tx, notifier), news: [first, ...rest] };
}

/** Keeps how a notifier's last try went, for `notify list` and `doctor`. `error` is null if it went well. */
export function noteTry({ data, now }: Transaction, id: string, error: unknown): void {
  const notifier = data.notifiers.get(id);
  const outcome = error === null ? { sentAt: now, error } : { error: { at: now, text: messageOf(error) } };
  if (notifier) data.notifiers.put({ ...notifier, ...outcome });
}

export function recordSendResult(tx: Transaction, { notifier, news }: Batch, error: unknown): void {
  const { data, now, timers } = tx;
  const sent = news.flatMap(({ id }) => data.notifications.get(id) ?? []).filter(({ state }) => state === 'sending');
  const { tries } = news[0];
  const asked = (error instanceof WilcoError && error.retryInMs) || 0;
  const pause = Math.min(Math.max(timers.retryPause * 2 ** tries, asked), LONGEST_PAUSE);
  noteTry(tx, notifier.id, error);
  if (error === null) mark(tx, sent, { state: 'sent', dueAt: now + timers.escalate });
  else mark(tx, sent, { state: 'waiting', tries: tries + 1, dueAt: now + Math.round(pause) });
}

/** Gives a batch back untried, as a node does that shuts down. */
export function releaseBatch(tx: Transaction, { news }: Batch): void {
  mark(
    tx,
    news.flatMap(({ id }) => tx.data.notifications.get(id) ?? []),
    { state: 'waiting', dueAt: tx.now },
  );
}
