import { closest, distance } from 'fastest-levenshtein';

/** Longer input is no typo, and comparing it would cost time in proportion. */
const COMPARED = 64;

/** A sentence that names the valid choice nearest to a mistyped one, with a leading space; empty if there is none. */
export function didYouMean(typed: string, choices: Iterable<string>, prefix = ''): string {
  const all = [...choices];
  if (all.length === 0) return '';
  const folded = all.map((choice) => choice.toLowerCase());
  return ` Did you mean ${prefix}${all[folded.indexOf(closest(typed.slice(0, COMPARED).toLowerCase(), folded))]}?`;
}

/** Whether a word is near enough to one of the choices to be a slip of the finger, and not just another word. */
export const isTypoOf = (typed: string, choices: Iterable<string>): boolean =>
  [...choices].some(
    (choice) => distance(typed.slice(0, COMPARED), choice) <= Math.min(2, Math.ceil(choice.length / 4)),
  );
