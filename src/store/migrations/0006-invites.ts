// Indexes the links that have uses left, and deletes what earlier removals left to work again on a person's return.
import { type Kysely, sql } from 'kysely';
import { parseJson } from '../damage/parse-json.ts';
import type { Engine } from '../engine.ts';

interface Identity {
  pubkey: string;
  owner?: string;
  role?: string;
  removed?: boolean;
}

interface Link {
  id: string;
  type: string;
  by: string;
  usesLeft: number | null;
}

type Db = Kysely<unknown>;
type Identities = Map<string, Identity>;

/** In JavaScript, because PostgreSQL's JSON functions refuse a body that holds a NUL. A damaged row has only its id. */
async function readAll<Row>(db: Db, table: string): Promise<Row[]> {
  const { rows } = await sql<{ id: string; body: string }>`select id, body from ${sql.table(table)}`.execute(db);
  return rows.map(({ id, body }) => ({ ...(parseJson(body) as Row), id }));
}

async function upgradeLinks(db: Db, identities: Identities): Promise<void> {
  for (const { id, type, by, usesLeft } of await readAll<Link>(db, 'link')) {
    if (usesLeft === 0) continue;
    const creator = identities.get(by);
    if (creator?.removed || (type === 'invite' && creator?.role === 'member'))
      await sql`delete from link where id = ${id}`.execute(db);
    else await sql`update link set state = 'open' where id = ${id}`.execute(db);
  }
}

async function deleteLeftovers(db: Db, identities: Identities): Promise<void> {
  const isGone = (pubkey: string): boolean => identities.get(identities.get(pubkey)?.owner ?? pubkey)?.removed === true;
  for (const { id, event } of await readAll<{ id: string; event?: { pubkey: string } }>(db, 'workflow')) {
    if (!event || !isGone(event.pubkey)) continue;
    await sql`delete from run where under_way_in = ${id}`.execute(db);
    await sql`delete from workflow where id = ${id}`.execute(db);
  }
  for (const { id, person } of await readAll<{ id: string; person: string }>(db, 'notifier'))
    if (isGone(person)) await sql`delete from notifier where id = ${id}`.execute(db);
}

export async function up(db: Db, engine: Engine['name']): Promise<void> {
  const statements = [
    `alter table link add column state ${engine === 'sqlite' ? 'text' : 'text collate "C"'}`,
    'create index link_by_state on link (state) where state is not null',
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
  const identities = new Map((await readAll<Identity>(db, 'identity')).map((it) => [it.pubkey, it]));
  await upgradeLinks(db, identities);
  await deleteLeftovers(db, identities);
}
