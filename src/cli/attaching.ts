// `--file`, for the commands that post.
import { Option } from 'commander';
import { expandPath } from '../home/home.ts';
import { uploadAll } from '../home/transfer.ts';
import type { Attachment } from '../protocol/files.ts';
import { messageText, refuse } from './input.ts';
import type { Session } from './session.ts';

export interface Attaching {
  file?: string[];
}

export const fileOption = (): Option =>
  new Option('--file <path>', 'attach a file of up to 25 MB; may be repeated').argParser(
    (path, earlier: string[] = []) => [...earlier, expandPath(path)],
  );

/** A message with a file needs no text. */
export async function textBeside(words: string[], { file }: Attaching): Promise<string> {
  if (words.length > 0) return messageText(words);
  if (file) return '';
  throw refuse('The message is empty. Give a text, - to read standard input, or --file to attach a file.');
}

export const attach = (session: Session, { file }: Attaching): Promise<Attachment[]> => uploadAll(session, file);
