// Local files that are attached to a message, or downloaded from one.
import { statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { getMimeType } from 'hono/utils/mime';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import { type Attachment, checkFileSize, formatSize } from '../protocol/files.ts';
import { detectImage } from '../protocol/images.ts';

/** A file that was sent to an agent. `path` is null if the file was not downloaded. */
export type LocalFile = Attachment & { path: string | null };

/** An image, in the format that ACP and MCP share. */
export interface ImageContent {
  type: 'image';
  mimeType: string;
  data: string;
}

/** Model providers reject the entire request if one image exceeds 5 MB of base64, or 8000 pixels. */
const IMAGE_LIMITS = { count: 10, bytes: 3_750_000, totalBytes: 15_000_000, pixels: 8000 };

/** Throws unless the file can be attached. Does not read it, so all paths can be checked before any upload. */
export function checkAttachable(path: string): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new WilcoError('not_found', `There is no file ${path}.`);
  if (stats.isDirectory()) throw new WilcoError('user_error', `${path} is a folder. Pack it first, with tar or zip.`);
  if (!stats.isFile())
    throw new WilcoError('user_error', `${path} is not a regular file. Save its contents to a file first.`);
  checkFileSize(path, stats.size);
}

export async function readAttachment(path: string): Promise<File> {
  const bytes = await readFile(path).catch((cause) => {
    throw new WilcoError('user_error', `Cannot read ${path}: ${messageOf(cause)}.`, { cause });
  });
  return new File([bytes], basename(path), { type: getMimeType(path.toLowerCase()) });
}

/**
 * Loads the files that a model can view as images, in order, up to the limits. A file's content determines its type,
 * not the type that its sender declared.
 */
export async function loadImages(files: LocalFile[]): Promise<ImageContent[]> {
  const images: ImageContent[] = [];
  let bytesLeft = IMAGE_LIMITS.totalBytes;
  for (const { path, size } of new Map(files.map((file) => [file.sha256, file])).values()) {
    if (!path || size > Math.min(IMAGE_LIMITS.bytes, bytesLeft) || images.length === IMAGE_LIMITS.count) continue;
    const bytes = await readFile(path);
    const image = detectImage(bytes);
    if (!image || Math.max(image.width, image.height) > IMAGE_LIMITS.pixels) continue;
    images.push({ type: 'image', mimeType: image.type, data: bytes.toString('base64') });
    bytesLeft -= size;
  }
  return images;
}

/** Describes a file in one line, for a model. The name is quoted, so it cannot be mistaken for other output. */
export function fileLine({ name, type, size, path }: Attachment & Partial<LocalFile>, message?: string): string {
  const where = path
    ? `, saved at ${JSON.stringify(path)}`
    : message
      ? `: to get it, call \`download\` with message ${message}`
      : '';
  return `Attached: ${JSON.stringify(name)} (${type}, ${formatSize(size)})${where}`;
}
