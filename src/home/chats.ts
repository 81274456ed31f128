// The chats of this home's host: one private file each, named by session id. Those that have ended lie apart.
import { rmSync } from 'node:fs';
import { z } from 'zod';
import { authTagSchema } from '../protocol/attestation.ts';
import { hex64 } from '../protocol/event.ts';
import { respondToSchema } from '../protocol/shapes.ts';
import { autonomySchema, harnessSchema, sessionSchema } from '../protocol/terminal-chats.ts';
import { namesIn, readJson, writeJson } from './files.ts';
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
  /** Null if it joined by hand. */
  harness: harnessSchema.nullable(),
  /** The harness's own ids for it, oldest first. Each `/clear` adds one. */
  keys: z.array(z.string()),
  /** The harness's, where it is known. */
  process: processSchema.nullable(),
  /** What it takes to run the harness's own command, and to find its settings, as the chat would. */
  env: z.record(z.string(), z.string()),
  repository: z.object({ name: z.string(), root: z.string() }),
  autonomy: autonomySchema,
  respondTo: respondToSchema,
  pendingJoin: pendingJoinSchema.nullable().default(null),
  /** Whether a hook has ever waited to wake it. */
  hadWaiter: z.boolean(),
  everDelivered: z.boolean(),
  joinedAt: z.number(),
  leftAt: z.number().nullable(),
  /** It was told to leave, so its conversation may well go on without it. */
  dismissed: z.boolean().optional(),
});
export type ChatRecord = z.infer<typeof chatSchema>;

type Shelf = 'present' | 'left';

export const chatPath = (home: Home, shelf: Shelf, session: string): string =>
  home.path('chats', shelf, `${session}.json`);

export const readChat = (home: Home, shelf: Shelf, session: string): ChatRecord | undefined =>
  readJson(chatPath(home, shelf, session), chatSchema);

export const sessionsOf = (home: Home, shelf: Shelf): string[] =>
  namesIn(home.path('chats', shelf)).flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);

/** Oldest first. */
export const listChats = (home: Home, shelf: Shelf = 'present'): ChatRecord[] =>
  sessionsOf(home, shelf)
    .flatMap((session) => readChat(home, shelf, session) ?? [])
    .sort((a, b) => a.joinedAt - b.joinedAt);

export function saveChat(home: Home, chat: ChatRecord): void {
  const [shelf, other] = chat.leftAt === null ? (['present', 'left'] as const) : (['left', 'present'] as const);
  writeJson(chatPath(home, shelf, chat.session), chat);
  rmSync(chatPath(home, other, chat.session), { force: true });
}

export function forgetChat(home: Home, session: string): void {
  for (const shelf of ['present', 'left'] as const) rmSync(chatPath(home, shelf, session), { force: true });
}
