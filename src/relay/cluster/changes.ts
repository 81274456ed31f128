// Works out what a commit has changed, from its records. No feature announces anything itself, so none can forget to.
import { isDeepStrictEqual } from 'node:util';
import { type Delivery, requestsIn } from '../../ledger/delivery.ts';
import type { Lease, Runtime } from '../../ledger/presence.ts';
import { isBlocked } from '../../ledger/stuck.ts';
import { isOpen, waitsForPerson } from '../../protocol/delivery.ts';
import { Kind } from '../../protocol/kinds.ts';
import type { Topic } from '../../protocol/update-schemas.ts';
import type { LogEntry } from '../../store/log-entry.ts';
import { CHANGING_KINDS } from '../../store/post-queries.ts';
import type { RecordTable, recordTables } from '../../store/records.ts';
import type { UnitOfWork } from '../../store/unit-of-work.ts';

/** It holds only ids, since it is sent to the other nodes too. Each node compares its directories by itself. */
export type Change =
  | { type: 'inChannel'; channel: string; topic: Topic; id: string }
  | { type: 'personal'; member: string; topic: Topic }
  | { type: 'workspace'; topic: 'invites' | 'audit' | 'tokens' | 'retention' }
  /** `affectsWork`: the reason that its deliveries wait may have changed too. */
  | { type: 'agent'; agent: string; affectsWork: boolean }
  | { type: 'host'; host: string }
  | { type: 'token'; token: string }
  /** A delivery that this one has caused has begun, ended, or got stuck or free. */
  | { type: 'cause'; delivery: string }
  | { type: 'task'; task: string }
  /** A message was edited or deleted. */
  | { type: 'rewritten'; message: string }
  | { type: 'workflow'; workflow: string; channel: string; author: string }
  | { type: 'notifier'; notifier: string }
  /** For an agent, its owner's too. */
  | { type: 'needs'; member: string }
  /** Whatever a member's needs show of this record. */
  | { type: 'needed'; id: string }
  /** `place` is a channel or a thread. */
  | { type: 'unread'; member: string; place: string }
  /** `thread` is null at the top level. */
  | { type: 'post'; channel: string; thread: string | null; isErased: boolean }
  | { type: 'wrote'; member: string; channel: string | null }
  /** Anything may have changed, as when this node has missed another node's changes. */
  | { type: 'unknown' };

type Tables = typeof recordTables;
type RowOf<Name extends keyof Tables> = Tables[Name] extends Pick<RecordTable<infer Row>, 'key'> ? Row : never;

/** `row` is the record as it is now, or as it last was if it has been removed. */
type Derive<Row> = (row: Row, versions: { before?: Row; after?: Row }) => Iterable<Change>;

const mayNeedPerson = (it: Delivery | undefined): boolean =>
  it !== undefined &&
  ((it.awaited && it.recipientType === 'person') ||
    it.escalatedAt !== null ||
    it.hold === 'budget' ||
    it.reason === 'not_allowed' ||
    requestsIn(it.claim).length > 0);

/** All that someone who may not read a delivery can learn of it, from its task or from the ask that waits for it. */
const outline = (it: Delivery | undefined): string =>
  it && isOpen(it.state) ? (isBlocked(it) ? `blocked ${it.reason}` : 'open') : 'closed';

const waitsOn = (it: Delivery | undefined): string | null => (it && waitsForPerson(it.reason) ? it.reason : null);

const fromDelivery: Derive<Delivery> = function* (row, { before, after }) {
  const { id, channel, message, task, to, cause, chain } = row;
  yield { type: 'inChannel', channel, topic: 'delivery', id };
  yield { type: 'inChannel', channel, topic: 'message', id: message };
  yield { type: 'needed', id };
  if (row.recipientType !== 'person')
    yield { type: 'agent', agent: to, affectsWork: waitsOn(before) !== waitsOn(after) };
  if (mayNeedPerson(before) || mayNeedPerson(after))
    for (const member of [to, chain.origin]) yield { type: 'needs', member };
  if (outline(before) === outline(after)) return;
  yield { type: 'unread', member: to, place: channel };
  if (row.recipientType !== 'person' || row.awaited) yield { type: 'task', task };
  if (cause) yield { type: 'cause', delivery: cause };
};

const obstaclesIn = (runtime: Runtime | undefined): unknown[] => [
  runtime?.hold ?? null,
  runtime?.chat?.activity,
  runtime?.chat?.wakes,
];

/** Most heartbeats change only the time of the last one, which is not shown while the host is online. */
const fromLease: Derive<Lease> = function* ({ host }, { before, after }) {
  if (host !== null && before?.live !== after?.live) yield { type: 'host', host };
  for (const agent of Object.keys({ ...before?.runtimes, ...after?.runtimes })) {
    const [was, is] = [before?.runtimes[agent], after?.runtimes[agent]];
    if (isDeepStrictEqual(was, is)) continue;
    yield { type: 'agent', agent, affectsWork: host === null || !isDeepStrictEqual(obstaclesIn(was), obstaclesIn(is)) };
  }
  for (const { agent } of [...(before?.closedTurns ?? []), ...(after?.closedTurns ?? [])])
    yield { type: 'agent', agent, affectsWork: false };
};

/** A new table does not compile until it is listed here. Null: no screen follows it. */
const fromRecord: { [Name in keyof Tables]: Derive<RowOf<Name>> | null } = {
  deliveries: fromDelivery,
  leases: fromLease,
  lastErrors: ({ id }) => [{ type: 'agent', agent: id, affectsWork: false }],
  dismissals: ({ id }) => [{ type: 'needed', id }],
  readPositions({ id }) {
    const [member = '', place = ''] = id.split(':');
    return [{ type: 'unread', member, place }];
  },
  *tasks({ id, channel, owners }, { before, after }) {
    yield { type: 'task', task: id };
    for (const member of before?.reviewers ?? []) yield { type: 'needs', member };
    if (after) return;
    // Its record can no longer show who may see it.
    yield { type: 'inChannel', channel, topic: 'task', id };
    for (const member of owners) yield { type: 'personal', member, topic: 'task' };
  },
  taskBranches: ({ task }) => [{ type: 'task', task }],
  revisions: ({ task }) => [{ type: 'task', task }],
  seenTasks: ({ id }) => [{ type: 'personal', member: id, topic: 'seenTasks' }],
  *workflows({ id, channel, event, lastRun }, { before }) {
    yield { type: 'workflow', workflow: id, channel, author: event.pubkey };
    yield { type: 'needed', id };
    if (lastRun?.state === 'failed') yield { type: 'needs', member: event.pubkey };
    if (before && before.channel !== channel)
      yield { type: 'workflow', workflow: id, channel: before.channel, author: event.pubkey };
  },
  runs: ({ workflow, channel, event }) => [{ type: 'workflow', workflow, channel, author: event.pubkey }],
  links: ({ type, by }) => [
    type === 'invite' ? { type: 'workspace', topic: 'invites' } : { type: 'personal', member: by, topic: 'keys' },
  ],
  tokenUses: ({ id }) => [{ type: 'token', token: id }],
  notifiers: ({ person }) => [{ type: 'personal', member: person, topic: 'notifiers' }],
  notifications: ({ notifier }) => [{ type: 'notifier', notifier }],
  retention: () => [{ type: 'workspace', topic: 'retention' }],
  // What the row held cannot be read, so neither can whom it concerned.
  damagedRecords: () => [{ type: 'unknown' }],
  // These change together with a delivery, a task or a message.
  budgets: null,
  countedTurns: null,
  histories: null,
  keptAnswers: null,
  lastAnswers: null,
  messageFiles: null,
  reminders: null,
  // The app polls these, or does not show them.
  allowedOrigins: null,
  commands: null,
  fileLeases: null,
  files: null,
  restorations: null,
  rotations: null,
  throttles: null,
  uploads: null,
};
const TABLE_NAMES = Object.keys(fromRecord) as Array<keyof Tables>;

function* fromTable<Name extends keyof Tables>(data: UnitOfWork, name: Name): Generator<Change> {
  const derive: Derive<RowOf<Name>> | null = fromRecord[name];
  if (!derive) return;
  const rows = data[name] as { changed: Map<string, unknown>; get(key: string): unknown };
  for (const [key, stored] of rows.changed) {
    const [before, after] = [stored, rows.get(key)] as Array<RowOf<Name> | undefined>;
    const row = after ?? before;
    if (row) yield* derive(row, { before, after });
  }
}

function* fromEvent({ event, channel, audience, thread, target, erased }: LogEntry): Generator<Change> {
  const { id, kind, pubkey } = event;
  if (kind === Kind.receipt) return;
  yield { type: 'wrote', member: pubkey, channel };
  if (kind === Kind.memory)
    for (const member of [pubkey, audience ?? pubkey]) yield { type: 'personal', member, topic: 'memory' };
  if (channel === null || audience !== null) return;
  if (CHANGING_KINDS.includes(kind)) yield { type: 'inChannel', channel, topic: 'posts', id: channel };
  if (thread !== null && target === null)
    yield { type: 'post', channel, thread: thread === id ? null : thread, isErased: erased };
  const rewritten = kind === Kind.edit ? target : kind === Kind.message && erased ? id : null;
  if (rewritten === null) return;
  yield { type: 'inChannel', channel, topic: 'message', id: rewritten };
  yield { type: 'needed', id: rewritten };
  yield { type: 'rewritten', message: rewritten };
}

/** What hangs on a message is removed together with it, so only the message counts. */
function* fromRemovedEvent({ event, channel, thread, target }: LogEntry): Generator<Change> {
  if (channel === null || thread === null || target !== null) return;
  yield { type: 'inChannel', channel, topic: 'removedPosts', id: channel };
  yield { type: 'inChannel', channel, topic: 'message', id: event.id };
  yield { type: 'post', channel, thread: thread === event.id ? null : thread, isErased: true };
}

/** `data` is a batch that has just been committed. The cost depends only on the size of the batch. */
export function* changesIn(data: UnitOfWork): Generator<Change> {
  for (const [id, stored] of data.events.changed) {
    const entry = data.events.get(id);
    if (entry) yield* fromEvent(entry);
    else if (stored) yield* fromRemovedEvent(stored);
  }
  for (const name of TABLE_NAMES) yield* fromTable(data, name);
  if (data.audited.length > 0) yield { type: 'workspace', topic: 'audit' };
}
