import { createKeylessClient } from '../client/keyless.ts';
import { Transport } from '../client/transport.ts';
import { Wilco } from '../client/wilco.ts';
import { type AgentShell, peopleOnlyError } from '../home/agent-shell.ts';
import { type ChatLookup, type ChatShell, findChatShell, getChatBySession } from '../home/chat-shell.ts';
import { Home } from '../home/home.ts';
import { HostLink } from '../home/host-link.ts';
import { findActingAgent, type Identity, readKeyIdentity } from '../home/identity.ts';
import { WilcoError } from '../protocol/errors.ts';
import { isJson } from './output.ts';
import { connectWithToken, usesToken } from './token-session.ts';

export interface Session {
  wilco: Wilco;
  /** Set in the shell of an agent or a terminal chat, where the host signs on its behalf. */
  host?: HostLink;
}

/** Scripts get plain handles, with `displayNames` beside them. */
const forOutput = (wilco: Wilco): Wilco => (isJson() ? wilco : wilco.withDisplayNames());

let namedChat: string | undefined;

/** Handles `--session`, which makes this command act as that terminal chat. */
export function setActingChat(session: string): void {
  namedChat = session;
}

/**
 * The chat that `--session` or WILCO_SESSION names. Failing that, the chat whose harness runs this command, unless
 * WILCO_PRIVATE_KEY is set.
 */
export function findActingChat(home: Home, lookup?: ChatLookup): ChatShell | undefined {
  const session = namedChat ?? (process.env.WILCO_SESSION || undefined);
  if (session !== undefined) return getChatBySession(home, session);
  return process.env.WILCO_PRIVATE_KEY ? undefined : findChatShell(home, lookup);
}

export function requireChat(): ChatShell {
  const chat = findActingChat(new Home());
  if (chat) return chat;
  throw new WilcoError(
    'user_error',
    'Choose a terminal chat with --session ID. Run `wilco who` to list the chats, or `wilco join` to create one.',
  );
}

export function openHostSession(shell: AgentShell): Required<Session> {
  const host = new HostLink(shell);
  return { wilco: forOutput(createKeylessClient(host)), host };
}

/** The hosted agent or the chat that this command acts as, if any. */
export function findActingShell(home: Home): AgentShell | undefined {
  const agent = findActingAgent(home);
  if (agent && namedChat !== undefined) throw peopleOnlyError(agent, '--session');
  return agent ?? findActingChat(home);
}

/** Refuses a terminal chat's shell too, for a command that could hand an account to whoever reads its output. */
export function requirePerson(home: Home, subject: string): void {
  const shell = findActingShell(home);
  if (shell) throw peopleOnlyError(shell, subject);
}

/** Connects as whoever runs this command: a hosted agent, a terminal chat, or the holder of a key or token. */
export function openSession(): Session {
  if (usesToken()) return { wilco: forOutput(connectWithToken()) };
  const home = new Home();
  const shell = findActingShell(home);
  return shell ? openHostSession(shell) : { wilco: connect(readKeyIdentity(home)) };
}

/** A client for an identity; by default, for whoever runs this command. */
export const connect = (identity?: Identity): Wilco =>
  identity ? forOutput(new Wilco(new Transport(identity))) : openSession().wilco;

/** A `catch` handler that turns a `not_found` error into undefined. */
export function ignoreNotFound(error: unknown): undefined {
  if (error instanceof WilcoError && error.code === 'not_found') return undefined;
  throw error;
}
