// Writes an agent's standard error and transcripts. A full disk is logged, and does not fail the turn.
import { appendFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import {
  errorLogPath,
  listTranscripts,
  rotatedPath,
  transcriptHeading,
  transcriptName,
  transcriptsDir,
} from '../../home/agent-logs.ts';
import { fileSizeOf, withFolderOf } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import type { TurnRef } from '../../protocol/message-tags.ts';

const MiB = 1024 * 1024;
const MAX_ERROR_LOG_BYTES = 5 * MiB;
const MAX_TRANSCRIPT_BYTES = MiB;
/** Tools' output has its own limit, so that it cannot push out the rest. */
const MAX_OUTPUT_BYTES = 2 * MiB;
const MAX_RECORD_LENGTH = 50_000;
const MAX_TRANSCRIPTS = 200;

const FULL_NOTES = {
  output: "[This transcript has no room for more of the tools' output.]",
  other: "[This transcript is full. From here on it leaves out the agent's text and its tool calls.]",
};

/** Appends one record to a turn's transcript. */
export type TranscriptWriter = (
  label: 'prompt' | 'text' | 'tool' | 'output' | 'approval' | 'question' | 'session' | 'outcome',
  text: string,
) => void;

const append = (path: string, text: string): void =>
  withFolderOf(path, () => appendFileSync(path, text, { mode: 0o600 }));

export function appendErrorLog(home: Home, agent: string, text: string, log: Logger): void {
  const path = errorLogPath(home, agent);
  try {
    if (fileSizeOf(path) > MAX_ERROR_LOG_BYTES) renameSync(path, rotatedPath(path));
    append(path, text);
  } catch (err) {
    log.error({ err }, "Cannot write the runtime's log.");
  }
}

/** Drops the middle, because a prompt's request and an error's cause are at the end. */
const truncateMiddle = (text: string): string =>
  text.length <= MAX_RECORD_LENGTH
    ? text
    : `${text.slice(0, MAX_RECORD_LENGTH / 2)}\n[…]\n${text.slice(-MAX_RECORD_LENGTH / 2)}`;

/** Each folder's transcripts, oldest first. Only the host adds any, so it lists a folder once and not in every turn. */
const transcriptsIn = new Map<string, string[]>();

/** Returns its path. Transcripts are ordered by name, so its name is the last even if the clock has been set back. */
function startTranscript(dir: string, turn: TurnRef): string {
  const earlier = transcriptsIn.get(dir) ?? listTranscripts(dir);
  const newest = Number.parseInt(earlier.at(-1) ?? '', 10) || 0;
  const name = transcriptName(turn, Math.max(Date.now(), newest + 1));
  transcriptsIn.set(dir, [...earlier.slice(1 - MAX_TRANSCRIPTS), name]);
  for (const old of earlier.slice(0, 1 - MAX_TRANSCRIPTS)) rmSync(join(dir, old), { force: true });
  const path = join(dir, name);
  append(path, `${transcriptHeading(turn)}\n`);
  return path;
}

export function openTranscript(home: Home, agent: string, turn: TurnRef, log: Logger): TranscriptWriter {
  const dir = transcriptsDir(home, agent);
  let path: string | undefined;
  const room = { output: MAX_OUTPUT_BYTES, other: MAX_TRANSCRIPT_BYTES };
  return (label, text) => {
    try {
      if (path === undefined || fileSizeOf(path) === 0) path = startTranscript(dir, turn);
      const share = label === 'output' ? 'output' : 'other';
      const hadRoom = room[share] > 0;
      if (!hadRoom && label !== 'approval' && label !== 'outcome') return;
      const record = `${new Date().toISOString()} ${label}: ${truncateMiddle(text).trimEnd().replaceAll('\n', '\n    ')}\n`;
      room[share] -= Buffer.byteLength(record);
      append(path, hadRoom && room[share] <= 0 ? `${record}    ${FULL_NOTES[share]}\n` : record);
    } catch (err) {
      log.error({ err }, 'Cannot write a transcript.');
    }
  };
}
