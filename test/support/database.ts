// A direct connection to a relay's database, for tests that change what is stored.
import { sql } from 'kysely';
import { openEngine } from '../../src/store/store.ts';

export async function runSql(database: string, statement: string) {
  const engine = await openEngine({ database, onError: console.error });
  try {
    return (await sql.raw<Record<string, never>>(statement).execute(engine.writer)).rows;
  } finally {
    await engine.close();
  }
}

/** Replaces the JSON of a table's rows with what `change` returns. A text is stored as it is. */
export async function changeRows(database: string, table: string, where: string, change: (record) => unknown) {
  const column = table === 'event' ? 'json' : 'body';
  const rows = await runSql(database, `select id, ${column} as json from ${table} where ${where}`);
  if (rows.length === 0) throw new Error(`no ${table} has ${where}`);
  for (const { id, json } of rows) {
    const changed = change(JSON.parse(json));
    const text = (typeof changed === 'string' ? changed : JSON.stringify(changed)).replaceAll("'", "''");
    await runSql(database, `update ${table} set ${column} = '${text}' where id = '${id}'`);
  }
}
