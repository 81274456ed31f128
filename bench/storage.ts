// Measures how much the database grows for a short mention and its answer, and in which tables.
import assert from 'node:assert/strict';
import Database from 'better-sqlite3';
import pg from 'pg';
import { isPostgres } from '../src/store/store.ts';
import { type InstantAgents, startInstantAgents } from './support/instant-agents.ts';
import type { Benchmark, Metric } from './support/measure.ts';
import { type Layout, speedTarget, startWilco } from './support/relays.ts';
import { withScope } from './support/scope.ts';

const AGENTS = 10;
/** The first ones fill the pages that empty tables begin with, and the records that stop growing. */
const [WARM_UP_MENTIONS, MENTIONS] = [500, 1000];
const MAX_BYTES = 8000;

/** The bytes of each table, with its indexes. */
type Sizes = Map<string, number>;
type SizeRow = { name: string; bytes: number };

const toSizes = (rows: SizeRow[]): Sizes => new Map(rows.map(({ name, bytes }) => [name, bytes]));

function sqliteSizes(path: string): Sizes {
  const database = new Database(path, { readonly: true });
  const pages = `select tbl_name as name, sum(pgsize) as bytes from dbstat join sqlite_schema using (name) group by 1
    union select 'free pages', freelist_count * page_size from pragma_freelist_count, pragma_page_size`;
  const rows = database.prepare<[], SizeRow>(pages).all();
  database.close();
  return toSizes(rows);
}

async function postgresSizes(url: string): Promise<Sizes> {
  const client = new pg.Client(url);
  await client.connect();
  // As autovacuum would have, in the time that so many mentions really take.
  await client.query('vacuum');
  const { rows } = await client.query<SizeRow>(
    'select relname as name, pg_total_relation_size(relid)::float8 as bytes from pg_stat_user_tables',
  );
  await client.end();
  return toSizes(rows);
}

async function askAll({ agents, mention, ask }: InstantAgents, mentions: number): Promise<void> {
  await Promise.all(
    agents.map(async (agent) => {
      for (let asked = 0; asked < mentions / agents.length; asked++) await ask(mention(agent));
    }),
  );
}

const measureLayout = (layout: Layout): Promise<Metric[]> =>
  withScope(async (scope) => {
    const { ada, host, url } = await startWilco(layout, scope);
    await host.start();
    const agents = await startInstantAgents(ada, { size: AGENTS, url }, scope);
    const database = ada.env.WILCO_DATABASE ?? ada.home.path('wilco.db');
    const sizesAfter = async (mentions: number): Promise<Sizes> => {
      await askAll(agents, mentions);
      assert.equal((await ada.client.call('sent', { limit: 1 })).pending, 0, 'An answer left its delivery open.');
      return isPostgres(database) ? postgresSizes(database) : sqliteSizes(database);
    };
    const [before, after] = [await sizesAfter(WARM_UP_MENTIONS), await sizesAfter(MENTIONS)];
    const growth = [...after].map(([name, bytes]) => ({ name, bytes: (bytes - (before.get(name) ?? 0)) / MENTIONS }));
    const total = growth.reduce((sum, { bytes }) => sum + bytes, 0);
    return [
      {
        label: `${layout}, a mention and its answer`,
        value: `${total.toFixed(0)} bytes`,
        target: speedTarget(layout, `at most ${MAX_BYTES}`, total <= MAX_BYTES),
      },
      ...growth
        .filter(({ bytes }) => bytes >= 50)
        .sort((a, b) => b.bytes - a.bytes)
        .map(({ name, bytes }) => ({ label: `  ${name}`, value: bytes.toFixed(0) })),
    ];
  });

export const measure: Benchmark = async () => [
  ...(await measureLayout('SQLite')),
  ...(await measureLayout('PostgreSQL')),
];
