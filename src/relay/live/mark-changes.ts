// Decides whom each change concerns. It marks their views as stale, and notes what they are to be told.

import { readGate } from '../../policy/gate.ts';
import { mayReadChannel } from '../../policy/read.ts';
import { maySeeTask } from '../../policy/tasks.ts';
import { personBehind } from '../../policy/workflows.ts';
import type { Directory } from '../../protocol/directory.ts';
import type { Change } from '../cluster/changes.ts';
import type { Transaction } from '../core/transaction.ts';
import type { Viewer } from './viewer.ts';

type Of<Type extends Change['type']> = Extract<Change, { type: Type }>;
type TaskScope = Parameters<typeof maySeeTask>[2];

/** A change with all that is needed to decide whom it concerns. */
export type Resolved =
  | Exclude<Change, { type: 'host' | 'token' | 'cause' | 'task' | 'rewritten' | 'notifier' }>
  | { type: 'task'; task: TaskScope };

const READ_ACTS = {
  audit: 'readAudit',
  invites: 'readInvites',
  tokens: 'readAllTokens',
  retention: 'readMembers',
} as const;

const deliveryChanges = ({ id, channel, message }: { id: string; channel: string; message: string }): Resolved[] => [
  { type: 'inChannel', channel, topic: 'delivery', id },
  { type: 'inChannel', channel, topic: 'message', id: message },
  { type: 'needed', id },
];

function* resolveAgent({ data }: Transaction, change: Of<'agent'>): Generator<Resolved> {
  yield change;
  yield { type: 'needed', id: change.agent };
  if (!change.affectsWork) return;
  yield { type: 'needs', member: change.agent };
  for (const delivery of data.deliveries.where('open_to', change.agent)) yield* deliveryChanges(delivery);
}

/** A task's title is the start of its request, which may be any message in its thread. */
function* resolveRewritten({ data }: Transaction, { message }: Of<'rewritten'>): Generator<Resolved> {
  const thread = data.events.get(message)?.thread;
  const task = thread ? data.tasks.get(thread) : undefined;
  if (!task || ![task.request, ...Object.values(task.laterRequests ?? {})].includes(message)) return;
  yield { type: 'inChannel', channel: task.channel, topic: 'task', id: task.id };
  yield { type: 'needed', id: task.id };
}

/** Looks up the records that a change refers to, and adds the changes that follow from it. */
export function* resolve(tx: Transaction, change: Change): Generator<Resolved> {
  const { data, directory } = tx;
  if (change.type === 'agent') yield* resolveAgent(tx, change);
  else if (change.type === 'host') {
    const host = directory.identities.get(change.host);
    if (host?.type === 'host') yield { type: 'personal', member: host.owner, topic: 'hosts' };
    for (const { pubkey: agent } of directory.findAgents(`onHost:${change.host}`))
      yield* resolveAgent(tx, { type: 'agent', agent, affectsWork: true });
  } else if (change.type === 'token') {
    const member = directory.token(change.token)?.owner;
    if (member) yield { type: 'personal', member, topic: 'tokens' };
    yield { type: 'workspace', topic: 'tokens' };
  } else if (change.type === 'cause') {
    const cause = data.deliveries.get(change.delivery);
    if (cause?.hold !== 'delegated') return;
    yield* deliveryChanges(cause);
    if (cause.cause) yield* resolve(tx, { type: 'cause', delivery: cause.cause });
  } else if (change.type === 'task') {
    const task = data.tasks.get(change.task);
    if (!task) return;
    yield { type: 'task', task };
    yield { type: 'needed', id: task.id };
    if (task.reviewers.length > 0)
      for (const member of [...task.reviewers, ...task.agents]) yield { type: 'needs', member };
  } else if (change.type === 'rewritten') yield* resolveRewritten(tx, change);
  else if (change.type === 'notifier') {
    const member = data.notifiers.get(change.notifier)?.person;
    if (member) yield { type: 'personal', member, topic: 'notifiers' };
  } else if (change.type === 'unread' && !directory.channels.has(change.place)) {
    const place = data.events.get(change.place)?.channel;
    if (place) yield { ...change, place };
  } else yield change;
}

function markPost({ stale, unread, followedThreads }: Viewer, { channel, thread, isErased }: Of<'post'>): void {
  const known = unread.get(channel);
  if (thread === null) {
    if (known) stale.counts.add(channel);
  } else if (followedThreads.has(thread) && (isErased || !known?.threads.some(({ id }) => id === thread))) {
    stale.unread.add(channel);
  }
}

/** Writing follows a thread, and may end the following of the oldest one. */
function markWrote({ stale, unread }: Viewer, { channel }: Of<'wrote'>): void {
  stale.followedThreads = true;
  if (channel) stale.unread.add(channel);
  for (const it of unread.values()) if (it.threads.length > 0) stale.unread.add(it.channel);
}

function markShared(directory: Directory, viewer: Viewer, change: Resolved): void {
  const { account, stale } = viewer;
  switch (change.type) {
    case 'inChannel':
      if (viewer.follows(directory, change.channel)) viewer.announce(change.topic, change.id);
      return;
    case 'workspace':
      if (!readGate(directory, account, { type: READ_ACTS[change.topic] })) viewer.announce(change.topic);
      return;
    case 'task':
      if (maySeeTask(directory, { pubkey: account }, change.task)) viewer.announce('task', change.task.id);
      return;
    case 'workflow':
      if (mayReadChannel(directory, account, change.channel) || account === personBehind(directory, change.author))
        viewer.announce('workflow', change.workflow);
      return;
    case 'needed':
      stale.needs ||= viewer.needsShow(change.id);
      return;
    case 'post':
      markPost(viewer, change);
      return;
    case 'unknown':
      stale.isEverything = true;
      viewer.announceEverything();
  }
}

export function markChange(directory: Directory, viewers: ReadonlyMap<string, Viewer>, change: Resolved): void {
  if (change.type === 'agent') return;
  if (!('member' in change)) {
    for (const viewer of viewers.values()) markShared(directory, viewer, change);
    return;
  }
  const viewer = viewers.get(directory.accountOf(change.member));
  if (change.type === 'needs') {
    for (const it of [viewer, viewers.get(personBehind(directory, change.member))]) if (it) it.stale.needs = true;
  } else if (change.type === 'personal') viewer?.announce(change.topic);
  else if (change.type === 'unread') viewer?.stale.unread.add(change.place);
  else if (viewer) markWrote(viewer, change);
}
