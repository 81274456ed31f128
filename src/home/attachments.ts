// Files on this machine, on their way into a message or out of one.
import { statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { getMimeType } from 'hono/utils/mime';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import { type Attachment, checkFileSize, formatSize } from '../protocol/files.ts';
import { imageIn } from '../protocol/images.ts';

/** Where an agent finds a file that was sent to it. Null: it was not fetched. */
export type LocalFile = Attachment & { path: string | null };

/** An image as ACP and MCP both take it. */
export interface Picture {
  type: 'image';
  mimeType: string;
  data: string;
}

/** Providers refuse a whole request for one image beyond 5 MB of base64, or 8000 pixels. */
const MOST = { pictures: 10, bytes: 3_750_000, bytesInAll: 15_000_000, pixels: 8000 };

/** Throws unless it is a file that can be attached. It reads nothing, so that a mistake is found before any upload. */
export function checkAttachable(path: string): void {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) throw new WilcoError('not_found', `There is no file ${path}.`);
  if (found.isDirectory()) throw new WilcoError('user_error', `${path} is a folder. Pack it first, with tar or zip.`);
  if (!found.isFile()) throw new WilcoError('user_error', `${path} is no regular file. Save it as one first.`);
  checkFileSize(path, found.size);
}

export async function readToAttach(path: string): Promise<File> {
  const bytes = await readFile(path).catch((cause) => {
    throw new WilcoError('user_error', `Cannot read ${path}: ${messageOf(cause)}.`, { cause });
  });
  return new File([bytes], basename(path), { type: getMimeType(path.toLowerCase()) });
}

/** Those of these files that a model can be shown, the first ones first. Their bytes decide, and not their senders. */
export async function picturesOf(files: LocalFile[]): Promise<Picture[]> {
  const pictures: Picture[] = [];
  let room = MOST.bytesInAll;
  for (const { path, size } of new Map(files.map((file) => [file.sha256, file])).values()) {
    if (!path || size > Math.min(MOST.bytes, room) || pictures.length === MOST.pictures) continue;
    const bytes = await readFile(path);
    const image = imageIn(bytes);
    if (!image || Math.max(image.width, image.height) > MOST.pixels) continue;
    pictures.push({ type: 'image', mimeType: image.type, data: bytes.toString('base64') });
    room -= size;
  }
  return pictures;
}

/** A file in one line, for a model. Quoted, its name cannot pass for anything else. */
export function fileLine({ name, type, size, path }: Attachment & Partial<LocalFile>, message?: string): string {
  const where = path ? `, saved at ${JSON.stringify(path)}` : message ? `: \`download\` message ${message} for it` : '';
  return `Attached: ${JSON.stringify(name)} (${type}, ${formatSize(size)})${where}`;
}
