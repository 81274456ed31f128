import {
  closeSync,
  constants,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import type { z } from 'zod';
import { firstIssue, WilcoError } from '../protocol/errors.ts';
import { jsonOf } from '../protocol/event.ts';

export interface FlushOptions {
  /** Set to false for data that may be lost in a power cut. */
  flush?: boolean;
}

/** Runs `write`. If the file's folder is missing, creates it for this user only, and runs `write` again. */
export function withFolderOf<Result>(path: string, write: () => Result): Result {
  try {
    return write();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    return write();
  }
}

/** Atomically writes a file that only its user can read. A crash leaves either the old file or the new one. */
export function writePrivate(path: string, text: string, { flush = true }: FlushOptions = {}): void {
  const tempPath = `${path}.${process.pid}.tmp`;
  try {
    withFolderOf(path, () => writeFileSync(tempPath, text, { mode: 0o600, flush }));
    renameSync(tempPath, path);
  } catch (error) {
    rmSync(tempPath, { force: true });
    throw error;
  }
  if (flush) syncFolder(dirname(path));
}

/** Flushes a folder to disk, so that a rename in it survives a power cut. */
export function syncFolder(path: string): void {
  const folder = openSync(path, 'r');
  fsyncSync(folder);
  closeSync(folder);
}

/** Drops a byte order mark. Also reads UTF-16 with that mark, which Windows PowerShell writes. */
export const decodeText = (bytes: Buffer): string =>
  new TextDecoder({ fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)]).decode(bytes);

export const readText = (path: string): string => decodeText(readFileSync(path));

export const writeJson = (path: string, value: unknown, options?: FlushOptions): void =>
  writePrivate(path, `${JSON.stringify(value, null, 2)}\n`, options);

/** Empty if there is no such folder. */
export const listFolder = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

export const fileSizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/**
 * For data that is written in every turn, and may be lost in a power cut. Overwrites the file and pads it with spaces,
 * because replacing or truncating a file makes ext4 flush it, which takes a hundred times as long.
 */
export function writeJsonInPlace(path: string, value: unknown): void {
  const file = withFolderOf(path, () => openSync(path, constants.O_WRONLY | constants.O_CREAT, 0o600));
  try {
    const text = JSON.stringify(value);
    writeFileSync(file, text + ' '.repeat(Math.max(0, fileSizeOf(path) - Buffer.byteLength(text))));
  } finally {
    closeSync(file);
  }
}

function parseJsonFile<Schema extends z.ZodType>(path: string, text: string, schema: Schema): z.output<Schema> {
  // Compiling a schema takes longer than it saves on a few small files.
  const parsed = jsonOf(schema).safeParse(text, { jitless: true });
  if (parsed.success) return parsed.data;
  throw new WilcoError(
    'error',
    `${path} is damaged: ${firstIssue(parsed.error)}. Fix it, or restore it from a backup.`,
  );
}

/** Undefined if there is no such file. */
export const readJson = <Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> | undefined =>
  existsSync(path) ? parseJsonFile(path, readText(path), schema) : undefined;

/**
 * Like `readJson`, for files that are read in every turn. It reads the file each time, and parses it only if it has
 * changed. Callers share the value, so they must not change it.
 */
export function cachingJsonReader<Schema extends z.ZodType>(
  schema: Schema,
): (path: string) => z.output<Schema> | undefined {
  const last = new Map<string, { bytes: Buffer; value: z.output<Schema> }>();
  return (path) => {
    if (!existsSync(path)) return undefined;
    const [bytes, known] = [readFileSync(path), last.get(path)];
    if (known?.bytes.equals(bytes)) return known.value;
    const value = parseJsonFile(path, decodeText(bytes), schema);
    last.set(path, { bytes, value });
    return value;
  };
}
