// Finds the stuck deliveries that concern one member. It loads a bounded number, and nobody else's.
import { type RawBuilder, sql } from 'kysely';
import { type Delivery, sortBySeq } from '../ledger/delivery.ts';
import { unindexed } from './conditions.ts';
import type { RecordReader } from './damage/record-reader.ts';
import type { Db } from './engine.ts';
import { recordTables } from './records.ts';
import type { RecordRow } from './schema.ts';

/** A member, as the origin of chains and as the owner of these agents. */
export interface Concerned {
  origin: string;
  agents: string[];
}

export interface Sample {
  delivery: Delivery;
  /** How many deliveries it stands for. The first of a sort stands for all of them, and the others for none. */
  count: number;
}

interface Sampling {
  where: RawBuilder<unknown>;
  /** The columns that deliveries of one sort share. */
  sort: RawBuilder<unknown>;
  order: RawBuilder<unknown>;
  each: number;
}

const MAX_SAMPLES = 1000;

const orTo = (agents: string[]): RawBuilder<unknown> =>
  agents.length > 0 ? sql`or open_to in (${sql.join(agents)})` : sql``;

export class StuckQueries {
  readonly #db: Db;
  readonly #records: RecordReader;

  constructor(db: Db, records: RecordReader) {
    this.#db = db;
    this.#records = records;
  }

  /** The oldest, including the asks that the member has sent in others' chains. */
  async oldest({ origin, agents }: Concerned, limit: number): Promise<Delivery[]> {
    const { rows } = await sql<RecordRow>`select id, body from delivery
      where stuck_origin is not null and (stuck_origin = ${origin} or ${unindexed('sender')} = ${origin} ${orTo(agents)})
      order by seq limit ${limit}`.execute(this.#db);
    return this.#records.records(recordTables.deliveries, rows);
  }

  /** In the order of their escalation. One sort has the same agent, channel and cause. Each running turn is its own. */
  async escalated(concerned: Concerned, each: number): Promise<Sample[]> {
    const samples = await this.#sample(concerned, {
      where: sql`escalated_at is not null`,
      sort: sql`open_in, reason, held_for is null, case when state = 'working' then id end`,
      order: sql`escalated_at, seq`,
      each,
    });
    const escalatedAt = ({ delivery }: Sample): number => delivery.escalatedAt ?? 0;
    return samples.sort((a, b) => escalatedAt(a) - escalatedAt(b) || a.delivery.seq - b.delivery.seq);
  }

  /** For each budget, agent and channel: the oldest delivery that waits for its chain to get a new budget. */
  async overBudget(concerned: Concerned): Promise<Delivery[]> {
    const samples = await this.#sample(concerned, {
      where: sql`${unindexed('held_for')} is not null`,
      sort: sql`held_for, open_in`,
      order: sql`seq`,
      each: 1,
    });
    return sortBySeq(samples.map(({ delivery }) => delivery));
  }

  async #sample({ origin, agents }: Concerned, { where, sort, order, each }: Sampling): Promise<Sample[]> {
    const { rows } = await sql<RecordRow & { count: number }>`
      select id, body, count from delivery join (
        select id, case when place = 1 then total else 0 end as count from (
          select id, seq, escalated_at,
            row_number() over (partition by ${sort} order by ${order}) as place,
            count(*) over (partition by ${sort}) as total
          from delivery where (stuck_origin = ${origin} ${orTo(agents)}) and ${where}
        ) as ranked where place <= ${each} order by place, ${order} limit ${MAX_SAMPLES}
      ) as sample using (id)`.execute(this.#db);
    const counts = new Map(rows.map(({ id, count }) => [id, count]));
    return this.#records
      .records(recordTables.deliveries, rows)
      .map((delivery) => ({ delivery, count: counts.get(delivery.id) ?? 0 }));
  }
}
