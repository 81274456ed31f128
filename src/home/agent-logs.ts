// Where an agent's standard error and the transcripts of its turns are stored, and how to read them.
import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { WilcoError } from '../protocol/errors.ts';
import { MAX_RESULT_LENGTH } from '../protocol/host-operations.ts';
import type { TurnRef } from '../protocol/message-tags.ts';
import { listFolder } from './files.ts';
import type { Home } from './home.ts';

/** How far a follower has read: the transcripts up to a time, and the standard error up to a size. */
export const logsPositionSchema = z.object({
  time: z.number(),
  errorBytes: z.int().nonnegative(),
  heading: z.string(),
});

/** The content of a `logs` command. `turn` is a delivery's id, or a prefix of it. */
export const logsQuerySchema = z.object({
  lines: z.int().positive(),
  turn: z.string().min(1).optional(),
  /** Asks for a `LogsPage` as JSON, with what was written after this position. Null starts with the last lines. */
  after: logsPositionSchema.nullable().optional(),
});
export type LogsQuery = z.infer<typeof logsQuerySchema>;

/** Leaves room for the headings when both logs are shown. */
const MAX_SECTION_LENGTH = MAX_RESULT_LENGTH / 2 - 100;

export const errorLogPath = (home: Home, agent: string): string => home.path('logs', `agent-${agent}.log`);
export const rotatedPath = (path: string): string => `${path}.1`;
export const transcriptsDir = (home: Home, agent: string): string => home.path('logs', 'turns', agent);
export const transcriptName = ({ delivery, attempt }: TurnRef, at: number): string =>
  `${at}-${delivery}-${attempt}.txt`;

export const transcriptHeading = ({ delivery, attempt }: TurnRef): string =>
  `--- delivery ${delivery}, attempt ${attempt}`;

export function turnOfTranscript(name: string): TurnRef {
  const [, delivery = '', attempt = ''] = name.split('-');
  return { delivery, attempt: Number.parseInt(attempt, 10) };
}

/** File names, oldest first. */
export const listTranscripts = (dir: string): string[] =>
  listFolder(dir)
    .filter((name) => name.endsWith('.txt'))
    .sort();

/** At most the last `MAX_RESULT_LENGTH` of a file's bytes from `start` to `end`. */
export function readTail(path: string, start = 0, end = Number.POSITIVE_INFINITY): string {
  if (!existsSync(path)) return '';
  const file = openSync(path, 'r');
  try {
    const size = Math.min(fstatSync(file).size, end);
    const buffer = Buffer.alloc(Math.max(0, Math.min(size - start, MAX_RESULT_LENGTH)));
    return buffer.toString('utf8', 0, readSync(file, buffer, { position: size - buffer.length }));
  } finally {
    closeSync(file);
  }
}

/** A runtime's output must not be able to control the reader's terminal. */
export const printable = (text: string): string => stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');

/** The last lines of these files, read as if they were concatenated. */
function readLastLines(paths: string[], lines: number, maxLength: number): string {
  let text = '';
  for (const path of paths.toReversed()) {
    if (text.length > maxLength || text.split('\n').length > lines + 1) break;
    text = printable(readTail(path)) + text;
  }
  return text.trimEnd().split('\n').slice(-lines).join('\n').slice(-maxLength);
}

/** The end of the runtime's standard error and of its transcripts, or every attempt at one delivery. */
export function readAgentLogs(home: Home, agent: string, { lines, turn }: LogsQuery): string {
  const dir = transcriptsDir(home, agent);
  const deliveryOf = (name: string): string => turnOfTranscript(name).delivery;
  const names = listTranscripts(dir).filter((name) => !turn || deliveryOf(name).startsWith(turn.toLowerCase()));
  const paths = names.map((name) => join(dir, name));
  if (turn === undefined) {
    const errors = errorLogPath(home, agent);
    return [
      `== ${agent}: standard error ==`,
      readLastLines([rotatedPath(errors), errors], lines, MAX_SECTION_LENGTH) || '(nothing)',
      `\n== ${agent}: turns ==`,
      readLastLines(paths, lines, MAX_SECTION_LENGTH) || '(nothing)',
    ].join('\n');
  }

  const { size } = new Set(names.map(deliveryOf));
  if (size === 1) return readLastLines(paths, MAX_RESULT_LENGTH, MAX_RESULT_LENGTH);
  if (size > 1)
    throw new WilcoError('user_error', `${size} of ${agent}'s deliveries begin with ${turn}. Give more of the id.`);
  const fix = `Run \`wilco why ID\` to list a message's deliveries, or \`wilco agents logs ${agent}\` to see the latest turns.`;
  throw new WilcoError('not_found', `${agent} has no transcript for delivery ${turn}. ${fix}`);
}
