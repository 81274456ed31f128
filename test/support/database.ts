// A direct connection to a relay's database, for tests that change what is stored.
import { sql } from 'kysely';
import { bodyText, toBody } from '../../src/store/packing.ts';
import { isPostgres, openEngine } from '../../src/store/store.ts';

const QUOTED_ID = /'([0-9a-f]{64}|[0-9a-f-]{36})'/;

/** A quoted id becomes a parameter, since that is how SQLite gets it as bytes. */
export const withIds = (statement: string) =>
  sql.join(
    statement.split(QUOTED_ID).map((part, at) => (at % 2 ? part : sql.raw(part))),
    sql``,
  );

async function withDatabase(database: string, use) {
  const engine = await openEngine({ database, onError: console.error });
  try {
    return await use(engine.writer);
  } finally {
    await engine.close();
  }
}

export const runSql = (database: string, statement: string): Promise<Record<string, never>[]> =>
  withDatabase(database, async (db) => (await withIds(statement).execute(db)).rows);

/** Replaces the JSON of a table's rows with what `change` returns. A text is stored as it is. */
export async function changeRows(database: string, table: string, where: string, change: (record) => unknown) {
  const [column, key] = [table === 'event' ? 'json' : 'body', isPostgres(database) ? 'ctid' : 'rowid'];
  const rows = await runSql(database, `select ${key} as row_key, * from ${table} where ${where}`);
  if (rows.length === 0) throw new Error(`no ${table} has ${where}`);
  await withDatabase(database, async (db) => {
    for (const { row_key, id, [column]: stored } of rows) {
      const changed = change(JSON.parse(bodyText(table, { id, body: stored })));
      const text = typeof changed === 'string' ? changed : JSON.stringify(changed);
      // Format 0001 packs nothing.
      const body = typeof stored === 'string' ? text : toBody(table, id, text);
      await sql`update ${sql.table(table)} set ${sql.ref(column)} = ${body} where ${sql.ref(key)} = ${row_key}`.execute(
        db,
      );
    }
  });
}
