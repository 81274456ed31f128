// Cuts a list to a number of bytes. Sizes are read before contents, so that what does not fit is never loaded.
import { type RawBuilder, sql } from 'kysely';

/** What an event's columns add to its `json` on the wire. */
const COLUMN_BYTES = 190;

/** An event's size on the wire. Null if it is erased or packed. */
export const eventBytes = (table = 'event'): RawBuilder<number> =>
  sql`(octet_length(${sql.ref(`${table}.json`)}) + ${sql.lit(COLUMN_BYTES)})`;

export interface Sized {
  bytes: number;
}

export const totalBytes = (items: Sized[]): number => items.reduce((sum, { bytes }) => sum + bytes, 0);

/** The first items that fit. The very first is always taken, so that a reader who pages gets past a large one. */
export function takeWithin<Item extends Sized>(items: Item[], maxBytes: number): Item[] {
  let total = 0;
  return items.filter(({ bytes }, index) => {
    total += bytes;
    return index === 0 || total <= maxBytes;
  });
}
