// What a file's lines alone would not tell.
import type { ChangedFile } from '../../../protocol/diffs.ts';
import { escapePath } from './characters.ts';
import { changedLines } from './layout.ts';
import type { FileDiff } from './parse.ts';

export interface Note {
  text: string;
  isWarning?: boolean;
}

const KINDS: Record<string, string> = {
  '100644': 'regular file',
  '100755': 'executable file',
  '120000': 'symbolic link',
  '160000': 'submodule',
};

function describeMode({ oldMode, mode }: ChangedFile): string | false {
  const named = (it: string): string => `${KINDS[it] ?? 'file'} (${it})`;
  if (oldMode && mode && oldMode !== mode) return `Changed from ${named(oldMode)} to ${named(mode)}`;
  const only = mode ?? oldMode;
  if (only === '120000') return 'Symbolic link: the line is its target';
  if (only === '160000') return 'Submodule: only its commit is shown, not its files';
  return only === '100755' && !(oldMode && mode) && 'Executable';
}

export function notesFor(file: ChangedFile, diff: FileDiff | undefined): Note[] {
  const { path, oldPath, status, isBinary, patch } = file;
  const hasLines = changedLines(file) > 0;
  const facts = [
    oldPath !== null && `Renamed from ${escapePath(oldPath)}${hasLines || isBinary ? '' : ', with the same content'}`,
    describeMode(file),
    isBinary && 'Binary file: its content is not shown',
    !hasLines && !isBinary && (status === 'added' || status === 'deleted') && 'Empty file',
    diff?.isCrlf && 'CRLF line endings',
  ];
  const warnings = [
    path.includes('\ufffd') && 'Its name may have bytes that are not UTF-8, shown as \ufffd',
    hasLines && !patch && 'Its changes were too large to store. Read them with git, on its host',
    diff?.hasInvalidBytes && 'Not valid UTF-8: the invalid bytes are shown in hexadecimal',
    diff?.hasBidiControls && 'Has bidirectional control characters, which can disguise what the code does',
    diff?.linesLeftOut && `The last ${diff.linesLeftOut.toLocaleString()} lines are not shown. Run wilco diff for them`,
  ];
  return [
    ...facts.flatMap((text) => (text ? { text } : [])),
    ...warnings.flatMap((text) => (text ? { text, isWarning: true } : [])),
  ];
}
