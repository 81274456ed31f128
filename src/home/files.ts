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

export interface Durability {
  /** False for what may be lost to a power cut. */
  flush?: boolean;
}

/** Writes a file that only its user can read. After a crash it is the old file or the new one, never half of either. */
export function writePrivate(path: string, text: string, { flush = true }: Durability = {}): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flush });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
  if (flush) syncFolder(dirname(path));
}

/** Makes a rename in it last. */
export function syncFolder(path: string): void {
  const folder = openSync(path, 'r');
  fsyncSync(folder);
  closeSync(folder);
}

/** A file's text, without a byte order mark. Windows PowerShell writes UTF-16, and says so by that mark. */
export function readText(path: string): string {
  const bytes = readFileSync(path);
  return new TextDecoder({ fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)]).decode(bytes);
}

export const writeJson = (path: string, value: unknown, durability?: Durability): void =>
  writePrivate(path, `${JSON.stringify(value, null, 2)}\n`, durability);

/** None if there is no such folder. */
export const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

export const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/**
 * For what is written in every turn, and may be lost to a power cut. It writes in place, with spaces over what is left
 * of the old text: to replace or shorten a file makes ext4 flush it, which takes a hundred times as long.
 */
export function writeJsonInPlace(path: string, value: unknown): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const file = openSync(path, constants.O_WRONLY | constants.O_CREAT, 0o600);
  try {
    const text = JSON.stringify(value);
    writeFileSync(file, text + ' '.repeat(Math.max(0, sizeOf(path) - Buffer.byteLength(text))));
  } finally {
    closeSync(file);
  }
}

/** Undefined if there is no such file. */
export function readJson<Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> | undefined {
  if (!existsSync(path)) return undefined;
  const parsed = jsonOf(schema).safeParse(readText(path));
  if (parsed.success) return parsed.data;
  throw new WilcoError(
    'error',
    `${path} is damaged: ${firstIssue(parsed.error)}. Mend it, or restore it from a backup.`,
  );
}
