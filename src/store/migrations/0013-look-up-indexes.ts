// Indexes links by creator and expiry, failing workflows by author, a recipient's open deliveries by their order, running
// ones by agent, stuck ones by their chain's origin, and tasks that await review by channel. A workflow gets an outline,
// to be found without its file.
import { type Kysely, sql } from 'kysely';
import { parseJson } from '../damage/parse-json.ts';
import type { Engine } from '../engine.ts';
import { bodyText } from '../packing.ts';
import type { RecordRow } from '../schema.ts';

type Db = Kysely<unknown>;

interface Link {
  by?: unknown;
  usesLeft?: number | null;
}

interface Workflow {
  channel?: unknown;
  event?: { pubkey?: unknown };
  definition?: { name?: unknown };
  lastRun?: { state?: string } | null;
}

interface Task {
  channel?: unknown;
  open?: unknown[];
}

interface Delivery {
  chain?: { origin?: unknown };
  purpose?: string;
  state?: string;
  reason?: string | null;
  noticed?: string | null;
  escalatedAt?: number | null;
}

function isStuck({ purpose, state, reason, noticed, escalatedAt }: Delivery): boolean {
  if (purpose === 'fyi' || reason === 'delegated') return false;
  return state === 'held' || Boolean(state === 'working' && reason) || noticed === 'delayed' || Boolean(escalatedAt);
}

const asKey = (value: unknown): string | null =>
  typeof value === 'string' && /^[0-9a-f]{64}$/.test(value) ? value : null;

function outlineOf({ channel, event, definition }: Workflow): string | null {
  const outline = [channel, event?.pubkey, definition?.name];
  return outline.every((it) => typeof it === 'string') ? JSON.stringify(outline) : null;
}

/** In JavaScript, because PostgreSQL's JSON functions refuse a body that holds a NUL character. */
async function fill<Row>(
  db: Db,
  [table, column, condition = 'true']: [table: string, column: string, condition?: string],
  read: (row: Row) => string | null,
): Promise<void> {
  const { rows } = await sql<RecordRow>`select id, body from ${sql.table(table)} where ${sql.raw(condition)}`.execute(
    db,
  );
  for (const row of rows) {
    const value = read((parseJson(bodyText(table, row)) ?? {}) as Row);
    if (value !== null)
      await sql`update ${sql.table(table)} set ${sql.ref(column)} = ${value} where id = ${row.id}`.execute(db);
  }
}

export async function up(db: Db, engine: Engine['name']): Promise<void> {
  const text = engine === 'sqlite' ? 'text' : 'text collate "C"';
  const statements = [
    `alter table link add column open_by ${text}`,
    'create index link_by_open_by on link (open_by) where open_by is not null',
    'alter table link rename column sealed_until to due_at',
    // The first sweep then looks at every link, and stores its real time.
    'update link set due_at = 0',
    'create index link_by_due_at on link (due_at)',
    `alter table workflow add column failing_for ${text}`,
    'create index workflow_by_failing_for on workflow (failing_for, id) where failing_for is not null',
    `alter table workflow add column outline ${text}`,
    'create index workflow_by_outline on workflow (outline, id) where outline is not null',
    `alter table task add column review_in ${text}`,
    'create index task_by_review_in on task (review_in) where review_in is not null',
    'drop index delivery_by_open_to',
    'create index delivery_by_open_to_seq on delivery (open_to, seq) where open_to is not null',
    'drop index delivery_by_question_to',
    'create index delivery_by_question_to_seq on delivery (question_to, seq) where question_to is not null',
    `alter table delivery add column working_for ${text}`,
    `update delivery set working_for = open_to where open_to is not null and state = 'working'`,
    'create index delivery_by_working_for on delivery (working_for) where working_for is not null',
    'drop index delivery_by_escalated_at',
    `alter table delivery add column stuck_origin ${text}`,
    'create index delivery_by_stuck_origin on delivery (stuck_origin) where stuck_origin is not null',
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
  await fill<Link>(db, ['link', 'open_by'], ({ by, usesLeft }) => asKey(usesLeft !== 0 && by));
  await fill<Workflow>(db, ['workflow', 'failing_for'], (it) =>
    asKey(it.lastRun?.state === 'failed' && it.event?.pubkey),
  );
  await fill(db, ['workflow', 'outline'], outlineOf);
  await fill<Task>(db, ['task', 'review_in', 'is_open = 1'], ({ open, channel }) =>
    open?.length === 0 && typeof channel === 'string' ? channel : null,
  );
  const isPending = `open_to is not null and (state = 'held' or due_at is not null)`;
  await fill<Delivery>(db, ['delivery', 'stuck_origin', isPending], (it) => asKey(isStuck(it) && it.chain?.origin));
}
