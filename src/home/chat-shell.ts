// Which chat a command or a tool call comes from. It reads only files and the process table.

import { WilcoError } from '../protocol/errors.ts';
import { didYouMean } from '../protocol/nearest.ts';
import { type Harness, sessionSchema } from '../protocol/terminal-chats.ts';
import type { AgentShell } from './agent-shell.ts';
import { ownerOf } from './agents.ts';
import { ancestors } from './ancestors.ts';
import { type ChatRecord, listChats, readChat } from './chats.ts';
import type { Home } from './home.ts';

export interface ChatShell extends AgentShell {
  session: string;
}

const shellOf = (home: Home, { pubkey, name, authTag, session }: ChatRecord, source: string): ChatShell => ({
  ...{ home, pubkey, name, session, source },
  owner: ownerOf({ authTag }),
  thread: undefined,
});

function unknownSession(home: Home, typed: string, session: string | undefined): WilcoError {
  const present = listChats(home);
  const keyed = [...present, ...listChats(home, 'left')].find(({ keys }) => keys.includes(typed));
  if (keyed) {
    const cause = `${typed} is the harness key of ${keyed.name}, not a session id.`;
    return new WilcoError('user_error', `${cause} Use --session ${keyed.session}.`);
  }
  const left = session === undefined ? undefined : readChat(home, 'left', session);
  if (left) {
    const fix = 'Resume it, or run `wilco join` with its --key.';
    return new WilcoError('not_found', `The chat ${left.name} (session ${session}) has left. ${fix}`);
  }
  const known = present.map((chat) => chat.session);
  const cause = `No chat on this machine has the session id ${typed}.${didYouMean(typed, known)}`;
  return new WilcoError('not_found', `${cause} \`wilco who\` lists them.`);
}

export function chatBySession(home: Home, typed: string): ChatShell {
  const session = sessionSchema.safeParse(typed.trim().toLowerCase()).data;
  const chat = session === undefined ? undefined : readChat(home, 'present', session);
  if (!chat) throw unknownSession(home, typed.trim(), session);
  return shellOf(home, chat, `session ${chat.session}, through the host`);
}

export interface Clues {
  /** A harness key that came with the call. */
  key?: string;
  /** The harness that has started this process as its MCP server. */
  harness?: Harness;
  /** Whether descent from a chat's process is enough. For a command it is only if the harness's variables say so. */
  byDescent?: boolean;
  env?: NodeJS.ProcessEnv;
}

/** Of several in one process, the first. */
function nearestAbove(chats: ChatRecord[]): ChatRecord | undefined {
  if (chats.length === 0) return undefined;
  return ancestors().flatMap(({ pid }) => chats.filter(({ process }) => process?.pid === pid))[0];
}

/**
 * The chat in whose harness this process runs, if any. Descent counts for more than a variable, which goes stale in an
 * MCP server, and is inherited by any harness that a chat starts.
 */
export function findChatShell(home: Home, clues: Clues = {}): ChatShell | undefined {
  const { key, harness, byDescent, env = process.env } = clues;
  const keys = key ? [key] : [env.CODEX_THREAD_ID, env.CLAUDE_CODE_SESSION_ID].filter((it) => it !== undefined);
  if (keys.length === 0 && !byDescent && !env.GEMINI_CLI) return undefined;
  const chats = listChats(home).filter((chat) => !harness || (chat.harness ?? harness) === harness);
  const named = keys.flatMap((wanted) => chats.filter((chat) => chat.keys.includes(wanted)));
  // Codex's chats share one process, which so tells nothing.
  const mayBeAbove = ({ harness: its }: ChatRecord): boolean =>
    its !== 'codex' && Boolean(byDescent || (its === 'gemini' ? env.GEMINI_CLI : env.CLAUDE_CODE_SESSION_ID));
  const chat = (key ? undefined : nearestAbove([...named, ...chats.filter(mayBeAbove).reverse()])) ?? named[0];
  return chat && shellOf(home, chat, `the chat that runs it (session ${chat.session}), through the host`);
}
