// Where an agent's standard error and its turns' transcripts are kept, and how they are read.
import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { WilcoError } from '../protocol/errors.ts';
import { RESULT_LENGTH } from '../protocol/host-operations.ts';
import type { TurnRef } from '../protocol/message-tags.ts';
import { namesIn } from './files.ts';
import type { Home } from './home.ts';

/** The content of a `logs` command. `turn` is a delivery's id, or the start of one. */
export const logsQuerySchema = z.object({ lines: z.int().positive(), turn: z.string().min(1).optional() });
export type LogsQuery = z.infer<typeof logsQuerySchema>;

/** Leaves room for the headings when both logs are shown. */
const HALF = RESULT_LENGTH / 2 - 100;

export const errorLogPath = (home: Home, agent: string): string => home.path('logs', `agent-${agent}.log`);
export const rotatedPath = (path: string): string => `${path}.1`;
export const transcriptsDir = (home: Home, agent: string): string => home.path('logs', 'turns', agent);
export const transcriptName = ({ delivery, attempt }: TurnRef, at: number): string =>
  `${at}-${delivery}-${attempt}.txt`;

/** File names, oldest first. */
export const transcriptsIn = (dir: string): string[] =>
  namesIn(dir)
    .filter((name) => name.endsWith('.txt'))
    .sort();

function endOfFile(path: string): string {
  if (!existsSync(path)) return '';
  const file = openSync(path, 'r');
  try {
    const { size } = fstatSync(file);
    const buffer = Buffer.alloc(Math.min(size, RESULT_LENGTH));
    return buffer.toString('utf8', 0, readSync(file, buffer, { position: size - buffer.length }));
  } finally {
    closeSync(file);
  }
}

/** A runtime's output must not steer the reader's terminal. */
const printable = (text: string): string => stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');

/** The last lines of files that follow one another. */
function endOfFiles(paths: string[], lines: number, length: number): string {
  let text = '';
  for (const path of paths.toReversed()) {
    if (text.length > length || text.split('\n').length > lines + 1) break;
    text = printable(endOfFile(path)) + text;
  }
  return text.trimEnd().split('\n').slice(-lines).join('\n').slice(-length);
}

/** The end of the runtime's standard error and of its transcripts, or every attempt at one delivery. */
export function readAgentLogs(home: Home, agent: string, { lines, turn }: LogsQuery): string {
  const dir = transcriptsDir(home, agent);
  const deliveryOf = (name: string): string => name.split('-')[1] ?? '';
  const names = transcriptsIn(dir).filter((name) => deliveryOf(name).startsWith(turn?.toLowerCase() ?? ''));
  const paths = names.map((name) => join(dir, name));
  if (turn === undefined) {
    const errors = errorLogPath(home, agent);
    return [
      `== ${agent}: standard error ==`,
      endOfFiles([rotatedPath(errors), errors], lines, HALF) || '(nothing)',
      `\n== ${agent}: turns ==`,
      endOfFiles(paths, lines, HALF) || '(nothing)',
    ].join('\n');
  }

  const { size } = new Set(names.map(deliveryOf));
  if (size === 1) return endOfFiles(paths, RESULT_LENGTH, RESULT_LENGTH);
  if (size > 1) throw new WilcoError('user_error', `${size} of ${agent}'s deliveries begin with ${turn}. Give more.`);
  const fix = `\`wilco why ID\` lists a message's deliveries, and \`wilco agents logs ${agent}\` shows the last turns.`;
  throw new WilcoError('not_found', `${agent} has no transcript of a delivery ${turn}. ${fix}`);
}
