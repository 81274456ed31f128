// Reads git's list of changed files and its patch, and cuts them to what can be stored.
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { type ChangedFile, type DiffStat, diffLimits } from '../../protocol/diffs.ts';

/** Runs git, and gives its output to `read`. */
export type GitStream = <Result>(args: string[], read: (output: Readable) => Promise<Result>) => Promise<Result>;

export interface Diff extends DiffStat {
  /** The changed files, as JSON. */
  list: Buffer;
  patch: Buffer;
}

/** A file whose type has changed, as from a link to a plain file, has two sections in a patch. */
type ListedFile = ChangedFile & { sections: number };

const SETTINGS = [
  '-c',
  'core.quotePath=true',
  '-c',
  'diff.suppressBlankEmpty=false',
  '-c',
  'core.bigFileThreshold=32m',
];
const DIFF = [...SETTINGS, 'diff-tree', '-r', '-M', '--no-ext-diff', '--no-textconv', '--ignore-submodules=none'];
const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };
/** No other line of a patch can begin like this. */
const SECTION_START = 'diff --git ';
/** Room for the place of a file's patch, in its JSON. */
const PLACE_BYTES = 40;

const modeOf = (mode = ''): string | null => (/^0*$/.test(mode) ? null : mode);

/** Parses `--raw --numstat -z`, which lists every file and then every file's counts. */
function parseFileList(output: string): ListedFile[] {
  const fields = output.split('\0');
  const files: ListedFile[] = [];
  let at = 0;
  const next = (): string => fields[at++] ?? '';
  while (fields[at]?.startsWith(':')) {
    const [oldMode, mode, , , [letter = ''] = ''] = next().slice(1).split(' ');
    const [oldPath, path] = [letter === 'R' ? next() : null, next()];
    files.push({
      ...{ path, oldPath, status: STATUSES[letter] ?? 'modified', added: 0, removed: 0, isBinary: false },
      ...{ oldMode: modeOf(oldMode), mode: modeOf(mode), patch: null, sections: letter === 'T' ? 2 : 1 },
    });
  }
  for (const file of files) {
    const [added, removed] = next().split('\t');
    if (file.oldPath !== null) at += 2;
    Object.assign(file, { added: Number(added) || 0, removed: Number(removed) || 0, isBinary: added === '-' });
  }
  return files;
}

/** Yields each section of a patch, one character to a byte, or null for one that is too large. */
async function* readSections(output: Readable): AsyncGenerator<string | null> {
  const mark = `\n${SECTION_START}`;
  let section: string | null | undefined;
  const append = (piece: string): void => {
    if (typeof section === 'string')
      section = section.length + piece.length > diffLimits.fileBytes ? null : section + piece;
  };
  let held = '\n';
  for await (const chunk of output.setEncoding('latin1')) {
    const [first = '', ...others] = (held + chunk).split(mark);
    let last = first;
    for (const piece of others) {
      append(`${last}\n`);
      if (section !== undefined) yield section;
      [section, last] = [SECTION_START, piece];
    }
    // The next mark may begin in this chunk.
    held = last.slice(-mark.length);
    append(last.slice(0, -mark.length));
  }
  append(held);
  if (section !== undefined) yield section;
}

/** Gives each file that fits its place in the patch. */
async function collectPatch(output: Readable, files: ListedFile[]): Promise<Buffer> {
  const kept: string[] = [];
  let [index, offset, sections]: [number, number, Array<string | null>] = [0, 0, []];
  for await (const section of readSections(output)) {
    const file = files[index];
    if (!file) break;
    if (sections.push(section) < file.sections) continue;
    const patch = sections.join('');
    if (!sections.includes(null) && offset + patch.length <= diffLimits.patchBytes) {
      file.patch = { offset, length: patch.length };
      offset += patch.length;
      kept.push(patch);
    }
    [index, sections] = [index + 1, []];
  }
  return Buffer.from(kept.join(''), 'latin1');
}

function takeListable(files: ListedFile[]): ListedFile[] {
  let room: number = diffLimits.listBytes;
  return files.slice(0, diffLimits.files).filter((file) => {
    room -= Buffer.byteLength(JSON.stringify(file)) + PLACE_BYTES;
    return room >= 0;
  });
}

export async function readDiff(git: GitStream, from: string, to: string): Promise<Diff> {
  const all = parseFileList(await git([...DIFF, '--raw', '--numstat', '-z', from, to], text));
  const listed = takeListable(all);
  const patch = await git([...DIFF, '--patch', '--binary', '--full-index', from, to], (it) => collectPatch(it, listed));
  const sumOf = (field: 'added' | 'removed'): number => all.reduce((sum, file) => sum + file[field], 0);
  const list = Buffer.from(JSON.stringify(listed.map(({ sections: _, ...file }) => file)));
  return { files: all.length, added: sumOf('added'), removed: sumOf('removed'), list, patch };
}
