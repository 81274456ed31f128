// Pi's adapter reports no provider error at all, so the error is read from the end of Pi's own record of the session.

import { join } from 'node:path';
import { z } from 'zod';
import { type Executor, runCommand } from '../../core/executor.ts';
import { quote } from '../process/shell.ts';

const MAX_MAP_BYTES = 16 * 1024 * 1024;
const MAX_TAIL_BYTES = 256 * 1024;

const mapSchema = z.object({ sessions: z.record(z.string(), z.object({ sessionFile: z.string() })) });
const entrySchema = z.object({
  timestamp: z.string(),
  message: z.object({ stopReason: z.string(), errorMessage: z.string().optional() }),
});

/** The agent can replace these files with links or pipes, so they are read where its own commands run. */
const readTail = (executor: Executor, path: string, maxBytes: number): Promise<string> =>
  runCommand(executor, `test -f ${quote(path)} && tail -c ${maxBytes} < ${quote(path)}`);

export interface FinishedPrompt {
  sessionId: string;
  executor: Executor;
  sentAt: number;
}

/** Rejects if the record cannot be read. */
export async function readPiError({ sessionId, executor, sentAt }: FinishedPrompt): Promise<string | undefined> {
  const map = await readTail(executor, join(executor.userHome, '.pi', 'pi-acp', 'session-map.json'), MAX_MAP_BYTES);
  const path = mapSchema.parse(JSON.parse(map)).sessions[sessionId]?.sessionFile;
  if (!path) return undefined;
  // The first line is the file's header, or is cut.
  const lines = (await readTail(executor, path, MAX_TAIL_BYTES)).split('\n').slice(1);
  const line = lines.findLast((it) => it.includes('"role":"assistant"'));
  if (!line) return undefined;
  const { timestamp, message } = entrySchema.parse(JSON.parse(line));
  if (message.stopReason !== 'error' || Date.parse(timestamp) < sentAt) return undefined;
  return message.errorMessage ?? 'it gave no reason';
}
