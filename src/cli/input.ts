// Argument parsers. Commander runs the options' parsers before the action, so bad input changes nothing.
import { text as readAll } from 'node:stream/consumers';
import { firstIssue, messageOf, WilcoError } from '../protocol/errors.ts';
import { byteLength } from '../protocol/event.ts';
import { handleSchema } from '../protocol/handles.ts';
import { limits } from '../protocol/limits.ts';
import { parseDuration } from '../protocol/time.ts';

export const userError = (message: string): WilcoError => new WilcoError('user_error', message);

/** Wraps a parser so that its errors name the option. */
export const optionParser =
  <Value>(flag: string, parse: (text: string) => Value) =>
  (text: string): Value => {
    try {
      return parse(text);
    } catch (error) {
      throw userError(`${flag}: ${messageOf(error)}`);
    }
  };

export const durationParser = (flag: string): ((text: string) => number) => optionParser(flag, parseDuration);

/** Reads a duration before `now`, such as `12h`, or a date. A date with no zone is in local time. */
export function parsePastTime(text: string, now: number): number {
  if (!/^\d{4}-/.test(text)) return now - parseDuration(text);
  const [, day, time = '00:00'] = /^(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/.exec(text) ?? [];
  const at = Date.parse(`${day}T${time}`);
  if (Number.isNaN(at)) throw userError(`"${text}" is not a date. Write it like 2026-03-01 or 2026-03-01T09:30.`);
  return at;
}

/** An empty value, as from a script's unset variable, would match every revision. */
export function parseRevisionOption(text: string): string {
  if (text.length >= 4) return text;
  throw new WilcoError(
    'conflict',
    `"${text}" is no revision. Give at least 4 digits of a hash from \`wilco tasks ID\`.`,
  );
}

export const integerParser = (flag: string, min: number, max: number): ((text: string) => number) =>
  optionParser(flag, (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw userError(`"${text}" is not a whole number from ${min} to ${max}.`);
  });

export function parseHandleArgument(text: string): string {
  const handle = handleSchema.safeParse(text);
  if (handle.success) return handle.data;
  throw userError(`"${text}" cannot be a handle: ${firstIssue(handle.error)}`);
}

export const parseKeyOption = optionParser('--key', (text) => {
  // An empty key, such as an unset variable gives, would make every later message a duplicate of the first.
  if (text.length > 0 && text.length <= 200) return text;
  throw userError('a key must have 1 to 200 characters.');
});

function checkLength(text: string): string {
  const [size, limit] = [byteLength(text), limits.contentBytes].map((bytes) => Math.ceil(bytes / 1024));
  if (byteLength(text) <= limits.contentBytes) return text;
  throw userError(
    `The text is ${size} KiB, but the limit for a message is ${limit} KiB. Send it in parts, or as a file.`,
  );
}

/** A message's text: the arguments, or standard input for `-`. */
export async function readMessageText(words: string[]): Promise<string> {
  const argument = words.join(' ');
  const text = argument === '-' ? (await readAll(process.stdin)).trimEnd() : argument;
  if (text.trim() === '') throw userError(argument === '-' ? 'Standard input is empty.' : 'The text is empty.');
  return checkLength(text);
}
