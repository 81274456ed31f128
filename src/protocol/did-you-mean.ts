import { closest, distance } from 'fastest-levenshtein';

/** Only this many characters are compared. Longer input is not a typo, and would only take longer. */
const MAX_COMPARED_LENGTH = 64;

export function nearestChoice(typed: string, choices: Iterable<string>): string | undefined {
  const all = [...choices];
  const folded = all.map((choice) => choice.toLowerCase());
  return all[folded.indexOf(closest(typed.slice(0, MAX_COMPARED_LENGTH).toLowerCase(), folded))];
}

/** A sentence that names the valid choice nearest to a mistyped one, with a leading space; empty if there is none. */
export function didYouMean(typed: string, choices: Iterable<string>, prefix = ''): string {
  const nearest = nearestChoice(typed, choices);
  return nearest === undefined ? '' : ` Did you mean ${prefix}${nearest}?`;
}

/** Whether a word is close enough to one of the choices to be a typo, and not a different word. */
export const isTypoOf = (typed: string, choices: Iterable<string>): boolean =>
  [...choices].some(
    (choice) => distance(typed.slice(0, MAX_COMPARED_LENGTH), choice) <= Math.min(2, Math.ceil(choice.length / 4)),
  );
