// Adds the tables for what each turn used, and for the reminders of tasks that wait for a person.
import { type Kysely, sql } from 'kysely';
import type { Engine } from '../engine.ts';

export async function up(db: Kysely<unknown>, engine: Engine['name']): Promise<void> {
  const text = engine === 'sqlite' ? 'text' : 'text collate "C"';
  const statements = [
    `create table turn_usage (id ${text} primary key, agent ${text} not null, owner ${text} not null,
       person ${text} not null, task ${text} not null, counted_at bigint not null, tokens bigint, micro_usd bigint,
       body ${text} not null)`,
    `create table reminder (id ${text} primary key, state ${text}, due_at bigint, body ${text} not null)`,
    'create index turn_usage_by_owner_counted_at on turn_usage (owner, counted_at)',
    'create index turn_usage_by_person_counted_at on turn_usage (person, counted_at) where person <> owner',
    'create index reminder_by_state on reminder (state) where state is not null',
    'create index reminder_by_due_at on reminder (due_at) where due_at is not null',
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
