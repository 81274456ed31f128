// Adds when each token was last used, and which token a turn was for. The tokens themselves are identities.
import { type Kysely, sql } from 'kysely';
import type { Engine } from '../engine.ts';

export async function up(db: Kysely<unknown>, engine: Engine['name']): Promise<void> {
  const text = engine === 'sqlite' ? 'text' : 'text collate "C"';
  const statements = [
    `create table token_use (id ${text} primary key, body ${text} not null)`,
    `alter table turn_usage add column by_token ${text}`,
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
