// Adds tasks, their branches and their revisions. Each thread in which an agent was asked becomes a task.
import { type Kysely, sql } from 'kysely';
import { z } from 'zod';
import { parseJson } from '../damage/parse-json.ts';
import type { Engine } from '../engine.ts';

/** The fields of a stored delivery that a task is made from. */
interface OldDelivery {
  id: string;
  seq: number;
  message: string;
  to: string;
  purpose: string;
  recipientType: string;
  awaited: boolean;
  state: string;
  reason: string | null;
  attempt: number;
  cause: string | null;
  session: { channel: string; thread: string };
  chain: { origin: string };
  createdAt: number;
  since: number;
}

/** What is known of a thread so far. Deliveries come in no useful order. */
interface Thread {
  first?: Pick<OldDelivery, 'seq' | 'message' | 'createdAt'> & { channel: string; by: string };
  agents: Set<string>;
  open: string[];
  turns: number;
  lastEnding?: { id: string; at: number; hasFailed: boolean };
  updatedAt: number;
}

const PAGE = 500;
const OPEN_STATES = ['queued', 'held', 'offered', 'working'];

const neededFields = z.object({
  id: z.string(),
  message: z.string(),
  to: z.string(),
  session: z.object({ channel: z.string(), thread: z.string() }),
  chain: z.object({ origin: z.string() }),
  createdAt: z.number(),
  since: z.number(),
});

/** A damaged row must not stop the upgrade. It is left for the relay to repair. */
const isIntact = (record: unknown): record is OldDelivery => neededFields.safeParse(record).success;

function addDelivery(threads: Map<string, Thread>, delivery: OldDelivery): void {
  const { id, seq, message, purpose, state, session, chain, createdAt, since } = delivery;
  const isAgentWork = delivery.recipientType !== 'person' && purpose !== 'fyi';
  if (!isAgentWork && !delivery.awaited) return;
  const thread = threads.get(session.thread) ?? { agents: new Set(), open: [], turns: 0, updatedAt: 0 };
  threads.set(session.thread, thread);
  thread.updatedAt = Math.max(thread.updatedAt, since);
  if (OPEN_STATES.includes(state)) thread.open.push(id);
  if (isAgentWork) thread.turns += delivery.attempt;
  if (!isAgentWork || purpose !== 'ask') return;
  thread.agents.add(delivery.to);
  if (!thread.first || seq < thread.first.seq)
    thread.first = { seq, message, createdAt, channel: session.channel, by: chain.origin };
  const counts = !OPEN_STATES.includes(state) && delivery.cause === null && delivery.reason !== 'handed_over';
  if (counts && since >= (thread.lastEnding?.at ?? 0))
    thread.lastEnding = { id, at: since, hasFailed: state !== 'answered' && state !== 'acked' };
}

/** In JavaScript, because PostgreSQL's JSON functions refuse a body that holds a NUL character. */
async function assignDeliveries(db: Kysely<unknown>): Promise<Map<string, Thread>> {
  const threads = new Map<string, Thread>();
  for (let after = ''; ; ) {
    const { rows } = await sql<{ id: string; body: string }>`
      select id, body from delivery where id > ${after} order by id limit ${PAGE}`.execute(db);
    const last = rows.at(-1);
    if (!last) return threads;
    after = last.id;
    const deliveries = rows.map(({ body }) => parseJson(body)).filter(isIntact);
    if (deliveries.length === 0) continue;
    for (const delivery of deliveries) addDelivery(threads, delivery);
    const values = deliveries.map((it) => sql`(${it.id}, ${JSON.stringify({ ...it, task: it.session.thread })})`);
    await sql`with upgraded (id, body) as (values ${sql.join(values)})
      update delivery set body = upgraded.body from upgraded where delivery.id = upgraded.id`.execute(db);
  }
}

async function insertTasks(db: Kysely<unknown>, threads: Map<string, Thread>): Promise<void> {
  const all = [...threads];
  for (let start = 0; start < all.length; start += PAGE) {
    const values = all.slice(start, start + PAGE).flatMap(([id, thread]) => {
      const { first, agents, open, turns, lastEnding, updatedAt } = thread;
      if (!first) return [];
      const { channel, by, createdAt } = first;
      const body = JSON.stringify({
        ...{ id, channel, request: first.message, by, agents: [...agents], open, createdAt, updatedAt },
        ...{ hasFailed: lastEnding?.hasFailed ?? false, lastAsk: lastEnding?.id, revisions: 0, newestRevision: null },
        ...{ owners: [], reviewers: [], costUsd: null, turnsWithoutCost: turns },
      });
      const finishedAs = open.length > 0 ? null : lastEnding?.hasFailed ? 'failed' : 'done';
      const agentPrefixes = [...agents].slice(0, 150).map((pubkey) => pubkey.slice(0, 12));
      const filters = [by, finishedAs, agentPrefixes.join(' ')];
      return sql`(${sql.join([id, channel, Math.min(open.length, 1), Math.ceil(updatedAt), ...filters, body])})`;
    });
    if (values.length > 0)
      await sql`insert into task (id, channel, is_open, updated_at, asked_by, finished_as, agents, body)
        values ${sql.join(values)}`.execute(db);
  }
}

/** Otherwise every thread that ever finished would be new to everyone. */
async function markAllAsSeen(db: Kysely<unknown>, threads: Map<string, Thread>): Promise<void> {
  const upTo = Math.ceil([...threads.values()].reduce((latest, { updatedAt }) => Math.max(latest, updatedAt), 0));
  const { rows } = await sql<{ id: string; body: string }>`select id, body from identity`.execute(db);
  for (const { id } of rows.filter(({ body }) => (parseJson(body) as { type?: string } | undefined)?.type === 'person'))
    await sql`insert into seen_tasks (id, body) values (${id}, ${JSON.stringify({ id, upTo, later: {} })})`.execute(db);
}

export async function up(db: Kysely<unknown>, engine: Engine['name']): Promise<void> {
  const text = engine === 'sqlite' ? 'text' : 'text collate "C"';
  const statements = [
    `create table task (id ${text} primary key, channel ${text} not null, is_open bigint not null,
       updated_at bigint not null, asked_by ${text} not null, finished_as ${text}, agents ${text} not null,
       body ${text} not null)`,
    `create table seen_tasks (id ${text} primary key, body ${text} not null)`,
    `create table task_branch (id ${text} primary key, task ${text} not null, owner ${text} not null,
       landed_as ${text}, body ${text} not null)`,
    `create table revision (id ${text} primary key, task ${text} not null, kept_until bigint, body ${text} not null)`,
    // It has the columns that lists filter by, so that they skip a task without reading its row.
    'create index task_by_is_open_updated_at on task (is_open, updated_at, id, channel, asked_by, finished_as, agents)',
    'create index task_branch_by_task on task_branch (task)',
    'create index task_branch_by_owner on task_branch (owner, task)',
    'create index task_branch_by_landed_as on task_branch (landed_as) where landed_as is not null',
    'create index revision_by_task on revision (task)',
    'create index revision_by_kept_until on revision (kept_until) where kept_until is not null',
    // Nodes share recent records through this table, and those are in the old shape.
    ...(engine === 'postgres' ? ['delete from cluster_change'] : []),
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
  const threads = await assignDeliveries(db);
  await insertTasks(db, threads);
  await markAllAsSeen(db, threads);
}
