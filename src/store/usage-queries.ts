// Sums what turns have used.
import { type RawBuilder, sql } from 'kysely';
import { MINUTE } from '../protocol/time.ts';
import { fromMicroUsd, type TurnUsage, type UsageTotals } from '../protocol/usage.ts';
import type { Db } from './engine.ts';

/** One attempt that an agent worked on. */
export interface CountedTurn extends TurnUsage {
  id: string;
  agent: string;
  owner: string;
  /** Who began the chain. If an agent did, its owner. */
  person: string;
  /** Set if it was their token that began it. */
  byToken?: string;
  task: string;
  /** When the relay first heard of it. */
  at: number;
}

/** The turns of this person's agents and of this person's asks. */
export interface UsageScope {
  viewer: string;
  since: number;
}

export type UsageSum<Key> = UsageTotals & { key: Key };

/** In every time zone, midnight falls on a quarter of an hour. */
const PERIOD_MS = 15 * MINUTE;
/** A change of the clocks can make a day 26 hours long. */
const MAX_PERIODS_PER_DAY = 26 * 4;

export class UsageQueries {
  readonly #db: Db;

  constructor(db: Db) {
    this.#db = db;
  }

  /** The highest cost first, and unknown figures last. */
  sumBy(column: 'agent' | 'person' | 'task', scope: UsageScope, limit: number): Promise<UsageSum<string>[]> {
    const order = sql`sum(micro_usd) desc nulls last, sum(tokens) desc nulls last, count(*) desc, group_key`;
    return this.#sum(
      column === 'person' ? sql<string>`coalesce(by_token, person)` : sql.ref(column),
      scope,
      order,
      limit,
    );
  }

  /** By the start of each quarter of an hour, newest first. There are enough to fill the newest `days` that have turns. */
  sumByPeriod(scope: UsageScope, days: number): Promise<UsageSum<number>[]> {
    const start = sql<number>`counted_at - counted_at % ${sql.lit(PERIOD_MS)}`;
    return this.#sum(start, scope, sql`group_key desc`, days * MAX_PERIODS_PER_DAY);
  }

  async #sum<Key>(
    key: RawBuilder<Key>,
    { viewer, since }: UsageScope,
    order: RawBuilder<unknown>,
    limit: number,
  ): Promise<UsageSum<Key>[]> {
    const recent = sql`select ${key} as group_key, tokens, micro_usd from turn_usage
      where counted_at >= ${Math.floor(since)}`;
    // Each half reads one range of one index. PostgreSQL's sums are decimals, which its driver returns as text.
    const query = sql<Omit<UsageSum<Key>, 'costUsd'> & { microUsd: number | null }>`
      select group_key as key, count(*) as turns,
        cast(sum(tokens) as bigint) as tokens, cast(sum(micro_usd) as bigint) as "microUsd",
        count(*) - count(tokens) as "turnsWithoutTokens", count(*) - count(micro_usd) as "turnsWithoutCost"
      from (${recent} and owner = ${viewer} union all ${recent} and person = ${viewer} and person <> owner) as visible
      group by group_key order by ${order} limit ${limit}`;
    const { rows } = await query.execute(this.#db);
    return rows.map(({ microUsd, ...sum }) => ({ ...sum, costUsd: microUsd && fromMicroUsd(microUsd) }));
  }
}
