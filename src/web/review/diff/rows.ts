// Lays a file's lines out in rows, for the unified or the split view.
import type { FileDiff, Hunk, Line } from './parse.ts';

export interface Pair {
  type: 'pair';
  old: Line | null;
  new: Line | null;
}

export type Row = Hunk | Line | Pair;

function toPair(line: Line): Pair | [] {
  if (line.type === 'context') return { type: 'pair', old: line, new: line };
  if (line.type === 'removed') return { type: 'pair', old: line, new: line.partner };
  return line.partner ? [] : { type: 'pair', old: null, new: line };
}

const cache = { unified: new WeakMap<FileDiff, Row[]>(), split: new WeakMap<FileDiff, Row[]>() };

export function rowsOf(diff: FileDiff, isSplit: boolean): Row[] {
  const known = isSplit ? cache.split : cache.unified;
  const rows =
    known.get(diff) ??
    diff.hunks.flatMap((hunk): Row[] => [hunk, ...(isSplit ? hunk.lines.flatMap(toPair) : hunk.lines)]);
  known.set(diff, rows);
  return rows;
}
