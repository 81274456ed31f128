import { openAsBlob } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { expandPath } from '../../home/home.ts';
import { saveAttachment } from '../../home/transfer.ts';
import { didYouMean } from '../../protocol/did-you-mean.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { shortId } from '../../protocol/explain.ts';
import { type Attachment, nameOnDisk } from '../../protocol/files.ts';
import type { MessageView } from '../../protocol/shapes.ts';
import { define } from '../help.ts';
import { userError } from '../input.ts';
import { show, warn } from '../output.ts';
import { openSession, type Session } from '../session.ts';

function selectFiles({ id, files }: MessageView, name: string | undefined): Attachment[] {
  const found = files.filter(
    (file) => name === undefined || file.name.toLowerCase() === name.normalize().toLowerCase(),
  );
  if (found.length > 0) return found;
  const names = files.map((file) => file.name);
  const detail =
    name && names.length > 0 ? ` called ${name}.${didYouMean(name, names) || ` It has ${names.join(', ')}.`}` : '.';
  throw new WilcoError('not_found', `Message ${shortId(id)} has no file${detail}`);
}

async function fetchFile({ wilco, host }: Session, id: string, file: Attachment): Promise<Blob> {
  const saved = await host?.request({ type: 'download', id });
  const path = saved?.find(({ sha256 }) => sha256 === file.sha256)?.path;
  return path ? openAsBlob(path) : wilco.download(file);
}

async function printFile(session: Session, id: string, [file, ...others]: Attachment[]): Promise<void> {
  if (!file || others.length > 0) throw userError('That message has several files. Name the one to print.');
  if (process.stdout.isTTY)
    throw userError(
      'Printing a file to a terminal is unsafe, because it may contain control sequences. Pipe the output, or leave out --to.',
    );
  await pipeline((await fetchFile(session, id, file)).stream(), process.stdout, { end: false });
}

async function download(id: string, name: string | undefined, { to }: { to: string }): Promise<void> {
  const session = openSession();
  const message = await session.wilco.call('messages.get', { id });
  const files = selectFiles(message, name);
  if (to === '-') return printFile(session, message.id, files);
  const saved: Array<Attachment & { path: string }> = [];
  for (const file of files)
    saved.push({
      ...file,
      path: await saveAttachment(expandPath(to), file, await fetchFile(session, message.id, file)),
    });
  show(saved, (all) => all.map(({ path }) => path));
  for (const file of saved.filter((it) => nameOnDisk(it.name) !== it.name))
    warn(
      `${file.name} is saved under another name, so that no program picks it up by itself. Read it, then rename it.`,
    );
}

export function register(program: Command): void {
  define(
    program,
    'download <id> [name]',
    "save a message's files, or one of them, and print their paths",
    'download 3fa2b1c4',
    'download 3fa2b1c4 build.log --to - | tail',
  )
    .option('--to <folder>', 'the folder to save in, without overwriting; - prints one file to standard output', '.')
    .action(download);
}
