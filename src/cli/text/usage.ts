import { shortId } from '../../protocol/explain.ts';
import { addTotals, NO_USAGE, type UsageGroup, type UsageRow, type UsageTotals } from '../../protocol/usage.ts';
import { explainGap, formatMeasure, measures } from '../../protocol/usage-text.ts';
import { paint } from '../output.ts';
import { excerpt, headings, table } from './layout.ts';

const TITLE_LENGTH = 50;

interface ReportOptions {
  by: UsageGroup;
  since: number;
  /** False if rows may be missing, so that their sum is no total. */
  isComplete: boolean;
}

/** Pads each column on the left, so that digits line up. */
function alignRight(rows: string[][]): string[][] {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = measures.map((_, column) => widthOf(column));
  return rows.map((row) => row.map((cell, column) => cell.padStart(widths[column] ?? 0)));
}

export function usageReport(rows: UsageRow[], { by, since, isComplete }: ReportOptions): string[] {
  const start = new Date(since).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short' });
  if (rows.length === 0) return [`Your agents and your asks have had no turns since ${start}.`];

  const total = rows.reduce(addTotals, NO_USAGE);
  const labelOf = ({ name, title = '' }: UsageRow): string =>
    by === 'task' ? `${shortId(name)}  ${excerpt(title, TITLE_LENGTH)}` : name;
  const labelled = rows.map((row): [string, UsageTotals] => [labelOf(row), row]);
  if (rows.length > 1 && isComplete) labelled.push([paint('bold', 'total'), total]);
  const [names = [], ...figures] = alignRight([
    ['TURNS', 'TOKENS', 'COST'],
    ...labelled.map(([, totals]) => measures.map((measure) => formatMeasure(totals, measure))),
  ]);
  const gaps = measures.flatMap((measure) => explainGap(total, measure) ?? []);
  const notes = [`Your agents and your asks, since ${start}.`, ...gaps.map((gap) => `${gap}.`)];
  return [
    ...table([
      headings(by.toUpperCase(), ...names),
      ...labelled.map(([label], index) => [label, ...(figures[index] ?? [])]),
    ]),
    '',
    ...notes.map((line) => paint('dim', line)),
  ];
}
