// Indexes links by creator and expiry, failing workflows by author, and a recipient's open deliveries by their order.
import { type Kysely, sql } from 'kysely';
import { parseJson } from '../damage/parse-json.ts';
import type { Engine } from '../engine.ts';

type Db = Kysely<unknown>;

interface Link {
  by?: unknown;
  usesLeft?: number | null;
}

interface Workflow {
  event?: { pubkey?: unknown };
  lastRun?: { state?: string } | null;
}

/** In JavaScript, because PostgreSQL's JSON functions refuse a body that holds a NUL character. */
async function fillKeys<Row>(db: Db, table: string, column: string, keyOf: (row: Row) => unknown): Promise<void> {
  const { rows } = await sql<{ id: string; body: string }>`select id, body from ${sql.table(table)}`.execute(db);
  for (const { id, body } of rows) {
    const key = keyOf((parseJson(body) ?? {}) as Row);
    if (typeof key === 'string' && /^[0-9a-f]{64}$/.test(key))
      await sql`update ${sql.table(table)} set ${sql.ref(column)} = ${key} where id = ${id}`.execute(db);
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
    'drop index delivery_by_open_to',
    'create index delivery_by_open_to_seq on delivery (open_to, seq) where open_to is not null',
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
  await fillKeys<Link>(db, 'link', 'open_by', ({ by, usesLeft }) => usesLeft !== 0 && by);
  await fillKeys<Workflow>(db, 'workflow', 'failing_for', (it) => it.lastRun?.state === 'failed' && it.event?.pubkey);
}
