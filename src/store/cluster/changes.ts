// The records that the last few commits changed. Without them a node would reload all its facts, under the lock, after
// each commit of another's.
import { sql } from 'kysely';
import type { Db } from '../engine.ts';
import type { Change, Facts } from '../facts.ts';

/** Each commit takes the slot of the one that is this much older. */
export const KEPT_COMMITS = 64;
const MOST_CHANGES = 500;

export async function shareChanges(db: Db, facts: Facts, version: number): Promise<void> {
  const changes = facts.changes();
  if (changes.length > MOST_CHANGES) return;
  await sql`
    insert into cluster_change values (${version % KEPT_COMMITS}, ${version}, ${JSON.stringify(changes)})
    on conflict (slot) do update set version = excluded.version, body = excluded.body`.execute(db);
}

/** Brings facts from one version to a later one. False if any commit in between is not kept. */
export async function learnChanges(db: Db, facts: Facts, from: number, to: number): Promise<boolean> {
  if (to < from || to - from > KEPT_COMMITS) return false;
  const query = sql<{ body: string }>`select body from cluster_change where version > ${from} order by version`;
  const { rows } = await query.execute(db);
  if (rows.length !== to - from) return false;
  facts.learn(rows.flatMap(({ body }) => JSON.parse(body) as Change[]));
  return true;
}
