import { closest } from 'fastest-levenshtein';

/** Longer input is no typo, and comparing it would cost time in proportion. */
const COMPARED = 64;

/** A sentence that names the valid choice nearest to a mistyped one, with a leading space; empty if there is none. */
export function didYouMean(typed: string, choices: Iterable<string>, prefix = ''): string {
  const all = [...choices];
  if (all.length === 0) return '';
  const folded = all.map((choice) => choice.toLowerCase());
  return ` Did you mean ${prefix}${all[folded.indexOf(closest(typed.slice(0, COMPARED).toLowerCase(), folded))]}?`;
}
