// Readers of arguments. Commander runs those of options before the action, so bad input changes nothing.
import { text as readAll } from 'node:stream/consumers';
import { firstIssue, messageOf, WilcoError } from '../protocol/errors.ts';
import { byteLength } from '../protocol/event.ts';
import { handleSchema } from '../protocol/handles.ts';
import { limits } from '../protocol/limits.ts';
import { parseDuration } from '../protocol/time.ts';

export const refuse = (message: string): WilcoError => new WilcoError('user_error', message);

/** Makes a reader's errors name the option. */
export const option =
  <Value>(flag: string, read: (text: string) => Value) =>
  (text: string): Value => {
    try {
      return read(text);
    } catch (error) {
      throw refuse(`${flag}: ${messageOf(error)}`);
    }
  };

export const duration = (flag: string): ((text: string) => number) => option(flag, parseDuration);

export const wholeNumber = (flag: string, least: number, most: number): ((text: string) => number) =>
  option(flag, (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw refuse(`"${text}" is not a whole number from ${least} to ${most}.`);
  });

export function newHandle(text: string): string {
  const handle = handleSchema.safeParse(text);
  if (handle.success) return handle.data;
  throw refuse(`"${text}" cannot be a handle: ${firstIssue(handle.error)}`);
}

export const writeKey = option('--key', (text) => {
  // An empty key, as from an unset variable, would make every later message a repeat of the first.
  if (text.length > 0 && text.length <= 200) return text;
  throw refuse('a key has 1 to 200 characters.');
});

function checkLength(text: string): string {
  const [size, limit] = [byteLength(text), limits.contentBytes].map((bytes) => Math.ceil(bytes / 1024));
  if (byteLength(text) <= limits.contentBytes) return text;
  throw refuse(`The text has ${size} KiB, and a message holds ${limit} KiB. Send it in parts, or name a file.`);
}

/** A message's text: the words given, or standard input for `-`. */
export async function messageText(words: string[]): Promise<string> {
  const typed = words.join(' ');
  const text = typed === '-' ? (await readAll(process.stdin)).trimEnd() : typed;
  if (text.trim() === '') throw refuse(typed === '-' ? 'Standard input is empty.' : 'The text is empty.');
  return checkLength(text);
}
