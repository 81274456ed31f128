// Files, for the tools that post, and the tool that fetches them.
import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { fileLine, type LocalFile, picturesOf } from '../home/attachments.ts';
import { expandPath, Home } from '../home/home.ts';
import { saveInto, uploadAll } from '../home/transfer.ts';
import { shortId } from '../protocol/explain.ts';
import { type Attachment, fileName } from '../protocol/files.ts';
import { type Actor, reading, tool, word } from './tool.ts';
import { DATA_NOTE, quoted } from './words.ts';

/** Of all the text files of one call. A harness cuts a much longer result. */
const SHOWN_BYTES = 40_000;

export const paths = z
  .array(word)
  .optional()
  .describe('Paths of files to attach, in your directory. Up to 25 MB each.');

/** A hosted agent's tools may run anywhere, so its host says where a relative path starts. */
export const attach = (actor: Actor, typed: string[] = []): Promise<Attachment[]> =>
  uploadAll(actor, actor.host && !actor.chat ? typed : typed.map((path) => expandPath(path)));

async function fetchAll({ wilco, host }: Actor, id: string): Promise<LocalFile[]> {
  if (host) return host.request({ type: 'download', id });
  const message = await wilco.call('messages.get', { id });
  const folder = new Home().path('files', fileName(shortId(message.id)));
  const files: LocalFile[] = [];
  for (const file of message.files)
    files.push({ ...file, path: await saveInto(folder, file, await wilco.download(file)) });
  return files;
}

/** Some runtimes read nothing outside their directory, so a short text comes along. */
async function described(file: LocalFile, room: number): Promise<string[]> {
  const bytes = file.path && file.size <= room ? await readFile(file.path) : undefined;
  const isText = bytes !== undefined && isUtf8(bytes) && !bytes.includes(0);
  return [fileLine(file), ...(isText ? [`  Its text: ${quoted(new TextDecoder().decode(bytes))}`] : [])];
}

const download = tool(
  "Fetch a message's files, and say where they are saved. It also shows images and short texts.",
  { message: word.describe("A message's id.") },
  async ({ message }, actor) => {
    const files = await fetchAll(actor, message);
    if (files.length === 0) return ['That message has no files.'];
    const lines = await Promise.all(files.map((file) => described(file, SHOWN_BYTES / files.length)));
    return [DATA_NOTE, ...lines.flat(), ...(await picturesOf(files))];
  },
);

export const fileTools = { download: reading(download) };
