// Conditions that several queries share.
import { type RawBuilder, sql } from 'kysely';

const ID_DIGITS = 64;

/** Whether a column's id begins with these hex digits. Both bounds are whole ids, so that SQLite compares bytes. */
export const idStartsWith = (column: string, prefix: string): RawBuilder<boolean> =>
  sql`${sql.ref(column)} between ${prefix.padEnd(ID_DIGITS, '0')} and ${prefix.padEnd(ID_DIGITS, 'f')}`;

/** A column's value, in a form for which neither planner uses the column's index. */
export const unindexed = (column: string): RawBuilder<string> => sql`coalesce(${sql.ref(column)}, null)`;
