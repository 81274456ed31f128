// Uploads and saves attachments for the CLI and the MCP tools. Uploads go through the host, if there is one.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { isAbsolute, join, parse } from 'node:path';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import { type Attachment, checkFileCount, nameOnDisk } from '../protocol/files.ts';
import { checkAttachable, readAttachment } from './attachments.ts';
import { expandPath } from './home.ts';
import type { HostLink } from './host-link.ts';

export interface Uploader {
  wilco: { upload(file: File): Promise<Attachment> };
  host?: HostLink;
}

async function uploadFromSandbox(host: HostLink, file: File): Promise<Attachment> {
  const base64 = Buffer.from(await file.arrayBuffer()).toString('base64');
  return host.request({ type: 'upload_content', name: file.name, mimeType: file.type, base64 });
}

/** For an agent, a relative path starts in its turn's directory. */
export async function uploadAll({ wilco, host }: Uploader, given: string[] = []): Promise<Attachment[]> {
  if (given.length === 0) return [];
  if (host && !host.shell.route) return host.request({ type: 'upload', paths: given });
  checkFileCount(given.length);
  const base = given.every(isAbsolute) ? undefined : await host?.request({ type: 'directory' });
  const paths = host ? given.map((path) => expandPath(path, base)) : given;
  for (const path of paths) checkAttachable(path);
  const files: Attachment[] = [];
  for (const path of paths) {
    const file = await readAttachment(path);
    files.push(await (host ? uploadFromSandbox(host, file) : wilco.upload(file)));
  }
  return files;
}

const hasSameContent = (path: string, { size, sha256 }: Attachment): boolean =>
  statSync(path).isFile() &&
  statSync(path).size === size &&
  createHash('sha256').update(readFileSync(path)).digest('hex') === sha256;

/**
 * Saves a file in a folder, and returns its path. The sender chose the name, so an existing file is never overwritten.
 */
export async function saveAttachment(folder: string, file: Attachment, bytes: Blob): Promise<string> {
  const { name, ext } = parse(nameOnDisk(file.name));
  try {
    mkdirSync(folder, { recursive: true });
    for (let count = 1; ; count++) {
      const path = join(folder, count === 1 ? name + ext : `${name}-${count}${ext}`);
      if (!existsSync(path)) await writeFile(path, bytes.stream(), { flag: 'wx' });
      else if (!hasSameContent(path, file)) continue;
      return path;
    }
  } catch (cause) {
    throw new WilcoError('user_error', `Cannot save in ${folder}: ${messageOf(cause)}. Choose another folder.`, {
      cause,
    });
  }
}
