// Terminal chats and their rooms.
import { z } from 'zod';
import { WilcoError } from './errors.ts';
import { DAY } from './time.ts';

export const harnessNames = ['claude', 'codex', 'gemini'] as const;
export const harnessSchema = z.enum(harnessNames);
export type Harness = z.infer<typeof harnessSchema>;

export const harnessTitles: Record<Harness, string> = { claude: 'Claude Code', codex: 'Codex', gemini: 'Gemini CLI' };

/** 0: a running turn is nudged. 1: a nudge also keeps a turn from ending. 2: a nudge also wakes an idle chat. */
export const autonomySchema = z.literal([0, 1, 2]);
export type Autonomy = z.infer<typeof autonomySchema>;
export const FULL_AUTONOMY = 2;

export const lowestAutonomy = (...levels: Autonomy[]): Autonomy => Math.min(FULL_AUTONOMY, ...levels) as Autonomy;

export function parseAutonomy(text: string): Autonomy {
  if (/^[012]$/.test(text.trim())) return Number(text) as Autonomy;
  const levels = '0 (nudge a running turn), 1 (also keep it from ending) or 2 (also wake an idle chat)';
  throw new WilcoError('user_error', `"${text}" is not a level of autonomy. Give ${levels}.`);
}

/** `approval`: the chat is waiting at a permission prompt. */
export const chatActivitySchema = z.enum(['idle', 'working', 'approval']);
export type ChatActivity = z.infer<typeof chatActivitySchema>;

export const sessionSchema = z.string().regex(/^[0-9a-f]{16}$/);

/** How long a chat that has ended is remembered. */
export const RESUMABLE_FOR_MS = 30 * DAY;

const ROOM = /^(repo|shared):[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,79}$/u;
export const roomSchema = z.string().regex(ROOM);
export const MAX_ROOMS = 50;

export const isRoom = ({ type, name }: { type: string; name: string }): boolean => type === 'stream' && ROOM.test(name);

/** Normalizes a room name as people type it: in any case, and with or without the prefix `shared:`. */
export function roomName(typed: string): string {
  const plain = typed.trim().replace(/^#/, '').replace(/:\s+/, ':').normalize().toLowerCase();
  const name = plain.includes(':') ? plain : `shared:${plain}`;
  if (ROOM.test(name)) return name;
  const form = "repo:NAME, shared:NAME or just NAME, with up to 80 letters, digits, '.', '-' and '_'";
  throw new WilcoError('user_error', `"${typed.slice(0, 100)}" is not a room. Write ${form}.`);
}

/** Turns a folder's name into a valid name for a `repo:` room. */
export const toRepoName = (folder: string): string =>
  [
    ...folder
      .normalize()
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, '-')
      .replace(/^[^\p{L}\p{N}_]+|-$/gu, ''),
  ]
    .slice(0, 80)
    .join('') || 'root';
