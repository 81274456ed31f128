// The host's local socket, through which a process acts as one of the host's agents or chats. Each connection has one
// JSON request and one JSON reply. A request ends with a newline or with the end of the input, and a reply with the connection.

import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { errorBodySchema } from '../protocol/errors.ts';
import { eventSchema, hex64 } from '../protocol/event.ts';
import { type Attachment, attachmentSchema } from '../protocol/files.ts';
import type { MemoryEntry } from '../protocol/memory.ts';
import type { Output } from '../protocol/operations/index.ts';
import type { LocalFile } from './attachments.ts';
import { type ChatInbox, chatCommandSchema, hookRequestSchema } from './chat-messages.ts';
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

const key = z.string().min(1);
const postFields = {
  text: z.string(),
  within: z.number().positive().optional(),
  files: z.array(attachmentSchema).optional(),
  key,
};
const agent = z.string().optional();

const messageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('call'), name: z.string(), input: z.unknown() }),
  z.object({ type: z.literal('publish'), template: eventSchema.pick({ kind: true, tags: true, content: true }), key }),
  /** Posts where the turn's final message will go. */
  z.object({ type: z.literal('say'), ...postFields }),
  /** Asks someone in the turn's thread or, if that is not possible, wherever the DM rule allows. */
  z.object({ type: z.literal('ask'), to: z.string(), ...postFields }),
  z.object({ type: z.literal('turn') }),
  /** How many asks wait for the agent to finish what it is doing. */
  z.object({ type: z.literal('queue') }),
  /** Fetches a chat's unread messages. */
  z.object({ type: z.literal('recv') }),
  z.object({ type: z.literal('drift'), paths: z.array(z.string()).max(200), notes: z.boolean() }),
  /** Uploads files that the agent may read without approval. A relative path starts in the agent's directory. */
  z.object({ type: z.literal('upload'), paths: z.array(z.string().min(1)) }),
  /** Uploads a file that the caller has read. The host reads no path for an agent in a sandbox. */
  z.object({ type: z.literal('upload_content'), name: z.string().min(1), mimeType: z.string(), base64: z.string() }),
  /** The directory that the caller's turn works in. */
  z.object({ type: z.literal('directory') }),
  /** Saves a message's files where the agent may read them. */
  z.object({ type: z.literal('download'), id: z.string() }),
  z.object({ type: z.literal('recall'), agent, slug: z.string().optional() }),
  z.object({ type: z.literal('memorize'), agent, slug: z.string(), value: z.string().nullable() }),
]);
export type LocalMessage = z.infer<typeof messageSchema>;

export const agentRequestSchema = z.object({
  agent: hex64,
  /** The id, or a prefix of the id, of the thread of the caller's turn, if the caller knows it. */
  thread: z.string().min(1).optional(),
  message: messageSchema,
});
export type AgentRequest = z.infer<typeof agentRequestSchema>;

export const localRequestSchema = z.union([
  agentRequestSchema,
  z.object({ hook: hookRequestSchema }),
  z.object({ order: chatCommandSchema }),
]);
export type LocalRequest = z.input<typeof localRequestSchema>;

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
