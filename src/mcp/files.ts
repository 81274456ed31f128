// Attachments for the tools that post, and the `download` tool.
import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { fileLine, type LocalFile, loadImages } from '../home/attachments.ts';
import { expandPath, Home } from '../home/home.ts';
import { saveAttachment, uploadAll } from '../home/transfer.ts';
import { shortId } from '../protocol/explain.ts';
import { type Attachment, fileName } from '../protocol/files.ts';
import { quoted, UNTRUSTED_TEXT_NOTE } from './format.ts';
import { type Actor, asReadOnly, defineTool, nonEmptyString } from './tool.ts';

/** The total for all the text files of one call. A harness truncates a much longer result. */
const MAX_INLINE_BYTES = 40_000;

export const filePathsSchema = z
  .array(nonEmptyString)
  .optional()
  .describe('Paths of files to attach, in your directory. Up to 25 MB each.');

/** A hosted agent's MCP server may run in any directory, so the host resolves its relative paths. */
export const uploadFiles = (actor: Actor, filePaths: string[] = []): Promise<Attachment[]> =>
  uploadAll(actor, actor.host && !actor.chat ? filePaths : filePaths.map((path) => expandPath(path)));

async function downloadFiles({ wilco, host }: Actor, id: string): Promise<LocalFile[]> {
  if (host) return host.request({ type: 'download', id });
  const message = await wilco.call('messages.get', { id });
  const folder = new Home().path('files', fileName(shortId(message.id)));
  const files: LocalFile[] = [];
  for (const file of message.files)
    files.push({ ...file, path: await saveAttachment(folder, file, await wilco.download(file)) });
  return files;
}

/** Some runtimes cannot read outside their directory, so a short text file is included in the result. */
async function describeFile(file: LocalFile, maxBytes: number): Promise<string[]> {
  const bytes = file.path && file.size <= maxBytes ? await readFile(file.path) : undefined;
  const isText = bytes !== undefined && isUtf8(bytes) && !bytes.includes(0);
  return [fileLine(file), ...(isText ? [`  Its text: ${quoted(new TextDecoder().decode(bytes))}`] : [])];
}

const download = defineTool(
  "Download a message's files and return their paths. Also shows images and short text files.",
  { message: nonEmptyString.describe("A message's id.") },
  async ({ message }, actor) => {
    const files = await downloadFiles(actor, message);
    if (files.length === 0) return ['That message has no files.'];
    const lines = await Promise.all(files.map((file) => describeFile(file, MAX_INLINE_BYTES / files.length)));
    return [UNTRUSTED_TEXT_NOTE, ...lines.flat(), ...(await loadImages(files))];
  },
);

export const fileTools = { download: asReadOnly(download) };
