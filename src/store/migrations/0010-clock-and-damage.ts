// Adds what the relay needs to notice a jump of its clock, and a table for the copies of damaged records.
import { type Kysely, sql } from 'kysely';
import type { Engine } from '../engine.ts';

export async function up(db: Kysely<unknown>, engine: Engine['name']): Promise<void> {
  const text = engine === 'sqlite' ? 'text' : 'text collate "C"';
  const statements = [
    'alter table log_head add column written_at bigint not null default 0',
    'alter table log_head add column clock_jumps bigint not null default 0',
    `create table damaged_record (id ${text} primary key, found_at bigint not null, body ${text} not null)`,
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
