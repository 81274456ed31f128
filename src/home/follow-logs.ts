// Reads what an agent's logs have gained since a position. The position is small, because it travels in a command.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { MAX_RESULT_LENGTH } from '../protocol/host-operations.ts';
import {
  errorLogPath,
  type LogsQuery,
  listTranscripts,
  logsPositionSchema,
  printable,
  readTail,
  rotatedPath,
  transcriptHeading,
  transcriptsDir,
  turnOfTranscript,
} from './agent-logs.ts';
import { fileSizeOf } from './files.ts';
import type { Home } from './home.ts';

export const logsPageSchema = z.object({ text: z.string(), position: logsPositionSchema });
export type LogsPage = z.infer<typeof logsPageSchema>;

interface TranscriptRecord {
  heading: string;
  time: number;
  text: string;
}

/** A record gets its time just before it is written, so the newest moments are left for the next read. */
const SETTLE_MS = 250;
/** Some file systems keep a file's time only to two seconds. */
const FILE_TIME_PRECISION_MS = 2000;
/** Half of a command's result, less the position, because JSON may double the text. */
const MAX_PAGE_LENGTH = MAX_RESULT_LENGTH / 2 - 1000;
const SKIPPED = '[Some lines are skipped, because the logs grew too fast.]\n';

/** Only a record's first line starts with its time. The others are indented. */
function readRecords(dir: string, name: string): TranscriptRecord[] {
  const heading = transcriptHeading(turnOfTranscript(name));
  return readTail(join(dir, name))
    .split(/(?<=\n)(?=\d{4}-)/)
    .filter((text) => /^\d{4}-/.test(text))
    .map((text) => ({ heading, time: Date.parse(text.slice(0, text.indexOf(' '))), text }));
}

/** The records of turns that run at the same time are merged in order. */
function readRecordsBetween(dir: string, { lines, turn = '', after }: LogsQuery, until: number): TranscriptRecord[] {
  const since = after?.time ?? 0;
  const records: TranscriptRecord[] = [];
  for (const name of listTranscripts(dir).toReversed()) {
    if (!after && records.length >= lines) break;
    const changedAt = statSync(join(dir, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (changedAt + FILE_TIME_PRECISION_MS < since || !turnOfTranscript(name).delivery.startsWith(turn.toLowerCase()))
      continue;
    records.unshift(...readRecords(dir, name).filter(({ time }) => time > since && time <= until));
  }
  return records.sort((a, b) => a.time - b.time);
}

function readErrors(path: string, start: number, end: number): string {
  return end >= start ? readTail(path, start, end) : readTail(rotatedPath(path), start) + readTail(path, 0, end);
}

const lastLines = (text: string, lines: number): string =>
  text
    .split(/(?<=\n)/)
    .slice(-lines)
    .join('');

export function readLogsPage(home: Home, agent: string, query: LogsQuery): LogsPage {
  const { lines, turn, after } = query;
  const errorLog = errorLogPath(home, agent);
  const [time, errorBytes] = [Date.now() - SETTLE_MS, fileSizeOf(errorLog)];
  let heading = after?.heading ?? '';
  const withHeading = (section: { heading: string; text: string }): string => {
    const isNew = section.heading !== heading;
    heading = section.heading;
    return isNew ? `${heading}\n${section.text}` : section.text;
  };

  const errors = turn === undefined ? readErrors(errorLog, after?.errorBytes ?? 0, errorBytes) : '';
  const sections = [
    errors && withHeading({ heading: '--- standard error', text: errors.replace(/\n?$/, '\n') }),
    readRecordsBetween(transcriptsDir(home, agent), query, time).map(withHeading).join(''),
  ];
  const text = printable(sections.map((section) => (after ? section : lastLines(section, lines))).join(''));
  const bounded = text.length > MAX_PAGE_LENGTH ? SKIPPED + text.slice(-MAX_PAGE_LENGTH) : text;
  return { text: bounded, position: { time, errorBytes, heading } };
}
