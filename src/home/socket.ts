// The host's local socket, through which a process acts as one of the host's agents or chats. Each connection has one
// JSON request and one JSON reply. A request ends with a newline or with the end of the input, and a reply with the connection.

import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { errorBodySchema } from '../protocol/errors.ts';
import type { Attachment } from '../protocol/files.ts';
import type { MemoryEntry } from '../protocol/memory.ts';
import type { Output } from '../protocol/operations/index.ts';
import type { LocalFile } from './attachments.ts';
import type { ChatInbox } from './chat-messages.ts';
import type { Home } from './home.ts';

const SOCKET_NAME = 'host.sock';
/** macOS allows 103 bytes and Linux 107. A longer path is silently truncated. */
const MAX_SOCKET_PATH_BYTES = 100;

export const socketPath = (home: Home): string => home.path('run', SOCKET_NAME);

/** Calls `use` with a path to the socket that is short enough to use, through a temporary symlink if necessary. */
export async function withSocketPath<Result>(home: Home, use: (path: string) => Promise<Result>): Promise<Result> {
  if (Buffer.byteLength(socketPath(home)) <= MAX_SOCKET_PATH_BYTES) return use(socketPath(home));
  // Not TMPDIR, which may be long itself.
  const tempDir = mkdtempSync('/tmp/wilco-');
  try {
    symlinkSync(home.path('run'), join(tempDir, 'run'));
    return await use(join(tempDir, 'run', SOCKET_NAME));
  } finally {
    rmSync(tempDir, { recursive: true });
  }
}

export interface LocalResults {
  call: unknown;
  publish: Output<'publish'>;
  say: Output<'publish'>;
  ask: Output<'publish'> & { to: string };
  /** `delivery` is the ask that the turn serves, or else the result that woke it. */
  turn: { delivery: string; channel: string; thread: string; task: string };
  queue: number;
  recv: ChatInbox;
  drift: Array<{ path: string; state: 'unread' | 'unchanged' | 'changed' }>;
  upload: Attachment[];
  upload_content: Attachment;
  directory: string;
  download: LocalFile[];
  recall: MemoryEntry[];
  memorize: null;
}

export const localReplySchema = z.union([
  z.object({ failure: errorBodySchema }),
  /** `now` is the relay's time. */
  z.object({ result: z.unknown(), now: z.number() }),
]);
export type LocalReply = z.infer<typeof localReplySchema>;
