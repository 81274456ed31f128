// Adds the tables for the plans and steps of turns.
import { type Kysely, sql } from 'kysely';
import type { Engine } from '../engine.ts';

export async function up(db: Kysely<unknown>, engine: Engine['name']): Promise<void> {
  const text = engine === 'sqlite' ? 'text' : 'text collate "C"';
  const statements = [
    `create table step_turn (turn ${text} primary key, message ${text} not null, ask ${text} not null,
       channel ${text} not null, started_at bigint not null, version bigint not null, body ${text} not null)`,
    `create table step (turn ${text} not null, place bigint not null, message ${text} not null,
       version bigint not null, body ${text} not null, primary key (turn, place))`,
    'create index step_turn_by_message on step_turn (message)',
    'create index step_turn_by_ask on step_turn (ask)',
    'create index step_turn_by_channel on step_turn (channel)',
    'create index step_turn_by_started_at on step_turn (started_at)',
    'create index step_by_message on step (message)',
    'create index step_by_turn_version on step (turn, version)',
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
