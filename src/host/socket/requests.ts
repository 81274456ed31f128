// What the host does about each message on its local socket.
import type { Logger } from 'pino';
import type { z } from 'zod';
import { postAsk } from '../../client/ask.ts';
import { keyless } from '../../client/keyless.ts';
import type { MemoryRoute } from '../../client/memory.ts';
import type { Author } from '../../client/solo-chat.ts';
import type { Wilco } from '../../client/wilco.ts';
import { type HostedAgent, ownerOf } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import type { AgentRequest, LocalResults, localRequestSchema } from '../../home/socket.ts';
import { mayCallForAgent } from '../../policy/agent-proxy.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { readFiles } from '../../protocol/files.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import { toSlug } from '../../protocol/memory.ts';
import type { Input, OperationName } from '../../protocol/operations/index.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Heartbeat } from '../link/heartbeat.ts';
import type { RelayLink } from '../link/relay-link.ts';
import { openMemory } from '../memory/memory.ts';
import type { Chats } from '../terminal-chats/chats.ts';
import type { Hooks } from '../terminal-chats/hooks.ts';
import { obey } from '../terminal-chats/orders.ts';
import { receive } from '../terminal-chats/receive.ts';
import type { Caller } from './caller.ts';
import { asAnswer, ChatCaller } from './chat-caller.ts';
import { checkMayPass, downloadFor, uploadFor } from './files.ts';
import { TurnCaller } from './turn-caller.ts';
import { checkMayManage, write } from './writes.ts';

export interface RequestParts {
  home: Home;
  log: Logger;
  link: Pick<RelayLink, 'as' | 'now' | 'call'>;
  chats: Chats;
  hooks: Hooks;
  heartbeat: Heartbeat;
  /** Throws if the agent is not known here. */
  loadAgent(pubkey: string): HostedAgent;
  runningTurns(agent: string): Turn[];
}

function operationNamed(name: string): OperationName {
  if (mayCallForAgent(name)) return name;
  throw new WilcoError('auth_error', `A host does not call "${name}" for an agent. Ask your owner to do it.`);
}

/** The agent with all that it may read, which finding a Solo chat takes. What it reads stays in the host. */
const authorOf = ({ link }: RequestParts, agent: Caller['agent']): Author => ({
  name: agent.name,
  owner: ownerOf(agent),
  wilco: link.as(agent.key),
});

/** The same, with its writes stamped and carried. */
function speakerOf(caller: Caller, author: Author): Wilco {
  const { wilco } = author;
  return keyless({
    pubkey: wilco.pubkey,
    now: () => wilco.now(),
    call: (name, input) => wilco.call(name, input),
    publish: (template, key) => write(caller, author, template, key),
  });
}

async function queueOf({ wilco }: Author): Promise<LocalResults['queue']> {
  const { deliveries } = await wilco.call('inbox', {});
  return deliveries.filter(({ purpose, reason }) => purpose === 'ask' && reason === 'busy').length;
}

function memoryFor({ home }: RequestParts, caller: Caller, reader: Wilco): MemoryRoute {
  if (caller.isForOwner()) return openMemory(home, caller.agent, reader);
  const cause = 'Your memory is only for work that your owner began, and in a chat only if it answers nobody else.';
  throw new WilcoError('auth_error', `${cause} Go on without it.`);
}

async function serveAgent(parts: RequestParts, { agent, thread, message }: AgentRequest): Promise<unknown> {
  const chat = parts.chats.get(agent);
  // What it has open gives its calls their defaults, and may have changed with its last one.
  if (chat) await parts.heartbeat.caughtUp(SECOND);
  const caller: Caller = chat
    ? new ChatCaller(chat)
    : new TurnCaller(parts.loadAgent(agent), parts.runningTurns(agent), thread);
  const author = authorOf(parts, caller.agent);
  const reader = parts.link.as(caller.agent.key, caller.within);
  if (message.type !== 'call' || message.name !== 'me') caller.checkMayAct();
  if ('files' in message) await checkMayPass(reader, message.files);
  const fileRequest = { home: parts.home, caller, wilco: author.wilco, reader };

  switch (message.type) {
    case 'call':
      // The relay checks the input.
      return reader.call(operationNamed(message.name), message.input as Input<OperationName>);
    case 'publish':
      await checkMayManage(reader, message.template);
      await checkMayPass(reader, readFiles(message.template));
      return write(caller, author, chat ? await asAnswer(author, message.template) : message.template, message.key);
    case 'say': {
      const { channel, replyTo } = await caller.placeToSay(author);
      const { text, within, files, key } = message;
      return speakerOf(caller, author).send(channel, text, { within, files, key, replyTo });
    }
    case 'ask': {
      const { to, text, within, files, key } = message;
      return postAsk(speakerOf(caller, author), to, text, { within, files, key }, await caller.placeToAsk(author, to));
    }
    case 'turn':
      return caller.describeTurn(author);
    case 'queue':
      return queueOf(author);
    case 'upload':
      return uploadFor(fileRequest, message.paths);
    case 'download':
      return downloadFor(fileRequest, message.id);
    case 'recall':
      return memoryFor(parts, caller, reader).recall(message);
    case 'memorize':
      await memoryFor(parts, caller, reader).memorize({ ...message, slug: toSlug(message.slug) });
      return null;
    case 'drift':
      if (chat) return chat.files.drift(message.paths, message.notes);
      throw new WilcoError('user_error', `${author.name} is no terminal chat, and only a chat's reads are noted.`);
    case 'recv':
      if (chat) return receive(parts, chat);
      throw new WilcoError('user_error', `${author.name} is no terminal chat: what is meant for it comes as a turn.`);
  }
}

export function serveRequest(parts: RequestParts, request: z.output<typeof localRequestSchema>): Promise<unknown> {
  if ('hook' in request) return parts.hooks.hear(request.hook);
  return 'order' in request ? obey(parts, request.order) : serveAgent(parts, request);
}
