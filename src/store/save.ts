// The statements that save a batch's changes. Their number stays small, however many writes the batch has.
import type { Directory } from '../protocol/directory.ts';
import { Kind } from '../protocol/kinds.ts';
import { insertAuditEntry } from './audit-trail.ts';
import type { Engine } from './engine.ts';
import type { Chunk } from './file-records.ts';
import { type LogEntry, searchWords, tagTerms, toRow } from './log-entry.ts';
import { chunks, upsertStatements } from './record-sql.ts';
import { channels, identities } from './records.ts';
import { deleteEvents } from './retention/delete-events.ts';
import { type BulkSql, compileStatement, type Statement } from './statements.ts';
import type { UnitOfWork } from './unit-of-work.ts';

export function* insertEvents(bulk: BulkSql, added: LogEntry[]): Generator<Statement> {
  if (added.length > 0) yield bulk.insert('event', added.map(toRow));
  const tags = added.flatMap(({ event, seq, erased }) =>
    erased ? [] : tagTerms(event).map((term) => ({ term, seq })),
  );
  if (tags.length > 0) yield bulk.insert('event_tag', tags);
}

function* eraseEvent({ writer }: Engine, { event, seq }: LogEntry): Generator<Statement> {
  yield compileStatement(
    writer
      .updateTable('event')
      .set({ json: null, packed: null, address: null })
      .where((row) => row.or([row('seq', '=', seq), row.and({ target: event.id, kind: Kind.edit })])),
  );
  for (const terms of chunks(tagTerms(event)))
    yield compileStatement(writer.deleteFrom('event_tag').where('term', 'in', terms).where('seq', '=', seq));
}

function* updateSearchIndex(
  bulk: BulkSql,
  data: UnitOfWork,
  erased: LogEntry[],
  firstNew: number,
): Generator<Statement> {
  const texts = new Map(data.texts.map(({ seq, text }) => [seq, text]));
  const stale = [...texts.keys(), ...erased.map(({ seq }) => seq)].filter((seq) => seq < firstNew);
  for (const { seq } of erased) texts.delete(seq);
  if (stale.length > 0) yield bulk.where('delete from event_search', 'rowid', stale);
  if (texts.size > 0) yield bulk.index([...texts].map(([seq, text]) => ({ seq, words: searchWords(text).join(' ') })));
}

const saveChunk = ({ writer }: Engine, { file, place, bytes }: Chunk): Statement =>
  compileStatement(
    bytes
      ? writer.insertInto('file_chunk').values({ file, place, bytes })
      : writer.deleteFrom('file_chunk').where('file', '=', file).where('place', '=', place),
  );

/** The entries that the batch added, in order. */
export function addedEntries(data: UnitOfWork): LogEntry[] {
  return [...data.events.changed].flatMap(([id, stored]) => (stored ? [] : (data.events.get(id) ?? [])));
}

/** The entries that the batch took out of the log altogether. */
const removedEntries = (data: UnitOfWork): LogEntry[] =>
  [...data.events.changed].flatMap(([id, stored]) => (stored && !data.events.get(id) ? stored : []));

export function* saveStatements(
  engine: Engine,
  data: UnitOfWork,
  before: { head: number; directory: Directory },
): Generator<Statement> {
  const { bulk } = engine;
  const erased = [...data.events.changed.keys()]
    .flatMap((id) => data.events.get(id) ?? [])
    .filter((entry) => entry.erased);
  yield* insertEvents(bulk, addedEntries(data));
  for (const entry of erased) yield* eraseEvent(engine, entry);
  yield* updateSearchIndex(bulk, data, erased, before.head + 1);
  yield* deleteEvents(engine, removedEntries(data));
  for (const chunk of data.chunks) yield saveChunk(engine, chunk);
  for (const change of data.audited) yield compileStatement(insertAuditEntry(engine.writer, data.now, change));
  const changed = data.directory.changesSince(before.directory);
  yield* upsertStatements(bulk, identities, changed.identities);
  yield* upsertStatements(bulk, channels, changed.channels);
  for (const { table, rows } of data.records) {
    if (rows.changed.size === 0) continue;
    const keys = [...rows.changed.keys()];
    const [saved, removed] = [keys.flatMap((key) => rows.get(key) ?? []), keys.filter((key) => !rows.get(key))];
    yield* upsertStatements(bulk, table, saved);
    if (removed.length > 0) yield bulk.where(`delete from ${table.name}`, 'id', removed);
  }
}
