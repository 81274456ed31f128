// `--file`, for the commands that post.
import { Option } from 'commander';
import { expandPath } from '../home/home.ts';
import type { Attachment } from '../protocol/files.ts';
import { readMessageText, userError } from './input.ts';
import type { Session } from './session.ts';

export interface FileOptions {
  file?: string[];
}

export const fileOption = (): Option =>
  new Option('--file <path>', 'attach a file of up to 25 MB; may be repeated').argParser(
    (path, earlier: string[] = []) => [...earlier, expandPath(path)],
  );

/** A message with a file needs no text. */
export async function readOptionalText(words: string[], { file }: FileOptions): Promise<string> {
  if (words.length > 0) return readMessageText(words);
  if (file) return '';
  throw userError('The message is empty. Give a text, - to read standard input, or --file to attach a file.');
}

/** Loads the code for files only if there are any. */
export const uploadAttachments = async (session: Session, { file }: FileOptions): Promise<Attachment[]> =>
  file ? (await import('../home/transfer.ts')).uploadAll(session, file) : [];
