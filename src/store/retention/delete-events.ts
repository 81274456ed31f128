import type { Engine } from '../engine.ts';
import { type LogEntry, tagTerm, tagTerms } from '../log-entry.ts';
import type { Statement } from '../statements.ts';

/** An edit that was erased with its message has lost its tags, but is still indexed under that message. */
const termsOf = ({ event, erased, target }: LogEntry): string[] =>
  erased && target ? [tagTerm('e', target)] : tagTerms(event);

/** Unlike erasing, this leaves no row. The sequence numbers are not used again. */
export function* deleteEvents({ bulk, writer }: Engine, entries: LogEntry[]): Generator<Statement> {
  if (entries.length === 0) return;
  const { sql } = writer.deleteFrom('event_tag').where('term', '=', '').where('seq', '=', 0).compile();
  yield { sql, runs: entries.flatMap((entry) => termsOf(entry).map((term) => [term, entry.seq])) };
  const numbers = entries.map(({ seq }) => seq);
  yield bulk.where('delete from event_search', 'rowid', numbers);
  yield bulk.where('delete from event', 'seq', numbers);
}
