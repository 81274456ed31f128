// Parses what `git diff-tree --raw --numstat --patch -z` prints, without ever holding all of it.
import { isUtf8 } from 'node:buffer';
import type { Readable } from 'node:stream';
import { type ChangedFile, type DiffStat, diffLimits } from '../../protocol/diffs.ts';

export interface ListedFile {
  file: ChangedFile;
  /** The ids of its old and its new contents, as far as it has them. */
  objects: string[];
  /** A file whose type has changed, as from a link to a plain file, has two sections in a patch. */
  sectionCount: number;
}

const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };
const FIELD_END = Buffer.from([0]);
/** No other line of a patch can begin like this. */
const SECTION_START = Buffer.from('\ndiff --git ');
const MAX_FIELD_BYTES = 64 * 1024;
/** Room for a file's counts and the place of its patch, in its JSON. */
const NUMBERS_BYTES = 60;

/** Cuts a stream of bytes into pieces. */
export class PieceReader {
  readonly #chunks: AsyncIterator<Buffer>;
  #held: Buffer = Buffer.alloc(0);

  constructor(output: Readable) {
    this.#chunks = output[Symbol.asyncIterator]();
  }

  /** Reads up to and including the first byte of `mark`. Null if that is more than `maxBytes`, and empty at the end. */
  async read(mark: Buffer, maxBytes: number): Promise<Buffer | null> {
    const parts: Buffer[] = [];
    let size = 0;
    const take = (length: number): void => {
      size += length;
      if (size <= maxBytes) parts.push(this.#held.subarray(0, length));
      this.#held = this.#held.subarray(length);
    };
    let at = this.#held.indexOf(mark);
    while (at < 0) {
      // The mark may begin in this chunk, and end in the next.
      take(Math.max(0, this.#held.length - mark.length));
      const { done, value } = await this.#chunks.next();
      if (!done) this.#held = Buffer.concat([this.#held, value]);
      else if (this.#held.length === 0) break;
      at = done ? this.#held.length - 1 : this.#held.indexOf(mark);
    }
    take(at + 1);
    return size <= maxBytes ? Buffer.concat(parts) : null;
  }
}

/** One file's part of a patch. Null if it is longer than `maxBytes`, and empty at the end. */
export const readSection = (reader: PieceReader, maxBytes: number): Promise<Buffer | null> =>
  reader.read(SECTION_START, maxBytes);

async function readField(reader: PieceReader): Promise<Buffer> {
  const field = await reader.read(FIELD_END, MAX_FIELD_BYTES);
  if (!field) throw new Error(`A changed file has a path of more than ${MAX_FIELD_BYTES} bytes.`);
  return field.subarray(0, -1);
}

/** A name that is not UTF-8 is quoted as git does it, so that it cannot be taken for another. */
function decodePath(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const toOctal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return `"${bytes
    .toString('latin1')
    .replace(/["\\]/g, '\\$&')
    .replace(/[^ -~]/g, toOctal)}"`;
}

const unlessZeros = (text = ''): string | null => (/^0*$/.test(text) ? null : text);

async function readEntry(reader: PieceReader, header: string): Promise<ListedFile> {
  const [oldMode, mode, oldObject, object, [letter = ''] = ''] = header.slice(1).split(' ');
  const oldPath = letter === 'R' ? decodePath(await readField(reader)) : null;
  const path = decodePath(await readField(reader));
  return {
    file: {
      ...{ path, oldPath, status: STATUSES[letter] ?? 'modified', added: 0, removed: 0, isBinary: false },
      ...{ oldMode: unlessZeros(oldMode), mode: unlessZeros(mode), patch: null },
    },
    objects: [oldObject, object].flatMap((id) => unlessZeros(id) ?? []),
    sectionCount: letter === 'T' ? 2 : 1,
  };
}

/** Git lists every file, and then every file's counts. All are counted, and the first ones that fit are returned. */
export async function readFileList(reader: PieceReader): Promise<DiffStat & { listed: ListedFile[] }> {
  const stat = { files: 0, added: 0, removed: 0 };
  const listed: ListedFile[] = [];
  const next = async (): Promise<string> => (await readField(reader)).toString('latin1');
  let field = await next();
  for (let room: number = diffLimits.listBytes; field.startsWith(':'); field = await next()) {
    const entry = await readEntry(reader, field);
    if (++stat.files > diffLimits.files) continue;
    room -= Buffer.byteLength(JSON.stringify(entry.file)) + NUMBERS_BYTES;
    if (room >= 0) listed.push(entry);
  }
  // An empty field stands between the counts and the patch.
  for (let index = 0; field !== ''; field = await next(), index++) {
    const [added, removed, ...path] = field.split('\t');
    // The two paths of a rename follow as fields of their own.
    if (path.join('\t') === '') await next().then(next);
    const counts = { added: Number(added) || 0, removed: Number(removed) || 0, isBinary: added === '-' };
    stat.added += counts.added;
    stat.removed += counts.removed;
    Object.assign(listed[index]?.file ?? {}, counts);
  }
  return { ...stat, listed };
}
