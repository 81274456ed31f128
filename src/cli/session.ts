import { keyless } from '../client/keyless.ts';
import { Transport } from '../client/transport.ts';
import { Wilco } from '../client/wilco.ts';
import { type AgentShell, notForAgents } from '../home/agent-shell.ts';
import { type ChatShell, type Clues, chatBySession, findChatShell } from '../home/chat-shell.ts';
import { Home } from '../home/home.ts';
import { HostLink } from '../home/host-link.ts';
import { actingAgent, type Identity, keyedIdentity } from '../home/identity.ts';
import { WilcoError } from '../protocol/errors.ts';

export interface Session {
  wilco: Wilco;
  /** Set in the shell of an agent or a terminal chat, where the host signs on its behalf. */
  host?: HostLink;
}

let namedChat: string | undefined;

/** Handles `--session`, which makes this command act as that terminal chat. */
export function useChat(session: string): void {
  namedChat = session;
}

/**
 * The chat that `--session` or WILCO_SESSION names. Failing that, the chat whose harness runs this command, unless
 * WILCO_PRIVATE_KEY is set.
 */
export function actingChat(home: Home, lookup?: Clues): ChatShell | undefined {
  const session = namedChat ?? (process.env.WILCO_SESSION || undefined);
  if (session !== undefined) return chatBySession(home, session);
  return process.env.WILCO_PRIVATE_KEY ? undefined : findChatShell(home, lookup);
}

export function requireChat(): ChatShell {
  const chat = actingChat(new Home());
  if (chat) return chat;
  throw new WilcoError(
    'user_error',
    'Choose a terminal chat with --session ID. Run `wilco who` to list the chats, or `wilco join` to create one.',
  );
}

export function sessionOf(shell: AgentShell): Required<Session> {
  const host = new HostLink(shell);
  return { wilco: keyless(host), host };
}

/** The hosted agent or the chat that this command acts as, if any. */
export function actingShell(home: Home): AgentShell | undefined {
  const agent = actingAgent(home);
  if (agent && namedChat !== undefined) throw notForAgents(agent, '--session');
  return agent ?? actingChat(home);
}

/** Connects as whoever runs this command: a hosted agent, a terminal chat or the holder of a key. */
export function openSession(): Session {
  const home = new Home();
  const shell = actingShell(home);
  return shell ? sessionOf(shell) : { wilco: connect(keyedIdentity(home)) };
}

/** A client for an identity; by default, for whoever runs this command. */
export const connect = (identity?: Identity): Wilco =>
  identity ? new Wilco(new Transport(identity)) : openSession().wilco;

/** A `catch` handler that turns a `not_found` error into undefined. */
export function unlessNotFound(error: unknown): undefined {
  if (error instanceof WilcoError && error.code === 'not_found') return undefined;
  throw error;
}
