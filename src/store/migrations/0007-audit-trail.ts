// Adds the audit trail. It starts empty, because the log does not say who made the earlier changes.
import { type Kysely, sql } from 'kysely';
import type { Engine } from '../engine.ts';

export async function up(db: Kysely<unknown>, engine: Engine['name']): Promise<void> {
  const text = engine === 'sqlite' ? 'text' : 'text collate "C"';
  const statements = [
    `create table audit_entry (seq bigint primary key, recorded_at bigint not null, actor ${text}, subject ${text},
       subject_name ${text}, owner ${text}, body ${text} not null)`,
    ...['recorded_at', 'actor', 'subject', 'subject_name', 'owner'].map(
      (column) => `create index audit_entry_by_${column} on audit_entry (${column})`,
    ),
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
