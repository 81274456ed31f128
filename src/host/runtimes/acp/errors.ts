// Turns whatever a runtime gives as its reason for failing into one plain line.
import { RequestError } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { messageOf } from '../../../protocol/errors.ts';
import { jsonOf } from '../../../protocol/event.ts';
import { SECOND } from '../../../protocol/time.ts';
import { classifyProviderError, httpStatusOf, type ProviderError, RuntimeFailure } from '../failures.ts';
import { parseResetTime } from '../reset-time.ts';
import { stripControlCodes } from './escapes.ts';

const MAX_LINE_LENGTH = 300;
/** Longer than any message. The rest is a page or a stack trace. */
const MAX_ERROR_LENGTH = 20_000;
const JSON_MESSAGE = /"(?:message|msg|detail|error)":\s*("(?:[^"\\\n]|\\.)+")/i;
/** What runtimes put before the provider's own words, often several deep. */
const PREFIXES = new RegExp(
  `^(?:(?:${[
    'Internal error',
    'API Error',
    'Error(?: code)?',
    'Request failed',
    'API call failed after \\d+ retries',
    '(?:Bad request|Server error|Request rejected) \\(\\d{3}[^)]*\\)(?: at \\S+(?=: ))?',
    'Server error',
    'Rate limit exceeded(?=: )',
    'unexpected status \\d{3}[^:]*',
  ].join('|')})\\s*[:·]\\s*|(?:HTTP )?[45]\\d\\d(?::| -)? |❌ )+`,
);

const detailsSchema = z.union([
  z.string(),
  z.object({ details: z.string() }).transform(({ details }) => details),
  z.object({ message: z.string() }).transform(({ message }) => message),
]);

/** Providers' errors are JSON, and a gateway may wrap one in another. */
function innermostMessage(text: string): string {
  const quoted = JSON_MESSAGE.exec(stripControlCodes(text).replaceAll('\t', ' '))?.[1];
  const message = jsonOf(z.string()).safeParse(quoted).data;
  return message ? innermostMessage(message) : text;
}

export function toOneLine(text: string): string {
  const line = stripControlCodes(text).replace(/\s+/g, ' ').trim();
  return line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line;
}

function plainCauseOf({ message, data }: ProviderError): string {
  const given = (message === 'Internal error' && detailsSchema.safeParse(data).data) || message;
  const [paragraph = ''] = innermostMessage(given.slice(0, MAX_ERROR_LENGTH))
    .trim()
    .split(/\n\n|\n[^\S\n]+at /);
  const cause = paragraph.replace(PREFIXES, '').replace(/, url: .*|(\[?\{\s*["']|<!doctype|<html).*/is, '');
  return toOneLine(cause) || 'it gave no reason';
}

/** The hold ends at the time that its line names, so a time that was only in the error's data is put in the line. */
function describeReset(line: string, raw: string): string {
  const now = Date.now();
  const at = parseResetTime(line, now) === null ? parseResetTime(raw, now) : null;
  if (at === null) return '';
  const seconds = Math.ceil((at - now) / SECOND);
  return ` (try again in ${seconds < 600 ? `${seconds} s` : `${Math.ceil(seconds / 60)} min`})`;
}

export function toProviderFailure(error: ProviderError): RuntimeFailure {
  const { code, message, data } = error;
  const raw = `${message}${code ? ` (${code})` : ''}${data ? ` ${JSON.stringify(data)}` : ''}`;
  const [kind, status] = [classifyProviderError(error), httpStatusOf(error)];
  const isRefusal = status ? status < 500 : kind !== 'other' && kind !== 'session';
  const subject = isRefusal
    ? 'the model provider refused the request'
    : `the ${status ? 'model provider' : 'runtime'} failed`;
  const line = `${subject}${status ? ` (${status})` : ''}: ${plainCauseOf(error)}`;
  return new RuntimeFailure(kind, kind === 'quota' ? line + describeReset(line, raw) : line, raw);
}

export function toRuntimeFailure(error: unknown): RuntimeFailure {
  if (error instanceof RuntimeFailure) return error;
  return error instanceof RequestError ? toProviderFailure(error) : new RuntimeFailure('other', messageOf(error));
}

/** The reason for an error from an ACP request, with no subject. */
export const causeOf = (error: unknown): string =>
  error instanceof RequestError ? plainCauseOf(error) : messageOf(error);

/** Adds the line of a process's last words that is most likely to say why it ended. */
export function withLastWords(sentence: string, stderr: string): string {
  const lines = stderr.split('\n').filter((line) => line.trim() !== '' && !/^\s+at /.test(line));
  const line = lines.findLast((it) => /error\b|not found|cannot|fatal|panic/i.test(it)) ?? lines.at(-1);
  return line ? `${sentence}: ${toOneLine(innermostMessage(line))}` : sentence;
}
