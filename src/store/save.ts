// Writes a batch's changes, in a few statements however many writes it holds.
import type { Directory } from '../protocol/directory.ts';
import { Kind } from '../protocol/kinds.ts';
import type { Db, Engine } from './engine.ts';
import { type Entry, searchWords, tagTerms, toRow } from './entry.ts';
import type { Facts } from './facts.ts';
import { chunks, removeRecords, saveRecords } from './record-sql.ts';
import { channels, identities } from './records.ts';

async function saveEvents(db: Db, added: Entry[], erased: Entry[]): Promise<void> {
  for (const chunk of chunks(added)) await db.insertInto('event').values(chunk.map(toRow)).execute();
  const tags = added.flatMap(({ event, seq, erased }) =>
    erased ? [] : tagTerms(event).map((term) => ({ term, seq })),
  );
  for (const chunk of chunks(tags)) await db.insertInto('event_tag').values(chunk).execute();

  for (const { event, seq } of erased) {
    await db
      .updateTable('event')
      .set({ json: null, address: null })
      .where((row) => row.or([row('seq', '=', seq), row.and({ target: event.id, kind: Kind.edit })]))
      .execute();
    for (const terms of chunks(tagTerms(event))) {
      await db.deleteFrom('event_tag').where('term', 'in', terms).where('seq', '=', seq).execute();
    }
  }
}

async function saveTexts(db: Db, engine: Engine, facts: Facts, erased: Entry[], firstNew: number): Promise<void> {
  const texts = new Map(facts.texts.map(({ seq, text }) => [seq, text]));
  const stale = [...texts.keys(), ...erased.map(({ seq }) => seq)].filter((seq) => seq < firstNew);
  for (const { seq } of erased) texts.delete(seq);
  for (const chunk of chunks(stale)) await db.deleteFrom('event_search').where('rowid', 'in', chunk).execute();
  for (const chunk of chunks([...texts])) {
    const values = chunk.map(([rowid, text]) => ({ rowid, words: engine.searchable(searchWords(text)) }));
    await db.insertInto('event_search').values(values).execute();
  }
}

async function saveChunks(db: Db, facts: Facts): Promise<void> {
  for (const { file, place, bytes } of facts.chunks) {
    if (bytes) await db.insertInto('file_chunk').values({ file, place, bytes }).execute();
    else await db.deleteFrom('file_chunk').where('file', '=', file).where('place', '=', place).execute();
  }
}

const changedIn = <Row>(before: ReadonlyMap<string, Row>, after: ReadonlyMap<string, Row>): Row[] =>
  before === after ? [] : [...after].flatMap(([key, row]) => (before.get(key) === row ? [] : [row]));

/** Gives the entries that the batch added, in order. */
export function addedBy(facts: Facts): Entry[] {
  return [...facts.events.changed].flatMap(([id, stored]) => (stored ? [] : (facts.events.get(id) ?? [])));
}

export async function save(
  db: Db,
  engine: Engine,
  facts: Facts,
  before: { head: number; directory: Directory },
): Promise<void> {
  const erased = [...facts.events.changed.keys()]
    .flatMap((id) => facts.events.get(id) ?? [])
    .filter((entry) => entry.erased);
  await saveEvents(db, addedBy(facts), erased);
  await saveTexts(db, engine, facts, erased, before.head + 1);
  await saveChunks(db, facts);
  await saveRecords(db, identities, changedIn(before.directory.identities, facts.directory.identities));
  await saveRecords(db, channels, changedIn(before.directory.channels, facts.directory.channels));
  for (const { table, rows } of facts.records) {
    const keys = [...rows.changed.keys()];
    await saveRecords(
      db,
      table,
      keys.flatMap((key) => rows.get(key) ?? []),
    );
    await removeRecords(
      db,
      table.name,
      keys.filter((key) => rows.get(key) === undefined),
    );
  }
}
