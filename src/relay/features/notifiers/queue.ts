// The durable queue. Each step is a decision in the writer, so any number of nodes can work on it.
import { SEND_TIMEOUT } from '../../../notify/post.ts';
import { messageOf, WilcoError } from '../../../protocol/errors.ts';
import { digest } from '../../../protocol/event.ts';
import type { Target } from '../../../protocol/notifiers.ts';
import { HOUR } from '../../../protocol/time.ts';
import type { News, Notifier, QueuedNews } from '../../../store/notifier-records.ts';
import type { Desk } from '../../core/transaction.ts';

/** After this, what a node was sending is sent again: that node has died. */
const SEND_LEASE = 2 * SEND_TIMEOUT;
const LONGEST_PAUSE = HOUR;

export interface Batch {
  notifier: Notifier;
  target: Target;
  /** Oldest first. */
  news: [QueuedNews, ...QueuedNews[]];
}

export const notifiersOf = ({ facts, directory }: Desk, person: string): Notifier[] =>
  directory.member(person)?.type === 'person'
    ? facts.notifiers.where('person', person).toSorted((a, b) => a.createdAt - b.createdAt)
    : [];

export function targetOf({ facts }: Desk, { kind, url, secret, allowPrivate }: Target): Target {
  const isAllowed = facts.allowedOrigins.get(digest(new URL(url).origin)) !== undefined;
  return { kind, url, secret, allowPrivate: allowPrivate || isAllowed };
}

/** It waits a moment, so that what happens together shares a push, and what is seen to at once needs none. */
export function enqueue(desk: Desk, person: string, key: string, news: News): void {
  const { facts, now, timers } = desk;
  for (const { id: notifier } of notifiersOf(desk, person)) {
    const [id, topic] = [digest(`${notifier}:${key}`), digest(`${notifier}:${news.type}:${news.topic}`)];
    facts.news.put({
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
function isCurrent({ facts, now, timers }: Desk, { type, about, state, at, dueAt }: QueuedNews): boolean {
  if (!about) return state === 'told' ? dueAt > now : now - at < timers.expire;
  const delivery = facts.deliveries.get(about.delivery);
  return type === 'approval'
    ? delivery?.reason === 'approval' && delivery.state === 'working' && delivery.since === about.since
    : delivery?.escalatedAt === about.since;
}

const mark = ({ facts }: Desk, news: QueuedNews[], changes: Partial<QueuedNews>): void => {
  for (const item of news) facts.news.put({ ...item, ...changes });
};

/** Takes a topic's news for sending, unless the topic is quiet or another node has them. */
export function claim(desk: Desk, topic: string): Batch | null {
  const { facts, now, timers } = desk;
  const all = facts.news.where('topic', topic).toSorted((a, b) => a.at - b.at || a.id.localeCompare(b.id));
  if (!all.some(({ dueAt }) => dueAt <= now)) return null;
  const notifier = facts.notifiers.get(all[0]?.notifier ?? '');
  const isWanted = notifier !== undefined && desk.directory.member(notifier.person) !== undefined;
  const current = new Set(all.filter((news) => isWanted && isCurrent(desk, news)));
  for (const news of all) if (!current.has(news)) facts.news.remove(news.id);

  const told = [...current].filter(({ state }) => state === 'told');
  const untold = [...current].filter(({ state }) => state !== 'told');
  // What joins an episode that the person has heard of is no news.
  if (told[0]?.about) {
    mark(desk, [...current], { state: 'told', dueAt: now + timers.escalate });
    return null;
  }
  const ahead = told[0] ?? untold.find(({ state, tries, dueAt }) => (state === 'sending' || tries > 0) && dueAt > now);
  if (ahead) {
    const dueAt = ahead.state === 'sending' ? now + timers.retryPause : ahead.dueAt;
    mark(
      desk,
      untold.filter((news) => news.dueAt <= now),
      { dueAt },
    );
    return null;
  }
  const [first, ...rest] = untold;
  if (!first || !notifier) return null;
  mark(desk, untold, { state: 'sending', dueAt: now + SEND_LEASE });
  return { notifier, target: targetOf(desk, notifier), news: [first, ...rest] };
}

/** Keeps how a notifier's last try went, for `notify list` and `doctor`. `error` is null if it went well. */
export function noteTry({ facts, now }: Desk, id: string, error: unknown): void {
  const notifier = facts.notifiers.get(id);
  const outcome = error === null ? { sentAt: now, error } : { error: { at: now, text: messageOf(error) } };
  if (notifier) facts.notifiers.put({ ...notifier, ...outcome });
}

export function conclude(desk: Desk, { notifier, news }: Batch, error: unknown): void {
  const { facts, now, timers } = desk;
  const sent = news.flatMap(({ id }) => facts.news.get(id) ?? []).filter(({ state }) => state === 'sending');
  const { tries } = news[0];
  const asked = (error instanceof WilcoError && error.retryInMs) || 0;
  const pause = Math.min(Math.max(timers.retryPause * 2 ** tries, asked), LONGEST_PAUSE);
  noteTry(desk, notifier.id, error);
  if (error === null) mark(desk, sent, { state: 'told', dueAt: now + timers.escalate });
  else mark(desk, sent, { state: 'waiting', tries: tries + 1, dueAt: now + Math.round(pause) });
}

/** Gives a batch back untried, as a node does that shuts down. */
export function release(desk: Desk, { news }: Batch): void {
  mark(
    desk,
    news.flatMap(({ id }) => desk.facts.news.get(id) ?? []),
    { state: 'waiting', dueAt: desk.now },
  );
}
