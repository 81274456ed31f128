// The durable queue of notifications. Each step is one write, so any number of nodes can work on the queue.
import { SEND_TIMEOUT_MS } from '../../../notify/post.ts';
import { waitsForPerson } from '../../../protocol/delivery.ts';
import { messageOf, WilcoError } from '../../../protocol/errors.ts';
import { digest } from '../../../protocol/event.ts';
import type { NotifierTarget } from '../../../protocol/notifiers.ts';
import { HOUR } from '../../../protocol/time.ts';
import type { Notification, Notifier, QueuedNotification } from '../../../store/notifier-records.ts';
import type { Transaction } from '../../core/transaction.ts';
import { isStillWaiting } from '../tasks/waits.ts';

/** After this long, the node that claimed a batch is presumed dead and the batch is sent again. */
const CLAIM_TIMEOUT_MS = 2 * SEND_TIMEOUT_MS;
const MAX_BACKOFF_MS = HOUR;

export interface NotificationBatch {
  notifier: Notifier;
  target: NotifierTarget;
  /** Oldest first. */
  notifications: [QueuedNotification, ...QueuedNotification[]];
}

export const notifiersOf = ({ data, directory }: Transaction, person: string): Notifier[] =>
  directory.member(person)?.type === 'person'
    ? data.notifiers.where('person', person).toSorted((a, b) => a.createdAt - b.createdAt)
    : [];

export function removeNotifier({ data }: Transaction, id: string): void {
  data.notifiers.remove(id);
  for (const notification of data.notifications.where('waiting_for', id)) data.notifications.remove(notification.id);
}

export function targetOf({ data }: Transaction, { kind, url, secret, allowPrivate }: NotifierTarget): NotifierTarget {
  const isAllowed = data.allowedOrigins.get(digest(new URL(url).origin)) !== undefined;
  return { kind, url, secret, allowPrivate: allowPrivate || isAllowed };
}

/**
 * A notification waits briefly, so that events that happen together share a push, and those that are dealt with at once
 * need none.
 */
export function enqueueNotification(tx: Transaction, person: string, key: string, notification: Notification): void {
  const { data, now, timers } = tx;
  for (const { id: notifier } of notifiersOf(tx, person)) {
    const [id, topic] = [
      digest(`${notifier}:${key}`),
      digest(`${notifier}:${notification.type}:${notification.topic}`),
    ];
    data.notifications.put({
      ...notification,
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

/** Whether a notification still matters: either to be sent or, once sent, to keep its topic quiet. */
function isCurrent(tx: Transaction, { type, about, wait, state, at, dueAt }: QueuedNotification): boolean {
  const { data, now, timers } = tx;
  if (wait && state !== 'sent' && !isStillWaiting(tx, wait)) return false;
  if (!about) return state === 'sent' ? dueAt > now : now - at < timers.expire;
  const delivery = data.deliveries.get(about.delivery);
  return waitsForPerson(type)
    ? delivery?.reason === type && delivery.state === 'working' && delivery.since === about.since
    : delivery?.escalatedAt === about.since;
}

const updateAll = ({ data }: Transaction, items: QueuedNotification[], changes: Partial<QueuedNotification>): void => {
  for (const item of items) data.notifications.put({ ...item, ...changes });
};

/** Claims a topic's notifications for sending, unless the topic is quiet or another node has claimed them. */
export function claimBatch(tx: Transaction, topic: string): NotificationBatch | null {
  const { data, now, timers } = tx;
  const all = data.notifications.where('topic', topic).toSorted((a, b) => a.at - b.at || a.id.localeCompare(b.id));
  if (!all.some(({ dueAt }) => dueAt <= now)) return null;
  const notifier = all[0] && data.notifiers.get(all[0].notifier);
  const isWanted = notifier !== undefined && tx.directory.member(notifier.person) !== undefined;
  const current = new Set(all.filter((item) => isWanted && isCurrent(tx, item)));
  for (const item of all) if (!current.has(item)) data.notifications.remove(item.id);

  const alreadySent = [...current].filter(({ state }) => state === 'sent');
  const unsent = [...current].filter(({ state }) => state !== 'sent');
  // The person already knows about this ongoing problem, so further notifications about it are not sent.
  if (alreadySent[0]?.about) {
    updateAll(tx, [...current], { state: 'sent', dueAt: now + timers.escalate });
    return null;
  }
  const blocker =
    alreadySent[0] ?? unsent.find(({ state, tries, dueAt }) => (state === 'sending' || tries > 0) && dueAt > now);
  if (blocker) {
    const dueAt = blocker.state === 'sending' ? now + timers.retryPause : blocker.dueAt;
    updateAll(
      tx,
      unsent.filter((item) => item.dueAt <= now),
      { dueAt },
    );
    return null;
  }
  const [first, ...rest] = unsent;
  if (!first || !notifier) return null;
  updateAll(tx, unsent, { state: 'sending', dueAt: now + CLAIM_TIMEOUT_MS });
  return { notifier, target: targetOf(tx, notifier), notifications: [first, ...rest] };
}

/** Records the result of a notifier's last try, for `notify list` and `doctor`. `error` is null on success. */
export function recordTry({ data, now }: Transaction, id: string, error: unknown): void {
  const notifier = data.notifiers.get(id);
  const outcome = error === null ? { sentAt: now, error } : { error: { at: now, text: messageOf(error) } };
  if (notifier) data.notifiers.put({ ...notifier, ...outcome });
}

export function recordSendResult(
  tx: Transaction,
  { notifier, notifications }: NotificationBatch,
  error: unknown,
): void {
  const { data, now, timers } = tx;
  const sent = notifications
    .flatMap(({ id }) => data.notifications.get(id) ?? [])
    .filter(({ state }) => state === 'sending');
  const { tries } = notifications[0];
  const requestedWait = (error instanceof WilcoError && error.retryInMs) || 0;
  const backoff = Math.min(Math.max(timers.retryPause * 2 ** tries, requestedWait), MAX_BACKOFF_MS);
  recordTry(tx, notifier.id, error);
  if (error === null) updateAll(tx, sent, { state: 'sent', dueAt: now + timers.escalate });
  else updateAll(tx, sent, { state: 'waiting', tries: tries + 1, dueAt: now + Math.round(backoff) });
}

/** Returns a batch to the queue without counting a try. A node does this when it shuts down. */
export function releaseBatch(tx: Transaction, { notifications }: NotificationBatch): void {
  updateAll(
    tx,
    notifications.flatMap(({ id }) => tx.data.notifications.get(id) ?? []),
    { state: 'waiting', dueAt: tx.now },
  );
}
