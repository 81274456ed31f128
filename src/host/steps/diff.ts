// Turns a step's edits into the diff that people see. It runs on the host's only thread, so it is bounded in time too.
import { structuredPatch } from 'diff';
import { type Step, stepLimits } from '../../protocol/steps.ts';
import type { StepUpdate } from '../runtimes/runtime.ts';
import { toTitle, toVerbatim } from './step-text.ts';

type Edit = NonNullable<StepUpdate['edits']>[number];

const MAX_FILE_LENGTH = 2_000_000;
/** For all the edits of a step. */
const TIME_LIMIT_MS = 100;
const CONTEXT_LINES = 3;

const NOT_COMPARED = ['[This change is too large to compare.]'];

const linesOf = (text: string, sign: string): string[] =>
  text === ''
    ? []
    : text
        .replace(/\n$/, '')
        .split('\n')
        .map((line) => sign + line);

/** The lines of each hunk. */
function compare({ oldText, newText }: Edit, deadline: number): string[][] {
  const timeout = deadline - performance.now();
  if (timeout <= 0 || Math.max(oldText?.length ?? 0, newText.length) > MAX_FILE_LENGTH) return [NOT_COMPARED];
  if (!oldText || !newText) return [[...linesOf(oldText ?? '', '-'), ...linesOf(newText, '+')]];
  const patch = structuredPatch('', '', oldText, newText, '', '', { context: CONTEXT_LINES, timeout });
  // Some runtimes send only a piece of the file, so neither line numbers nor a missing last newline can be trusted.
  return patch?.hunks.map(({ lines }) => lines.filter((line) => !line.startsWith('\\'))) ?? [NOT_COMPARED];
}

export function diffOf(edits: Edit[]): Step['diff'] {
  const deadline = performance.now() + TIME_LIMIT_MS;
  const lines = edits.flatMap((edit) =>
    compare(edit, deadline).flatMap((hunk) => [`@@ ${toTitle(edit.path)}`, ...hunk]),
  );
  if (lines.length === 0) return null;
  const countOf = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return { text: toVerbatim(lines.join('\n'), stepLimits.diff), added: countOf('+'), removed: countOf('-') };
}
