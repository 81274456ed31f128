import { stripVTControlCharacters } from 'node:util';
import type { Clock } from '../../protocol/explain.ts';
import { paint } from '../output.ts';

const WIDE = /[\p{Emoji_Presentation}\p{sc=Han}\p{sc=Hangul}\u3000-\u30ff\uff01-\uff60]|\ufe0f/u;

/** One letter can have any number of marks. This bounds an excerpt's size, and the work on a long text. */
const MAX_LETTER_LENGTH = 8;

let segmenter: Intl.Segmenter | undefined;

/** What a reader takes for one letter. A segmenter is slow to load, so ASCII does without. */
function lettersOf(text: string): string[] {
  if (/^[ -~]*$/.test(text)) return [...text];
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

const columnsOf = (letter: string): number => (WIDE.test(letter) ? 2 : 1);

/** In a terminal's columns. */
const width = (text: string): number =>
  lettersOf(stripVTControlCharacters(text)).reduce((sum, letter) => sum + columnsOf(letter), 0);

/** Aligns rows in columns. */
export function table(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, width(cell));
  }
  const pad = (cell: string, column: number): string => cell + ' '.repeat((widths[column] ?? 0) - width(cell));
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}

/** The first row of a table. */
export const headings = (...all: string[]): string[] => all.map((heading) => paint('dim', heading));

export const indent = (text: string | string[]): string[] =>
  [text].flat().flatMap((part) => part.split('\n').map((line) => line && `  ${line}`));

/** The start of a text, on one line of at most `columns`. */
export function excerpt(text: string, columns = 100): string {
  const line = text.trim().replace(/\s+/g, ' ');
  const start = line.slice(0, columns * MAX_LETTER_LENGTH);
  if (start === line && width(line) <= columns) return line;
  let used = 0;
  const fitting = lettersOf(start).filter((letter) => {
    used += columnsOf(letter);
    return used < columns;
  });
  return `${fitting.join('')}…`;
}

export const pluralize = (count: number, singular: string, plural = `${singular}s`): string =>
  `${count} ${count === 1 ? singular : plural}`;

/** Local time, with the day unless it is today. */
export const localClock = (now: number): Clock => ({
  now,
  format(at) {
    const date = new Date(at);
    const time = date.toTimeString().slice(0, 8);
    const day = date.toDateString();
    return day === new Date(now).toDateString() ? time : `${time} on ${day.slice(4, 10)}`;
  },
});
