// The audit trail's SQL. Entries are only inserted, so they stay out of the record cache, which updates and deletes.
import { type InsertQueryBuilder, type InsertResult, sql } from 'kysely';
import { type AuditChange, auditChangeSchema } from '../protocol/audit.ts';
import type { RecordReader } from './damage/record-reader.ts';
import type { Db } from './engine.ts';
import type { Schema } from './schema.ts';

export type StoredAuditEntry = AuditChange & { seq: number; at: number };

export interface AuditFilter {
  /** The keys of which an entry must name one. */
  keys?: string[];
  since?: number;
  beforeSeq?: number;
  limit: number;
}

/** The caller must be the only writer, because the entry takes the number after the highest. */
export function insertAuditEntry(
  db: Db,
  at: number,
  change: AuditChange,
): InsertQueryBuilder<Schema, 'audit_entry', InsertResult> {
  const subject = 'subject' in change ? change.subject : null;
  return db.insertInto('audit_entry').values({
    seq: sql<number>`(select coalesce(max(seq), 0) + 1 from audit_entry)`,
    recorded_at: Math.floor(at),
    actor: ('actor' in change && change.actor?.pubkey) || null,
    subject: subject?.pubkey ?? null,
    subject_name: subject?.name ?? null,
    owner: 'owner' in change ? change.owner.pubkey : null,
    body: JSON.stringify(change),
  });
}

export class AuditQueries {
  readonly #db: Db;
  readonly #records: RecordReader;

  constructor(db: Db, records: RecordReader) {
    this.#db = db;
    this.#records = records;
  }

  /** Newest first. */
  async list({ keys, since, beforeSeq, limit }: AuditFilter): Promise<StoredAuditEntry[]> {
    let query = this.#db.selectFrom('audit_entry').select(['seq', 'recorded_at', 'body']);
    if (keys)
      query = query.where((row) =>
        row.or([row('actor', 'in', keys), row('subject', 'in', keys), row('owner', 'in', keys)]),
      );
    if (since !== undefined) query = query.where('recorded_at', '>=', Math.ceil(since));
    if (beforeSeq !== undefined) query = query.where('seq', '<', beforeSeq);
    const rows = await query.orderBy('seq', 'desc').limit(limit).execute();
    return rows.map(({ seq, recorded_at: at, body }) => {
      const change = this.#records.uncached<AuditChange>('audit_entry', { id: `${seq}`, body }, auditChangeSchema);
      return { ...(change ?? { type: 'damaged' }), seq, at };
    });
  }

  /** The keys that the trail knows by this name. */
  async keysNamed(name: string): Promise<string[]> {
    const query = this.#db.selectFrom('audit_entry').select('subject').distinct().where('subject_name', '=', name);
    return (await query.execute()).flatMap(({ subject }) => subject ?? []);
  }
}
