// A backup file: lines of JSON, gzipped. First a header, then the home's files, then pages of rows, then their count.
// Every later version must read this, so it changes only by a new `format`, with the old one's reader kept.
import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { z } from 'zod';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { hex64, jsonOf } from '../../protocol/event.ts';
import type { Page, Row } from '../../store/dump/dump.ts';
import { isNewer } from '../../store/migrate.ts';
import { type HomeFile, partOf } from './home-files.ts';

const FORMAT = 1;
const OPENING = '{"wilco":"backup",';

const headerSchema = z.object({
  /** Of the Wilco that wrote it. */
  version: z.string(),
  migrations: z.array(z.string()).min(1),
  workspace: hex64,
  takenAt: z.number(),
  machine: z.string(),
  home: z.string(),
});
export type Header = z.infer<typeof headerSchema>;

const bytes = z.object({ base64: z.string() }).transform(({ base64 }) => Buffer.from(base64, 'base64'));
const rowSchema = z.record(z.string(), z.union([z.string(), z.number(), z.null(), bytes]));
const lineSchema = jsonOf(
  z.union([
    z.object({ table: z.string().regex(/^\w+$/), rows: z.array(rowSchema).min(1) }),
    z.object({ path: z.string().refine(partOf), text: z.string() }),
    z.object({ end: z.int() }),
  ]),
);

const toLine = (value: object): string => `${JSON.stringify(value)}\n`;

const encoded = (row: Row): object =>
  Object.fromEntries(
    Object.entries(row).map(([column, value]) => [
      column,
      value instanceof Uint8Array ? { base64: Buffer.from(value).toString('base64') } : value,
    ]),
  );

export async function* linesOf(header: Header, files: HomeFile[], pages: AsyncIterable<Page>): AsyncGenerator<string> {
  yield toLine({ wilco: 'backup', format: FORMAT, ...header });
  yield* files.map(toLine);
  let count = 0;
  for await (const { table, rows } of pages) {
    count += rows.length;
    yield toLine({ table, rows: rows.map(encoded) });
  }
  yield toLine({ end: count });
}

export const damaged = (path: string, why: string): WilcoError =>
  new WilcoError('user_error', `${path} is damaged or cut short (${why}). Copy it again, or use another backup.`);

/** A failure of either stream reaches whoever reads the result. */
const unzipped = (path: string): Readable => pipeline(createReadStream(path), createGunzip(), () => undefined);

export async function isBackup(path: string): Promise<boolean> {
  const first = unzipped(path)[Symbol.asyncIterator]();
  const opening = await first.next().then(
    ({ value }) => String(value),
    () => '',
  );
  await first.return?.();
  return opening.startsWith(OPENING);
}

/** Reads to the end, where gzip keeps its checksum, so that no damaged row ever reaches a database. */
async function verify(path: string): Promise<void> {
  let opening = '';
  try {
    for await (const chunk of unzipped(path) as AsyncIterable<Buffer>) {
      opening += chunk.toString('latin1', 0, OPENING.length - opening.length);
      if (!OPENING.startsWith(opening)) break;
    }
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_'))
      throw new WilcoError('user_error', `Cannot read ${path}: ${messageOf(error)}.`);
    if (opening !== '' || messageOf(error) !== 'incorrect header check') throw damaged(path, messageOf(error));
  }
  if (opening !== OPENING)
    throw new WilcoError('user_error', `${path} is not a Wilco backup. Give a file that \`wilco backup\` wrote.`);
}

async function* read(path: string): AsyncGenerator<string> {
  const input = unzipped(path);
  // Not readline, which reads on while a page is being stored, and so could hold a whole file's bytes.
  let rest = '';
  for await (const chunk of input.setEncoding('utf8') as AsyncIterable<string>) {
    const [first = '', ...others] = chunk.split('\n');
    const lines = [rest + first, ...others];
    rest = lines.pop() ?? '';
    yield* lines;
  }
}

function readHeader(path: string, line: string): Header {
  const known = jsonOf(z.object({ format: z.int(), version: z.string() })).safeParse(line).data;
  const header = jsonOf(headerSchema).safeParse(line).data;
  if (known && (known.format > FORMAT || isNewer(header?.migrations ?? []))) {
    const fix = 'Upgrade this one to restore it.';
    throw new WilcoError('conflict', `${path} was written by a newer Wilco (${known.version}). ${fix}`);
  }
  if (!known || !header) throw damaged(path, 'its header cannot be read');
  return header;
}

export interface Archive {
  header: Header;
  /** Whole once `pages` has been read. */
  files: HomeFile[];
  pages: AsyncIterable<Page>;
}

export async function openArchive(path: string): Promise<Archive> {
  await verify(path);
  const lines = read(path);
  const header = readHeader(path, (await lines.next()).value ?? '');
  const files: HomeFile[] = [];
  async function* pages(): AsyncGenerator<Page> {
    let count = 0;
    for await (const text of lines) {
      const line = lineSchema.safeParse(text).data;
      if (!line) throw damaged(path, 'a line cannot be read');
      if ('path' in line) files.push(line);
      else if ('table' in line) {
        count += line.rows.length;
        yield line;
      } else if (line.end === count) return;
    }
    throw damaged(path, 'rows are missing');
  }
  return { header, files, pages: pages() };
}
