// Pi's adapter reports no provider error at all, so the error is read from the end of Pi's own record of the session.
import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';

const MAX_MAP_BYTES = 16 * 1024 * 1024;
const MAX_TAIL_BYTES = 256 * 1024;

const mapSchema = z.object({ sessions: z.record(z.string(), z.object({ sessionFile: z.string() })) });
const entrySchema = z.object({
  timestamp: z.string(),
  message: z.object({ stopReason: z.string(), errorMessage: z.string().optional() }),
});

/** The agent can replace these files, so a pipe in their place must not block the host. */
async function readTail(path: string, maxBytes: number): Promise<string> {
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const { size } = await file.stat();
    const tail = Buffer.alloc(Math.min(size, maxBytes));
    const { bytesRead } = await file.read({ buffer: tail, position: size - tail.length });
    return tail.toString('utf8', 0, bytesRead);
  } finally {
    await file.close();
  }
}

export interface FinishedPrompt {
  sessionId: string;
  /** The runtime's HOME. */
  userHome: string;
  sentAt: number;
}

/** Rejects if the record cannot be read. */
export async function readPiError({ sessionId, userHome, sentAt }: FinishedPrompt): Promise<string | undefined> {
  const map = await readTail(join(userHome, '.pi', 'pi-acp', 'session-map.json'), MAX_MAP_BYTES);
  const path = mapSchema.parse(JSON.parse(map)).sessions[sessionId]?.sessionFile;
  if (!path) return undefined;
  // The first line is the file's header, or is cut.
  const lines = (await readTail(path, MAX_TAIL_BYTES)).split('\n').slice(1);
  const line = lines.findLast((it) => it.includes('"role":"assistant"'));
  if (!line) return undefined;
  const { timestamp, message } = entrySchema.parse(JSON.parse(line));
  if (message.stopReason !== 'error' || Date.parse(timestamp) < sentAt) return undefined;
  return message.errorMessage ?? 'it gave no reason';
}
