// Leaves out of each event what its columns have, compresses receipts and the records of each turn, and shortens the
// keys of three indexes. Receipts leave two indexes in which nobody looks for them.
import { hash } from 'node:crypto';
import { type Kysely, type RawBuilder, sql } from 'kysely';
import { parseJson } from '../damage/parse-json.ts';
import type { Engine } from '../engine.ts';
import { pack } from '../packing.ts';

type Db = Kysely<unknown>;

interface OldEvent {
  seq: number;
  kind: number;
  channel: string | null;
  target: string | null;
  json: string;
}

/** Small, because an event may be a quarter of a MiB. */
const PAGE = 200;
const RECEIPT = 3700;
const INDEXED_BY_TIME = ['channel', 'pubkey'];
const PACKED_TABLES = ['delivery', 'task', 'turn_usage', 'last_answer'] as const;

/** The terms under which an event is indexed. A workflow names its author in a `p` tag, which is not a mention. */
function termsOf(kind: number, tags: unknown[]): string[] {
  const terms = tags.filter(Array.isArray).flatMap(([name, value, , marker]) => {
    const namesAuthor = (kind === 9 || kind === 7) && name === 'p' && marker === 'owner';
    if (!/^[a-gi-zA-Z]$/.test(name) || value === undefined || namesAuthor) return [];
    return hash('sha256', JSON.stringify([name, value]), 'base64url').slice(0, 16);
  });
  return [...new Set(terms)];
}

async function insertTags(db: Db, tags: Array<RawBuilder<unknown>>): Promise<void> {
  // Both engines limit the number of a statement's parameters.
  for (let start = 0; start < tags.length; start += 5000)
    await sql`insert into event_tag (term, seq) values ${sql.join(tags.slice(start, start + 5000))}`.execute(db);
}

async function rewriteEvents(db: Db, bytes: RawBuilder<unknown>): Promise<void> {
  for (let after = 0; ; ) {
    const { rows } = await sql<OldEvent>`select seq, kind, channel, target, json from event
      where seq > ${after} and json is not null order by seq limit ${PAGE}`.execute(db);
    const last = rows.at(-1);
    if (!last) return;
    after = last.seq;
    const [values, allTags] = [[] as Array<RawBuilder<unknown>>, [] as Array<RawBuilder<unknown>>];
    for (const { seq, kind, channel, target, json: whole } of rows) {
      const { tags, content, sig } = (parseJson(whole) ?? {}) as Record<string, unknown>;
      // A damaged event stays as it is.
      if (!Array.isArray(tags)) continue;
      const json = JSON.stringify({ tags, content, sig });
      const packed = kind === RECEIPT ? pack('receipt', `${channel}${target}`, json) : null;
      values.push(sql`(cast(${seq} as bigint), cast(${packed ? null : json} as text), cast(${packed} as ${bytes}))`);
      for (const term of termsOf(kind, tags)) allTags.push(sql`(${term}, ${seq})`);
    }
    if (values.length > 0)
      await sql`with smaller (seq, json, packed) as (values ${sql.join(values)})
        update event set json = smaller.json, packed = smaller.packed from smaller where event.seq = smaller.seq`.execute(
        db,
      );
    await insertTags(db, allTags);
  }
}

async function packBodies(db: Db, name: (typeof PACKED_TABLES)[number], bytes: RawBuilder<unknown>): Promise<void> {
  const table = sql.table(name);
  for (let after = ''; ; ) {
    const { rows } = await sql<{ id: string; json: string | Buffer }>`
      select id, body as json from ${table} where id > ${after} order by id limit ${PAGE}`.execute(db);
    const last = rows.at(-1);
    if (!last) return;
    after = last.id;
    const values = rows.map(({ id, json }) => sql`(${id}, cast(${pack(name, id, json.toString())} as ${bytes}))`);
    await sql`with packed (id, body) as (values ${sql.join(values)})
      update ${table} set body = packed.body from packed where ${table}.id = packed.id`.execute(db);
  }
}

export async function up(db: Db, engine: Engine['name']): Promise<void> {
  const bytes = engine === 'sqlite' ? 'blob' : 'bytea';
  const shorten = (column: string): string => `${column} = substr(${column}, 1, 24) || substr(${column}, 65)`;
  const statements = [
    `alter table event add column packed ${bytes}`,
    `update delivery set ${shorten('open_at')}, ${shorten('open_in')} where open_to is not null`,
    ...INDEXED_BY_TIME.map((column) => `drop index event_by_${column}_created_at`),
    ...(engine === 'sqlite'
      ? ['delete from event_tag']
      : [
          'truncate event_tag',
          ...PACKED_TABLES.map((it) => `alter table ${it} alter column body type bytea using convert_to(body, 'UTF8')`),
        ]),
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
  await rewriteEvents(db, sql.raw(bytes));
  for (const column of INDEXED_BY_TIME) {
    const index = `event_by_${column}_created_at on event (${column}, created_at)`;
    await sql.raw(`create index ${index} where ${column} is not null and packed is null`).execute(db);
  }
  for (const table of PACKED_TABLES) await packBodies(db, table, sql.raw(bytes));
}
