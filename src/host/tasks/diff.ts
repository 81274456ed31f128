// Gets the difference between two commits or trees from git, and cuts it to what can be stored.
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { type DiffStat, diffLimits } from '../../protocol/diffs.ts';
import { type ListedFile, PieceReader, readFileList, readSection } from './diff-reader.ts';

/** Runs git, and gives its output to `read`. Git is stopped if that returns before the end. */
export type GitStream = <Result>(
  args: string[],
  read: (output: Readable) => Promise<Result>,
  input?: string,
) => Promise<Result>;

export interface Diff extends DiffStat {
  /** The changed files, as JSON. */
  list: Buffer;
  patch: Buffer;
}

/** `sections` is null if the file's patch is left out. */
type ReadFile = ListedFile & { sections: Buffer[] | null };

/** Every host must get the same bytes. Git takes a file over the threshold for a binary one, and does not read it. */
const SETTINGS = [
  'core.quotePath=true',
  'diff.suppressBlankEmpty=false',
  'core.compression=1',
  'core.bigFileThreshold=32m',
];
const PATCH = [
  ...SETTINGS.flatMap((setting) => ['-c', setting]),
  ...['diff-tree', '-r', '--patch', '--full-index', '--find-renames', '-l1000'],
  ...['--indent-heuristic', '--no-ext-diff', '--no-textconv', '--ignore-submodules=none'],
];
/** What follows the header of a binary file's section, without and with its contents. */
const [WITHOUT_CONTENTS, WITH_CONTENTS] = ['\nBinary files ', '\nGIT binary patch\n'];

const sizeOf = (sections: Buffer[] | null): number => sections?.reduce((sum, { length }) => sum + length, 0) ?? 0;

function headerBefore(mark: string, section: Buffer): string | undefined {
  const end = section.indexOf(mark);
  return end < 0 ? undefined : section.toString('latin1', 0, end);
}

/** Keeps the sections of each file that fits. */
async function readFiles(output: Readable): Promise<DiffStat & { read: ReadFile[] }> {
  const reader = new PieceReader(output);
  const { listed, ...stat } = await readFileList(reader);
  const read: ReadFile[] = [];
  let room: number = diffLimits.patchBytes;
  for (const entry of listed) {
    const maxBytes = Math.min(room, diffLimits.fileBytes);
    const all: Array<Buffer | null> = [];
    while (all.length < entry.sectionCount) all.push(await readSection(reader, maxBytes));
    const sections = all.filter((section): section is Buffer => section !== null && section.length > 0);
    const fits = sections.length === all.length && sizeOf(sections) <= maxBytes;
    read.push({ ...entry, sections: fits ? sections : null });
    if (fits) room -= sizeOf(sections);
  }
  // Only at the end of its output does git say whether it has failed.
  if (listed.length === stat.files) await readSection(reader, 0);
  return { ...stat, read };
}

/** The objects by which git can be asked for the binary files that may fit in `room`, and for no others. */
async function chooseObjects(
  git: GitStream,
  binaries: ReadFile[],
  others: ReadFile[],
  room: number,
): Promise<string[]> {
  const ids = binaries.flatMap(({ objects }) => objects);
  const lines = (await git(['cat-file', '--batch-check=%(objectsize)'], text, `${ids.join('\n')}\n`)).split('\n');
  const sizes = new Map(ids.map((id, index) => [id, Number(lines[index]) || 0]));
  const unwanted = new Set(others.flatMap(({ objects }) => objects));
  for (const { objects } of binaries) {
    const size = objects.reduce((sum, id) => sum + (sizes.get(id) ?? 0), 0);
    if (size <= Math.min(room, diffLimits.fileBytes)) room -= size;
    else for (const id of objects) unwanted.add(id);
  }
  return binaries.flatMap(({ objects }) => objects.findLast((id) => !unwanted.has(id)) ?? []);
}

async function readByHeader(output: Readable): Promise<Map<string | undefined, Buffer>> {
  const reader = new PieceReader(output);
  const sections = new Map<string | undefined, Buffer>();
  for (;;) {
    const section = await readSection(reader, diffLimits.fileBytes);
    if (section?.length === 0) return sections;
    const header = section && headerBefore(WITH_CONTENTS, section);
    if (header) sections.set(header, section);
  }
}

/** Asked for all contents at once, git would compress a file of any size in memory. Text gets the room first. */
async function addBinaryContents(git: GitStream, range: string[], files: ReadFile[]): Promise<void> {
  const lacksContents = (section: Buffer): boolean => section.includes(WITHOUT_CONTENTS);
  const binaries = files.filter(({ file, sections }) => file.isBinary && sections?.some(lacksContents));
  if (binaries.length === 0) return;
  let room = files.reduce((left, { sections }) => left - sizeOf(sections), diffLimits.patchBytes as number);
  const leftOut = files.filter(({ sections }) => !sections);
  const wanted = (await chooseObjects(git, binaries, leftOut, room)).map((id) => `--find-object=${id}`);
  const found = wanted.length > 0 ? await git([...PATCH, '--binary', ...wanted, ...range], readByHeader) : undefined;
  for (const entry of binaries) {
    const before = entry.sections ?? [];
    const after = before.flatMap((it) =>
      lacksContents(it) ? (found?.get(headerBefore(WITHOUT_CONTENTS, it)) ?? []) : it,
    );
    room += sizeOf(before);
    const fits = after.length === before.length && sizeOf(after) <= Math.min(room, diffLimits.fileBytes);
    entry.sections = fits ? after : null;
    room -= sizeOf(entry.sections);
  }
}

/** Without `hasBinaryContents`, a binary file's patch says only that it differs, and `git apply` cannot use it. */
export async function readDiff(
  git: GitStream,
  from: string,
  to: string,
  { hasBinaryContents = true } = {},
): Promise<Diff> {
  const { read, ...stat } = await git([...PATCH, '--raw', '--numstat', '-z', from, to], readFiles);
  if (hasBinaryContents) await addBinaryContents(git, [from, to], read);
  let offset = 0;
  const files = read.map(({ file, sections }) => {
    const patch = sections && { offset, length: sizeOf(sections) };
    offset += sizeOf(sections);
    return { ...file, patch };
  });
  const patch = Buffer.concat(read.flatMap(({ sections }) => sections ?? []));
  return { ...stat, list: Buffer.from(JSON.stringify(files)), patch };
}
