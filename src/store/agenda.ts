// What has fallen due beside deliveries. Every node asks several times a second, so it is one statement.
import { sql } from 'kysely';
import type { Db } from './engine.ts';

export type Agenda = Record<'topics', string[]>;

const MOST_AT_ONCE = 200;

export async function agendaAt(db: Db, now: number): Promise<Agenda> {
  const due = (list: keyof Agenda, table: string, column: string): unknown =>
    sql`select * from (select ${sql.lit(list)} as list, ${sql.ref(column)} as id from ${sql.table(table)}
      where due_at <= ${now} order by due_at limit ${sql.lit(MOST_AT_ONCE)}) as ${sql.id(list)}`;
  const lists = [due('topics', 'news', 'topic')];
  const { rows } = await sql<{ list: keyof Agenda; id: string }>`${sql.join(lists, sql` union all `)}`.execute(db);
  const idsIn = (list: keyof Agenda): string[] => [
    ...new Set(rows.flatMap((row) => (row.list === list ? row.id : []))),
  ];
  return { topics: idsIn('topics') };
}
