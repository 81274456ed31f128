// A backup file is gzipped JSON lines: a header, the home's files, pages of rows, and finally the row count.
// Every later version must be able to read it, so any change needs a new `format`, and the old reader must stay.
import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { z } from 'zod';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { hex64, jsonOf } from '../../protocol/event.ts';
import type { Page, Row } from '../../store/dump/dump.ts';
import { isNewer } from '../../store/migrate.ts';
import { fileGroupOf, type HomeFile } from './home-files.ts';

const FORMAT = 1;
const FILE_PREFIX = '{"wilco":"backup",';

const headerSchema = z.object({
  /** The version of Wilco that wrote the backup. */
  version: z.string(),
  migrations: z.array(z.string()).min(1),
  workspace: hex64,
  takenAt: z.number(),
  machine: z.string(),
  home: z.string(),
});
export type BackupHeader = z.infer<typeof headerSchema>;

const bytesSchema = z.object({ base64: z.string() }).transform(({ base64 }) => Buffer.from(base64, 'base64'));
const rowSchema = z.record(z.string(), z.union([z.string(), z.number(), z.null(), bytesSchema]));
const lineSchema = jsonOf(
  z.union([
    z.object({ table: z.string().regex(/^\w+$/), rows: z.array(rowSchema).min(1) }),
    z.object({ path: z.string().refine(fileGroupOf), text: z.string() }),
    z.object({ end: z.int() }),
  ]),
);

const toLine = (value: object): string => `${JSON.stringify(value)}\n`;

const encodeRow = (row: Row): object =>
  Object.fromEntries(
    Object.entries(row).map(([column, value]) => [
      column,
      value instanceof Uint8Array ? { base64: Buffer.from(value).toString('base64') } : value,
    ]),
  );

export async function* encodeArchive(
  header: BackupHeader,
  files: HomeFile[],
  pages: AsyncIterable<Page>,
): AsyncGenerator<string> {
  yield toLine({ wilco: 'backup', format: FORMAT, ...header });
  yield* files.map(toLine);
  let count = 0;
  for await (const { table, rows } of pages) {
    count += rows.length;
    yield toLine({ table, rows: rows.map(encodeRow) });
  }
  yield toLine({ end: count });
}

export const damagedBackupError = (path: string, reason: string): WilcoError =>
  new WilcoError('user_error', `${path} is damaged or incomplete (${reason}). Copy it again, or use another backup.`);

/** An error in either stream reaches the reader of the returned stream. */
const openUnzipped = (path: string): Readable => pipeline(createReadStream(path), createGunzip(), () => undefined);

export async function isBackup(path: string): Promise<boolean> {
  const first = openUnzipped(path)[Symbol.asyncIterator]();
  const prefix = await first.next().then(
    ({ value }) => String(value),
    () => '',
  );
  await first.return?.();
  return prefix.startsWith(FILE_PREFIX);
}

/** Reads to the end, where gzip stores its checksum, so that no damaged row ever reaches a database. */
async function verifyArchive(path: string): Promise<void> {
  let prefix = '';
  try {
    for await (const chunk of openUnzipped(path) as AsyncIterable<Buffer>) {
      prefix += chunk.toString('latin1', 0, FILE_PREFIX.length - prefix.length);
      if (!FILE_PREFIX.startsWith(prefix)) break;
    }
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_'))
      throw new WilcoError('user_error', `Cannot read ${path}: ${messageOf(error)}.`);
    if (prefix !== '' || messageOf(error) !== 'incorrect header check')
      throw damagedBackupError(path, messageOf(error));
  }
  if (prefix !== FILE_PREFIX)
    throw new WilcoError('user_error', `${path} is not a Wilco backup. Use a file created by \`wilco backup\`.`);
}

async function* readLines(path: string): AsyncGenerator<string> {
  const input = openUnzipped(path);
  // Not readline: it reads ahead while a page is being stored, so it could buffer the entire file.
  let rest = '';
  for await (const chunk of input.setEncoding('utf8') as AsyncIterable<string>) {
    const [first = '', ...others] = chunk.split('\n');
    const lines = [rest + first, ...others];
    rest = lines.pop() ?? '';
    yield* lines;
  }
}

function readHeader(path: string, line: string): BackupHeader {
  const versionInfo = jsonOf(z.object({ format: z.int(), version: z.string() })).safeParse(line).data;
  const header = jsonOf(headerSchema).safeParse(line).data;
  if (versionInfo && (versionInfo.format > FORMAT || isNewer(header?.migrations ?? []))) {
    const fix = 'Upgrade Wilco to restore it.';
    throw new WilcoError('conflict', `${path} was written by a newer Wilco (${versionInfo.version}). ${fix}`);
  }
  if (!versionInfo || !header) throw damagedBackupError(path, 'its header cannot be read');
  return header;
}

export interface Archive {
  header: BackupHeader;
  /** Complete only after `pages` has been read to the end. */
  files: HomeFile[];
  pages: AsyncIterable<Page>;
}

export async function openArchive(path: string): Promise<Archive> {
  await verifyArchive(path);
  const lines = readLines(path);
  const header = readHeader(path, (await lines.next()).value ?? '');
  const files: HomeFile[] = [];
  async function* pages(): AsyncGenerator<Page> {
    let count = 0;
    for await (const text of lines) {
      const line = lineSchema.safeParse(text).data;
      if (!line) throw damagedBackupError(path, 'a line cannot be read');
      if ('path' in line) files.push(line);
      else if ('table' in line) {
        count += line.rows.length;
        yield line;
      } else if (line.end === count) return;
    }
    throw damagedBackupError(path, 'rows are missing');
  }
  return { header, files, pages: pages() };
}
