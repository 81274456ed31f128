// Writes an agent's standard error and transcripts. A full disk is logged, and does not fail the turn.
import { appendFileSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Logger } from 'pino';
import { errorLogPath, listTranscripts, rotatedPath, transcriptName, transcriptsDir } from '../../home/agent-logs.ts';
import { fileSizeOf } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import type { TurnRef } from '../../protocol/message-tags.ts';

const MiB = 1024 * 1024;
const MAX_ERROR_LOG_BYTES = 5 * MiB;
const MAX_TRANSCRIPT_BYTES = MiB;
const MAX_RECORD_LENGTH = 50_000;
const MAX_TRANSCRIPTS = 200;

/** Appends one record to a turn's transcript. */
export type TranscriptWriter = (
  label: 'prompt' | 'text' | 'tool' | 'approval' | 'question' | 'session' | 'outcome',
  text: string,
) => void;

function append(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  appendFileSync(path, text, { mode: 0o600 });
}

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

export function openTranscript(home: Home, agent: string, turn: TurnRef, log: Logger): TranscriptWriter {
  const dir = transcriptsDir(home, agent);
  const path = join(dir, transcriptName(turn, Date.now()));
  return (label, text) => {
    try {
      const size = fileSizeOf(path);
      if (size === 0) {
        for (const name of listTranscripts(dir).slice(0, 1 - MAX_TRANSCRIPTS)) rmSync(join(dir, name));
        append(path, `--- delivery ${turn.delivery}, attempt ${turn.attempt}\n`);
      }
      if (size > MAX_TRANSCRIPT_BYTES && label !== 'approval' && label !== 'outcome') return;
      append(
        path,
        `${new Date().toISOString()} ${label}: ${truncateMiddle(text).trimEnd().replaceAll('\n', '\n    ')}\n`,
      );
    } catch (err) {
      log.error({ err }, 'Cannot write a transcript.');
    }
  };
}
