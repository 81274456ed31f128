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
  /** Present in an agent's shell or a chat's, where the host signs. */
  host?: HostLink;
}

let namedChat: string | undefined;

/** `--session`: this command acts as that chat. */
export function useChat(session: string): void {
  namedChat = session;
}

/** The chat that is named, or else the one whose harness runs this. A key that is given wins over the latter. */
export function actingChat(home: Home, clues?: Clues): ChatShell | undefined {
  const session = namedChat ?? (process.env.WILCO_SESSION || undefined);
  if (session !== undefined) return chatBySession(home, session);
  return process.env.WILCO_PRIVATE_KEY ? undefined : findChatShell(home, clues);
}

export function requireChat(): ChatShell {
  const chat = actingChat(new Home());
  if (chat) return chat;
  throw new WilcoError(
    'user_error',
    'Say which chat: --session ID. `wilco who` lists them, and `wilco join` makes one.',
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

/** Whoever runs this command. */
export function openSession(): Session {
  const home = new Home();
  const shell = actingShell(home);
  return shell ? sessionOf(shell) : { wilco: connect(keyedIdentity(home)) };
}

/** A client for an identity; by default, for whoever runs this command. */
export const connect = (identity?: Identity): Wilco =>
  identity ? new Wilco(new Transport(identity)) : openSession().wilco;

/** For `catch`, where a thing that is not there is no failure. */
export function unlessNotFound(error: unknown): undefined {
  if (error instanceof WilcoError && error.code === 'not_found') return undefined;
  throw error;
}
