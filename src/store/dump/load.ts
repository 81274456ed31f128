// Fills an empty database from a dump, in one transaction: the dump's own schema, its rows, then any later migrations.
import { sql } from 'kysely';
import { z } from 'zod';
import type { AuditChange } from '../../protocol/audit.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { jsonOf } from '../../protocol/event.ts';
import { randomHex } from '../../protocol/keys.ts';
import { Kind } from '../../protocol/kinds.ts';
import { insertAuditEntry } from '../audit-trail.ts';
import type { Db, Engine } from '../engine.ts';
import { searchWords, toEntry } from '../log-entry.ts';
import { applyMigrations, tablesIn } from '../migrate.ts';
import { toRecordRow, untyped } from '../record-sql.ts';
import { recordTables } from '../records.ts';
import type { EventRow } from '../schema.ts';
import { searchText } from '../search-text.ts';
import { openEngine } from '../store.ts';
import { type AccessRecords, selectAccessRecords } from './access.ts';
import { type Dump, SEARCH_TABLE } from './dump.ts';

const INDEX_BATCH_SIZE = 200;
const editSchema = jsonOf(z.object({ content: z.string() }));

async function insertRows(db: Db, { pages }: Dump): Promise<void> {
  await sql`create temporary table unindexed (rowid bigint primary key)`.execute(db);
  for await (const { table, rows } of pages) {
    await untyped(db)
      .insertInto(table === SEARCH_TABLE ? 'unindexed' : table)
      .values(rows)
      .execute();
  }
}

async function indexEvents(db: Db, engine: Engine): Promise<void> {
  for (let after = 0; ; ) {
    const { rows } = await sql<EventRow & { edit: string | null }>`
      select event.*, (select json from event as edit where edit.target = event.id and edit.kind = ${Kind.edit}
        order by edit.seq desc limit 1) as edit
      from event where seq in (select rowid from unindexed where rowid > ${after} order by rowid limit ${INDEX_BATCH_SIZE})
      order by seq`.execute(db);
    const values = rows.map((row) => {
      // A damaged event stays in the log, and so is in every later backup.
      const { event, isDamaged } = toEntry(row);
      const text = isDamaged ? '' : searchText(event, editSchema.safeParse(row.edit).data);
      return { rowid: row.seq, words: engine.searchable(searchWords(text)) };
    });
    const last = rows.at(-1);
    if (!last) return;
    await db.insertInto(SEARCH_TABLE).values(values).execute();
    after = last.seq;
  }
}

/**
 * Gives the restored log a new id, to separate it from the log that continued after the dump. Changes that need the
 * ledger are left to the relay's next start.
 */
async function startNewLog(db: Db): Promise<void> {
  const id = randomHex(8);
  const { log_id: log, seq } = await db.selectFrom('log_head').selectAll().executeTakeFirstOrThrow();
  // A host may remember any later version of the old directory, and must not mistake this directory for that one.
  await db.updateTable('log_head').set({ log_id: id, directory_version: Date.now() }).execute();
  await db.deleteFrom('link').execute();
  await db.deleteFrom('notification').execute();
  const restoration = toRecordRow(recordTables.restorations, { id, from: { log, seq }, applied: false });
  await db.insertInto('restoration').values(restoration).execute();
}

/** `restored` is added to the audit trail. `beforeCommit` can still cancel the entire load by throwing. */
export async function loadDump(
  database: string,
  dump: Dump,
  restored: AuditChange,
  beforeCommit: () => void,
): Promise<AccessRecords> {
  // A dropped connection also fails the next query, which reports it.
  const engine = await openEngine({ database, onError: () => undefined });
  try {
    return await engine.inLongTransaction(async (db) => {
      const [table] = await tablesIn(db, engine.name);
      if (table !== undefined) {
        const fix =
          'Set `database` in config.yaml, or WILCO_DATABASE, to an empty database. If this one has a later state of the workspace, name it with --compare.';
        throw new WilcoError('conflict', `The database is not empty: it has the table ${table}. ${fix}`);
      }
      await applyMigrations(db, engine.name, dump.migrations);
      await insertRows(db, dump);
      await applyMigrations(db, engine.name);
      await indexEvents(db, engine);
      await startNewLog(db);
      await insertAuditEntry(db, Date.now(), restored).execute();
      const access = await selectAccessRecords(db);
      beforeCommit();
      return access;
    });
  } finally {
    await engine.close();
  }
}
