// Adds the retention setting, which takes the place of a revision's own time limit.
import { type Kysely, sql } from 'kysely';
import type { Engine } from '../engine.ts';

const LARGE_TABLES = ['event', 'event_tag', 'event_search', 'delivery', 'step', 'file_chunk'];

export async function up(db: Kysely<unknown>, engine: Engine['name']): Promise<void> {
  const text = engine === 'sqlite' ? 'text' : 'text collate "C"';
  const statements = [
    `create table retention (id ${text} primary key, body ${text} not null)`,
    'drop index revision_by_kept_until',
    'alter table revision drop column kept_until',
  ];
  // By default PostgreSQL reuses the space of deleted rows only once they are a fifth of their table.
  if (engine === 'postgres')
    statements.push(...LARGE_TABLES.map((table) => `alter table ${table} set (autovacuum_vacuum_scale_factor = 0.05)`));
  for (const statement of statements) await sql.raw(statement).execute(db);
}
