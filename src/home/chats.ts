// The terminal chats of this home's host. Each has one private file, named by session id. Chats that have left are in a
// separate folder.
import { rmSync } from 'node:fs';
import { z } from 'zod';
import { respondToSchema } from '../protocol/agent-settings.ts';
import { authTagSchema } from '../protocol/attestation.ts';
import { hex64 } from '../protocol/event.ts';
import { autonomySchema, harnessSchema, sessionSchema } from '../protocol/terminal-chats.ts';
import { listFolder, readJson, writeJson } from './files.ts';
import type { Home } from './home.ts';
import { processSchema } from './processes.ts';

/** Changes that the relay has yet to confirm. */
const pendingJoinSchema = z.object({
  exactName: z.boolean(),
  joins: z.array(z.string()),
  leaves: z.array(z.string()),
  duplicates: z.array(hex64),
});
export type PendingJoin = z.infer<typeof pendingJoinSchema>;

const chatSchema = z.object({
  session: sessionSchema,
  name: z.string(),
  pubkey: hex64,
  nsec: z.string(),
  authTag: authTagSchema,
  /** Null if the chat joined with `wilco join`. */
  harness: harnessSchema.nullable(),
  /** The harness's own ids for the chat, oldest first. Each `/clear` adds one. */
  keys: z.array(z.string()),
  /** The harness's process, if known. */
  process: processSchema.nullable(),
  /** The variables needed to run the harness's command, and to find its settings, as the chat would. */
  env: z.record(z.string(), z.string()),
  repository: z.object({ name: z.string(), root: z.string() }),
  autonomy: autonomySchema,
  respondTo: respondToSchema,
  pendingJoin: pendingJoinSchema.nullable().default(null),
  /** Whether a hook has ever waited to wake the chat. */
  hadWaiter: z.boolean(),
  everDelivered: z.boolean(),
  joinedAt: z.number(),
  leftAt: z.number().nullable(),
  /** The chat was removed by `wilco leave`, so its conversation may still be running in the harness. */
  dismissed: z.boolean().optional(),
});
export type ChatRecord = z.infer<typeof chatSchema>;

type ChatFolder = 'present' | 'left';

export const chatPath = (home: Home, folder: ChatFolder, session: string): string =>
  home.path('chats', folder, `${session}.json`);

export const readChat = (home: Home, folder: ChatFolder, session: string): ChatRecord | undefined =>
  readJson(chatPath(home, folder, session), chatSchema);

export const listChatSessions = (home: Home, folder: ChatFolder): string[] =>
  listFolder(home.path('chats', folder)).flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);

/** Oldest first. */
export const listChats = (home: Home, folder: ChatFolder = 'present'): ChatRecord[] =>
  listChatSessions(home, folder)
    .flatMap((session) => readChat(home, folder, session) ?? [])
    .sort((a, b) => a.joinedAt - b.joinedAt);

export function saveChat(home: Home, chat: ChatRecord): void {
  const [folder, other] = chat.leftAt === null ? (['present', 'left'] as const) : (['left', 'present'] as const);
  writeJson(chatPath(home, folder, chat.session), chat);
  rmSync(chatPath(home, other, chat.session), { force: true });
}

export function deleteChat(home: Home, session: string): void {
  for (const folder of ['present', 'left'] as const) rmSync(chatPath(home, folder, session), { force: true });
}
