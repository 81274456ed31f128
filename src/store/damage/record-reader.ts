// Turns stored rows into records. A damaged row is left out and noted, so that it fails nothing that reads beside it.
import type { z } from 'zod';
import { type LogEntry, toEntry } from '../log-entry.ts';
import { bodyText } from '../packing.ts';
import type { RecordTable } from '../records.ts';
import type { EventRow, RecordRow } from '../schema.ts';
import { parseJson } from './parse-json.ts';
import { recordShapes } from './shapes.ts';

/** These tables are not cached, and a damaged row stays in them. */
const UNCACHED_TABLES = ['event', 'step', 'step_turn', 'audit_entry'] as const;
type UncachedTable = (typeof UNCACHED_TABLES)[number];

export const isUncached = (table: Damage['table']): table is UncachedTable =>
  UNCACHED_TABLES.some((name) => name === table);

export interface Damage {
  table: RecordTable<unknown>['name'] | UncachedTable;
  /** The row's id. */
  key: string;
  /** Completes "The record is damaged: …". It names a field, and never quotes a value. */
  problem: string;
}

export function findShapeProblem(shape: z.ZodType | undefined, record: unknown): string | null {
  if (typeof record !== 'object' || record === null) return 'it is not a JSON object';
  const field = shape?.safeParse(record).error?.issues[0]?.path.join('.');
  return field === undefined ? null : `its field ${field} is missing or invalid`;
}

export function findProblem(table: RecordTable<unknown>['name'], id: string, record: unknown): string | null {
  const hasOtherId = typeof record === 'object' && record !== null && !('id' in record && record.id === id);
  return hasOtherId ? 'its field id is missing or invalid' : findShapeProblem(recordShapes[table], record);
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

  /** Undefined if the row is damaged. */
  uncached<Row>(table: UncachedTable, { id, body }: RecordRow, shape: z.ZodType): Row | undefined {
    const record = parseJson(bodyText(table, { id, body }));
    const problem = findShapeProblem(shape, record);
    if (problem === null) return record as Row;
    this.#note({ table, key: id, problem });
    return undefined;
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
