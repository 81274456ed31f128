// Indexes open deliveries by recipient and channel, and the questions to people, so that neither needs all to be read.
import { type Kysely, sql } from 'kysely';
import { parseJson } from '../damage/parse-json.ts';
import type { Engine } from '../engine.ts';

const PAGE = 500;

interface Delivery {
  channel: string;
  awaited: boolean;
  recipientType: string;
}

/** In JavaScript, because PostgreSQL's JSON functions refuse a body that holds a NUL character. */
async function fillColumns(db: Kysely<unknown>): Promise<void> {
  for (let after = ''; ; ) {
    const { rows } = await sql<{ id: string; open_to: string; body: string }>`
      select id, open_to, body from delivery where open_to is not null and id > ${after}
      order by id limit ${PAGE}`.execute(db);
    const last = rows.at(-1);
    if (!last) return;
    const values = rows.map(({ id, open_to: to, body }) => {
      // A damaged row gets its columns when the relay repairs it.
      const { channel = '', awaited, recipientType } = (parseJson(body) ?? {}) as Partial<Delivery>;
      return sql`(${id}, ${`${to}:${channel}`}, ${awaited && recipientType === 'person' ? to : null})`;
    });
    await sql`with filled (id, open_in, question_to) as (values ${sql.join(values)})
      update delivery set open_in = filled.open_in, question_to = filled.question_to
      from filled where delivery.id = filled.id`.execute(db);
    after = last.id;
  }
}

export async function up(db: Kysely<unknown>, engine: Engine['name']): Promise<void> {
  const text = engine === 'sqlite' ? 'text' : 'text collate "C"';
  const statements = [
    `alter table delivery add column open_in ${text}`,
    `alter table delivery add column question_to ${text}`,
    'create index delivery_by_open_in_seq on delivery (open_in, seq) where open_in is not null',
    'create index delivery_by_question_to on delivery (question_to) where question_to is not null',
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
  await fillColumns(db);
}
