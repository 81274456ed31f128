// Writes an agent's standard error and transcripts. A full disk is logged, and fails no turn.
import { appendFileSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Logger } from 'pino';
import { errorLogPath, rotatedPath, transcriptName, transcriptsDir, transcriptsIn } from '../../home/agent-logs.ts';
import { sizeOf } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import type { TurnRef } from '../../protocol/message-tags.ts';

const MiB = 1024 * 1024;
const ERROR_LOG_BYTES = 5 * MiB;
const TRANSCRIPT_BYTES = MiB;
const ENTRY_LENGTH = 50_000;
const KEPT_TRANSCRIPTS = 200;

/** Adds one entry to a turn's transcript. */
export type Note = (label: 'prompt' | 'text' | 'tool' | 'approval' | 'session' | 'outcome', text: string) => void;

function append(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  appendFileSync(path, text, { mode: 0o600 });
}

export function logErrors(home: Home, agent: string, text: string, log: Logger): void {
  const path = errorLogPath(home, agent);
  try {
    if (sizeOf(path) > ERROR_LOG_BYTES) renameSync(path, rotatedPath(path));
    append(path, text);
  } catch (err) {
    log.error({ err }, "Cannot write the runtime's log.");
  }
}

/** A prompt's request and an error's cause are at the end, so it is the middle that goes. */
const clipped = (text: string): string =>
  text.length <= ENTRY_LENGTH ? text : `${text.slice(0, ENTRY_LENGTH / 2)}\n[…]\n${text.slice(-ENTRY_LENGTH / 2)}`;

export function openTranscript(home: Home, agent: string, turn: TurnRef, log: Logger): Note {
  const dir = transcriptsDir(home, agent);
  const path = join(dir, transcriptName(turn, Date.now()));
  return (label, text) => {
    try {
      const size = sizeOf(path);
      if (size === 0) {
        for (const name of transcriptsIn(dir).slice(0, 1 - KEPT_TRANSCRIPTS)) rmSync(join(dir, name));
        append(path, `--- delivery ${turn.delivery}, attempt ${turn.attempt}\n`);
      }
      if (size > TRANSCRIPT_BYTES && label !== 'approval' && label !== 'outcome') return;
      append(path, `${new Date().toISOString()} ${label}: ${clipped(text).trimEnd().replaceAll('\n', '\n    ')}\n`);
    } catch (err) {
      log.error({ err }, 'Cannot write a transcript.');
    }
  };
}
