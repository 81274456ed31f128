// Cuts a line wherever its colour changes, a changed word begins or ends, or a hidden character stands.
import { diffArrays } from 'diff';
import { findHidden } from './characters.ts';
import type { Line } from './parse.ts';

export interface Range {
  start: number;
  end: number;
}

export interface Token extends Range {
  className: string;
}

export interface Segment {
  start: number;
  text: string;
  className: string | undefined;
  isChanged: boolean;
  isHidden: boolean;
}

/** A longer line is cut until the user asks for more, and gets neither colours nor marked words. */
export const LONG_LINE = 1000;

const MAX_CHANGED_WORDS = 60;
/** In lines that share less, nearly everything would be marked. */
const MIN_SHARED = 0.4;

const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{N}_]+|[ \t]+|./gsu) ?? [];

/** Where a line differs from its partner. */
export function findChangedWords({ type, text, partner }: Line): Range[] {
  if (!partner || Math.max(text.length, partner.text.length) > LONG_LINE) return [];
  const [before, after] = type === 'added' ? [partner.text, text] : [text, partner.text];
  const changes = diffArrays(wordsOf(before), wordsOf(after), { maxEditLength: MAX_CHANGED_WORDS }) ?? [];
  const ranges: Range[] = [];
  let [start, shared] = [0, 0];
  for (const { value, added, removed } of changes) {
    if (type === 'added' ? removed : added) continue;
    const end = start + value.join('').length;
    const last = ranges.at(-1);
    if (!added && !removed) shared += value.join('').trim().length;
    else if (last && text.slice(last.end, start).trim() === '') last.end = end;
    else ranges.push({ start, end });
    start = end;
  }
  return shared >= MIN_SHARED * Math.min(before.trim().length, after.trim().length) ? ranges : [];
}

/** Returns a function that finds the range around a place. The ranges, and the places asked for, must be in order. */
function walk<Found extends Range>(ranges: Found[]): (at: number) => Found | undefined {
  let index = 0;
  return (at) => {
    while ((ranges[index]?.end ?? Number.POSITIVE_INFINITY) <= at) index++;
    return (ranges[index]?.start ?? 0) <= at ? ranges[index] : undefined;
  };
}

export function segmentsOf(text: string, tokens: Token[], changed: Range[]): Segment[] {
  const hidden = findHidden(text);
  const edges = new Set([0, ...[...tokens, ...changed, ...hidden].flatMap(({ start, end }) => [start, end])]);
  const splitsCharacter = (at: number): boolean => (text.codePointAt(at - 1) ?? 0) > 0xffff;
  const starts = [...edges].filter((at) => at < text.length && !splitsCharacter(at)).sort((a, b) => a - b);
  const [tokenAt, changeAt, hiddenAt] = [walk(tokens), walk(changed), walk(hidden)];
  return starts.map((start, index) => ({
    start,
    text: text.slice(start, starts[index + 1]),
    className: tokenAt(start)?.className,
    isChanged: changeAt(start) !== undefined,
    isHidden: hiddenAt(start) !== undefined,
  }));
}
