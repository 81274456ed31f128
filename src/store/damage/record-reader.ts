// Turns stored rows into records. A damaged row is left out and noted, so that it fails nothing that reads beside it.
import { type LogEntry, toEntry } from '../log-entry.ts';
import { bodyText } from '../packing.ts';
import type { RecordTable } from '../records.ts';
import type { EventRow, RecordRow } from '../schema.ts';
import { parseJson } from './parse-json.ts';
import { recordShapes } from './shapes.ts';

export interface Damage {
  table: RecordTable<unknown>['name'] | 'event';
  /** The row's id. */
  key: string;
  /** Completes "The record is damaged: …". It names a field, and never quotes a value. */
  problem: string;
}

export function findProblem(table: RecordTable<unknown>['name'], id: string, record: unknown): string | null {
  const shape = recordShapes[table];
  if (typeof record !== 'object' || record === null) return 'it is not a JSON object';
  const field = 'id' in record && record.id === id ? shape?.safeParse(record).error?.issues[0]?.path.join('.') : 'id';
  return field === undefined ? null : `its field ${field} is missing or invalid`;
}

export class RecordReader {
  /** What has been found and not yet repaired, by table and id. */
  readonly damaged = new Map<string, Damage>();

  records<Row>({ name: table }: Pick<RecordTable<Row, string>, 'name' | 'key'>, rows: RecordRow[]): Row[] {
    return rows.flatMap(({ id, body }) => {
      const record = parseJson(bodyText(table, { id, body }));
      const problem = findProblem(table, id, record);
      if (problem === null) return [record as Row];
      this.#note({ table, key: id, problem });
      return [];
    });
  }

  /** A damaged event reads as a deleted one. */
  entries(rows: EventRow[]): LogEntry[] {
    const entries = rows.map(toEntry);
    for (const { event, isDamaged } of entries)
      if (isDamaged) this.#note({ table: 'event', key: event.id, problem: 'it is not a valid event' });
    return entries;
  }

  #note(damage: Damage): void {
    this.damaged.set(`${damage.table}:${damage.key}`, damage);
  }
}
