import { stripVTControlCharacters } from 'node:util';
import type { Clock } from '../../protocol/explain.ts';
import { paint } from '../output.ts';

const width = (text: string): number => stripVTControlCharacters(text).length;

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

/** The start of a text, on one line. */
export function excerpt(text: string, length = 100): string {
  const letters = [...text.trim().replace(/\s+/g, ' ')];
  return letters.length > length ? `${letters.slice(0, length - 1).join('')}…` : letters.join('');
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
