import { sql } from 'kysely';
import { tablesIn } from '../../src/store/migrate.ts';
import { openEngine } from '../../src/store/store.ts';

/** Only PostgreSQL has these. They are about its running nodes, and so are in no backup. */
const OF_NODES = ['cluster_break', 'cluster_change', 'cluster_node', 'cluster_signature'];

/** Every row of every other table that the database itself lists, in a form that is the same on both engines. */
export async function tablesOf(database: string) {
  const engine = await openEngine({ database, onError: console.error });
  const shown = (row: object) =>
    JSON.stringify(Object.values(row).map((it) => (it instanceof Uint8Array ? Buffer.from(it).toString('hex') : it)));
  const tables: Record<string, string[]> = {};
  for (const table of await tablesIn(engine.reader, engine.name)) {
    if (OF_NODES.includes(table)) continue;
    const columns = { event_search: 'rowid', migration: 'name' }[table] ?? '*';
    const { rows } = await sql.raw<object>(`select ${columns} from "${table}"`).execute(engine.reader);
    tables[table] = rows.map(shown).sort();
  }
  await engine.close();
  return tables;
}

export const emptyIn = (tables: Record<string, string[]>) => Object.keys(tables).filter((it) => !tables[it].length);
