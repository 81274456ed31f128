// What a workflow's work costs, and how much of it an author may use. Writing is counted in bytes, and reading in
// characters.
import { limits } from '../limits.ts';
import type { Values } from './values.ts';

/** Reading this many characters takes about as long as writing a byte. */
const CHARACTERS_PER_BYTE = 16;
/** Parsing a character of a condition takes about as long as reading this many. */
const PARSING_WEIGHT = 16;

/** An event, with its tags, its indexes and the delivery that it may record. */
export const EVENT_BYTES = 4096;

/** Less reading than this is not charged, because recording the charge would cost more. */
export const FREE_CHARACTERS = 20_000;

export const bytesForReading = (characters: number): number =>
  characters < FREE_CHARACTERS ? 0 : Math.ceil(characters / CHARACTERS_PER_BYTE);

/** The most characters that a condition may read, found without parsing it. A call or a `<` may read a whole value. */
export function charactersReadBy(condition: string | undefined, values: Values): number {
  if (condition === undefined) return 0;
  const longest = Object.values(values).reduce((most, { length }) => Math.max(most, length), 0);
  return PARSING_WEIGHT * condition.length + longest * (condition.match(/[(<>]/g)?.length ?? 0);
}

/** An agent gets half, so that it cannot use up its owner's allowance by itself. */
export const hourlyAllowance = (isAgent: boolean): number => limits.workflowBytesPerHour / (isAgent ? 2 : 1);
