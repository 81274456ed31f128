import type Database from 'better-sqlite3';
import { Kysely, SqliteDialect } from 'kysely';
import type { Db } from './engine.ts';
import { decodeIds } from './sqlite-ids.ts';

/** For a look at a database of any format from outside the relay. Format 0001 has text ids, so pass none as a parameter. */
export const kyselyOver = (database: Database.Database): Db =>
  new Kysely({
    dialect: new SqliteDialect({ database }),
    plugins: [
      {
        transformQuery: ({ node }) => node,
        transformResult: async ({ result }) => ({ ...result, rows: result.rows.map(decodeIds) }),
      },
    ],
  });
