// A patch and a list of changed files, for a person to read.
import { isUtf8 } from 'node:buffer';
import type { ChangedFile, DiffStat } from '../../protocol/diffs.ts';
import { fileRemarks, formatFileName, formatStat } from '../../protocol/task-lines.ts';
import { paint, type Style } from '../output.ts';
import { table } from './layout.ts';

const lineStyles: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan', '\\': 'dim' };

/** A reviewer must see every character, so these are spelled out and not removed. */
const showControlCharacters = (line: string): string =>
  line.replace(/(?!\t)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (it) =>
    it === '\r' ? '^M' : `\\u{${it.codePointAt(0)?.toString(16)}}`,
  );

/** Git writes each byte of a name that is not ASCII in octal. Bytes that are not UTF-8 stay so. */
const decodeNames = (header: string): string =>
  header.replace(/\\\\|(?:\\[23][0-7]{2})+/g, (escapes) => {
    if (escapes === '\\\\') return escapes;
    const bytes = Buffer.from(escapes.match(/\d+/g)?.map((octal) => Number.parseInt(octal, 8)) ?? []);
    return isUtf8(bytes) ? bytes.toString() : escapes;
  });

export function patchLines(patch: string): string[] {
  let part: 'header' | 'hunks' | 'binary' = 'header';
  return patch
    .split('\n')
    .slice(0, -1)
    .flatMap((line) => {
      if (line.startsWith('diff --git ')) part = 'header';
      else if (part === 'binary') return [];
      else if (line.startsWith('@@')) part = 'hunks';
      else if (line === 'GIT binary patch') {
        part = 'binary';
        return paint('dim', 'A binary file. Its bytes are printed only into a pipe or a file.');
      }
      const style = part === 'header' ? 'bold' : lineStyles[line.charAt(0)];
      const shown = showControlCharacters(part === 'header' ? decodeNames(line) : line);
      return style ? paint(style, shown) : shown;
    });
}

/** Pass the original files, with control codes not stripped, so that each name is shown exactly. */
export function statLines(files: ChangedFile[], total: DiffStat): string[] {
  const rows = files.map((file) => {
    const remarks = fileRemarks(file).join(', ');
    return [
      file.status,
      file.isBinary ? '' : paint('green', `+${file.added}`),
      file.isBinary ? '' : paint('red', `-${file.removed}`),
      formatFileName(file) + (remarks && paint('dim', `  (${remarks})`)),
    ];
  });
  const unlisted = total.files - files.length;
  return [...table(rows), ...(unlisted > 0 ? [`and ${unlisted} more, too many to list`] : []), formatStat(total)];
}
