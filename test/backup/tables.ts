import { sql } from 'kysely';
import { tablesIn } from '../../src/store/migrate.ts';
import { openEngine } from '../../src/store/store.ts';

/** Only PostgreSQL has these. They describe running nodes, so backups leave them out. */
const CLUSTER_TABLES = ['cluster_break', 'cluster_change', 'cluster_node', 'cluster_signature'];

/** Every row of every other table that the database itself lists, in a form that is the same on both engines. */
export async function tablesOf(database: string) {
  const engine = await openEngine({ database, onError: console.error });
  const serialize = (row: object) =>
    JSON.stringify(Object.values(row).map((it) => (it instanceof Uint8Array ? Buffer.from(it).toString('hex') : it)));
  const tables: Record<string, string[]> = {};
  for (const table of await tablesIn(engine.reader, engine.name)) {
    if (CLUSTER_TABLES.includes(table)) continue;
    const columns = { event_search: 'rowid', migration: 'name' }[table] ?? '*';
    const { rows } = await sql.raw<object>(`select ${columns} from "${table}"`).execute(engine.reader);
    tables[table] = rows.map(serialize).sort();
  }
  await engine.close();
  return tables;
}

export const findEmptyTables = (tables: Record<string, string[]>) =>
  Object.keys(tables).filter((it) => !tables[it].length);
