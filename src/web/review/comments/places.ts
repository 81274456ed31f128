// Finds the lines that a comment is about, in the diff that it was written on or in another of its task.
import type { PatchRef } from '../../../client/tasks.ts';
import { cut, escapeHidden } from '../diff/characters.ts';
import type { FileDiff, Line, Side } from '../diff/parse.ts';
import type { Comment } from './comment.ts';

export interface Place {
  comment: Comment;
  /** Empty if this diff does not have the lines as they were. */
  lines: Line[];
}

const MAX_QUOTED_LENGTH = 300;

export const quoteOf = ({ text }: Line): string =>
  text.length > MAX_QUOTED_LENGTH
    ? `${escapeHidden(cut(text, MAX_QUOTED_LENGTH))} [the rest of the line is left out]`
    : escapeHidden(text);

export const linesOnSide = ({ hunks }: FileDiff, side: Side): Line[][] =>
  hunks.map(({ lines }) => lines.filter((line) => line[side] !== null));

function findLines({ side, line, quote }: Comment, diff: FileDiff, isSameDiff: boolean): Line[] {
  const matches = linesOnSide(diff, side).flatMap((lines) =>
    lines.flatMap((first, index) => {
      if (isSameDiff && first[side] !== line) return [];
      const isMatch = quote.every((text, offset) => {
        const candidate = lines[index + offset];
        return candidate !== undefined && quoteOf(candidate) === text;
      });
      return isMatch ? [lines.slice(index, index + quote.length)] : [];
    }),
  );
  // Among several equal lines, any but the one with the same number would be a guess.
  return (matches.length === 1 ? matches[0] : matches.find(([first]) => first?.[side] === line)) ?? [];
}

/** Typing in a comment keeps its quote, so a long file is not searched again for each key. */
const cache = new WeakMap<FileDiff, WeakMap<string[], Line[]>>();

export function placeComments(comments: Comment[], diff: FileDiff, { revision, scope }: PatchRef): Place[] {
  const known = cache.get(diff) ?? new WeakMap<string[], Line[]>();
  cache.set(diff, known);
  return comments.map((comment) => {
    const isSameDiff = comment.revision.commit === revision && comment.scope === scope;
    const lines = known.get(comment.quote) ?? findLines(comment, diff, isSameDiff);
    known.set(comment.quote, lines);
    return { comment, lines };
  });
}
