// Reads damaged rows as they are stored, and the record of those that have been dealt with.
import type { Db } from '../engine.ts';
import { bodyText } from '../packing.ts';
import { untyped } from '../record-sql.ts';
import { type RecordTable, recordTables } from '../records.ts';
import type { RecordRow } from '../schema.ts';
import type { DamagedRecord } from './damaged-record.ts';
import { parseJson } from './parse-json.ts';
import { type Damage, findProblem, type RecordReader } from './record-reader.ts';

export class DamageQueries {
  readonly #db: Db;
  readonly #records: RecordReader;

  constructor(db: Db, records: RecordReader) {
    this.#db = db;
    this.#records = records;
  }

  /** What this node has found since the last call. A row that stays damaged is found again when it is next read. */
  takeFound(): Damage[] {
    const found = [...this.#records.damaged.values()];
    this.#records.damaged.clear();
    return found;
  }

  /** With all its columns. Undefined if it has been repaired or removed since it was found. */
  async row(table: RecordTable<unknown>['name'], key: string): Promise<RecordRow | undefined> {
    const query = untyped(this.#db).selectFrom(table).selectAll().where('id', '=', key);
    const row = (await query.executeTakeFirst()) as RecordRow | undefined;
    return row && findProblem(table, key, parseJson(bodyText(table, row))) ? row : undefined;
  }

  /** Newest first. */
  async recordedSince(time: number, limit: number): Promise<DamagedRecord[]> {
    const query = this.#db.selectFrom('damaged_record').select(['id', 'body']).where('found_at', '>=', time);
    const rows = await query.orderBy('found_at', 'desc').limit(limit).execute();
    return this.#records.records(recordTables.damagedRecords, rows);
  }

  async countSince(time: number): Promise<number> {
    const query = this.#db.selectFrom('damaged_record').where('found_at', '>=', time);
    return (await query.select((row) => row.fn.countAll<number>().as('count')).executeTakeFirstOrThrow()).count;
  }
}
