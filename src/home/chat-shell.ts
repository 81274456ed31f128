// Finds the terminal chat that a command or a tool call comes from, using only files and the process table.

import { didYouMean } from '../protocol/did-you-mean.ts';
import { WilcoError } from '../protocol/errors.ts';
import { type Harness, sessionSchema } from '../protocol/terminal-chats.ts';
import type { AgentShell } from './agent-shell.ts';
import { listAncestors } from './ancestors.ts';
import { type ChatRecord, listChats, readChat } from './chats.ts';
import type { Home } from './home.ts';
import { readOwnerKeys } from './pairing.ts';

export interface ChatShell extends AgentShell {
  session: string;
}

const createShell = (home: Home, { pubkey, name, authTag, session }: ChatRecord, source: string): ChatShell => ({
  home,
  pubkey,
  name,
  session,
  source,
  ownerKeys: readOwnerKeys(home, { authTag }).known,
  thread: undefined,
});

function unknownSessionError(home: Home, input: string, session: string | undefined): WilcoError {
  const present = listChats(home);
  const chatWithKey = [...present, ...listChats(home, 'left')].find(({ keys }) => keys.includes(input));
  if (chatWithKey) {
    const cause = `${input} is the harness key of ${chatWithKey.name}, not a session id.`;
    return new WilcoError('user_error', `${cause} Use --session ${chatWithKey.session}.`);
  }
  const left = session === undefined ? undefined : readChat(home, 'left', session);
  if (left) {
    const fix = 'Resume it, or run `wilco join` with its --key.';
    return new WilcoError('not_found', `The chat ${left.name} (session ${session}) has left. ${fix}`);
  }
  const known = present.map((chat) => chat.session);
  const cause = `No chat on this machine has the session id ${input}.${didYouMean(input, known)}`;
  return new WilcoError('not_found', `${cause} Run \`wilco who\` to list the chats.`);
}

export function getChatBySession(home: Home, input: string): ChatShell {
  const session = sessionSchema.safeParse(input.trim().toLowerCase()).data;
  const chat = session === undefined ? undefined : readChat(home, 'present', session);
  if (!chat) throw unknownSessionError(home, input.trim(), session);
  return createShell(home, chat, `session ${chat.session}, through the host`);
}

export interface ChatLookup {
  /** A harness key that came with the call. */
  key?: string;
  /** The harness that has started this process as its MCP server. */
  harness?: Harness;
  /** Whether descending from a chat's process is enough to match. A command also needs the harness's variables. */
  byDescent?: boolean;
  env?: NodeJS.ProcessEnv;
}

/** If several chats share the nearest process, returns the first. */
function findNearestAncestorChat(chats: ChatRecord[]): ChatRecord | undefined {
  if (chats.length === 0) return undefined;
  return listAncestors().flatMap(({ pid }) => chats.filter(({ process }) => process?.pid === pid))[0];
}

/**
 * The chat in whose harness this process runs, if any. Ancestry takes precedence over a variable, because a variable
 * goes stale in an MCP server, and any harness that a chat starts inherits it.
 */
export function findChatShell(home: Home, lookup: ChatLookup = {}): ChatShell | undefined {
  const { key, harness, byDescent, env = process.env } = lookup;
  const keys = key ? [key] : [env.CODEX_THREAD_ID, env.CLAUDE_CODE_SESSION_ID].filter((it) => it !== undefined);
  if (keys.length === 0 && !byDescent && !env.GEMINI_CLI) return undefined;
  const chats = listChats(home).filter((chat) => !harness || (chat.harness ?? harness) === harness);
  const named = keys.flatMap((wanted) => chats.filter((chat) => chat.keys.includes(wanted)));
  // All Codex chats share one process, so ancestry cannot identify one of them.
  const mayBeAncestor = ({ harness: chatHarness }: ChatRecord): boolean =>
    chatHarness !== 'codex' &&
    Boolean(byDescent || (chatHarness === 'gemini' ? env.GEMINI_CLI : env.CLAUDE_CODE_SESSION_ID));
  const chat =
    (key ? undefined : findNearestAncestorChat([...named, ...chats.filter(mayBeAncestor).reverse()])) ?? named[0];
  return chat && createShell(home, chat, `the chat that runs it (session ${chat.session}), through the host`);
}
