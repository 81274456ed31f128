// Handles each request on the host's local socket.

import type { Logger } from 'pino';
import type { z } from 'zod';
import { postAsk } from '../../client/ask.ts';
import { createKeylessClient } from '../../client/keyless.ts';
import type { MemoryRoute } from '../../client/memory.ts';
import type { Author } from '../../client/solo-chat.ts';
import type { Wilco } from '../../client/wilco.ts';
import type { HostedAgent } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import type { OwnerKeys } from '../../home/pairing.ts';
import type { LocalResults } from '../../home/socket.ts';
import type { AgentRequest, localRequestSchema } from '../../home/socket-requests.ts';
import { mayCallForAgent } from '../../policy/agent-proxy.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { readFiles } from '../../protocol/files.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import { toSlug } from '../../protocol/memory.ts';
import type { Input, OperationName } from '../../protocol/operations/index.ts';
import { SECOND } from '../../protocol/time.ts';
import { authorOf } from '../answers/author.ts';
import type { Heartbeat } from '../link/heartbeat.ts';
import type { RelayLink } from '../link/relay-link.ts';
import { openMemory } from '../memory/memory.ts';
import { runChatCommand } from '../terminal-chats/chat-commands.ts';
import type { ChatRegistry } from '../terminal-chats/chat-registry.ts';
import type { HookHandler } from '../terminal-chats/hooks.ts';
import { receiveUnread } from '../terminal-chats/receive.ts';

import type { Caller } from './caller.ts';
import { ChatCaller, markIfAnswer } from './chat-caller.ts';
import { checkExternalLimits } from './external.ts';
import { checkMayReadFiles, downloadForCaller, uploadForCaller } from './files.ts';
import { TurnCaller, type TurnChanges } from './turn-caller.ts';
import { checkMayManage, publishForCaller } from './writes.ts';

export interface RequestDeps {
  home: Home;
  log: Logger;
  link: Pick<RelayLink, 'as' | 'now' | 'call'>;
  chats: ChatRegistry;
  hooks: HookHandler;
  heartbeat: Heartbeat;
  /** Throws if the agent is not on this host. */
  loadAgent(pubkey: string): HostedAgent;
  ownerKeys(): OwnerKeys;
  runningTurns(agent: string): Turn[];
  changesOf(agent: string): TurnChanges | undefined;
}

function requireAgentOperation(name: string): OperationName {
  if (mayCallForAgent(name)) return name;
  throw new WilcoError('auth_error', `An agent cannot call "${name}" through its host. Ask your owner to do it.`);
}

/** A client for the agent that adds the host's tags to its writes and forwards their asks. */
function createWriter(caller: Caller, author: Author): Wilco {
  const { wilco } = author;
  return createKeylessClient({
    pubkey: wilco.pubkey,
    now: () => wilco.now(),
    call: (name, input) => wilco.call(name, input),
    publish: (template, key) => publishForCaller(caller, author, template, key),
  });
}

async function countQueuedAsks({ wilco }: Author): Promise<LocalResults['queue']> {
  const { deliveries } = await wilco.call('inbox', {});
  return deliveries.filter(({ purpose, reason }) => purpose === 'ask' && reason === 'busy').length;
}

function requireMemory({ home, ownerKeys }: RequestDeps, caller: Caller, reader: Wilco): MemoryRoute {
  if (caller.holdsExternalText) {
    const cause = 'You cannot use your memory here, since this conversation has external text, which nobody signed.';
    const fix = 'Continue without it. Your owner can ask again in a new thread or chat.';
    throw new WilcoError('auth_error', `${cause} ${fix}`, { reason: 'external' });
  }
  const owner = ownerKeys();
  if (caller.isForOwner(owner)) return openMemory(home, caller.agent, owner, reader);
  const cause =
    'You can use your memory only in work that your owner started, and in a chat only if the chat answers nobody else.';
  throw new WilcoError('auth_error', `${cause} Continue without it.`);
}

async function handleAgentRequest(deps: RequestDeps, { agent, thread, message }: AgentRequest): Promise<unknown> {
  const chat = deps.chats.get(agent);
  // The chat's open asks supply the defaults for its calls, and its last call may have changed them.
  if (chat) await deps.heartbeat.waitForPending(SECOND);
  const caller: Caller = chat
    ? new ChatCaller(deps.home, chat)
    : new TurnCaller(deps.home, deps.loadAgent(agent), deps.runningTurns(agent), thread, deps.changesOf(agent));
  const author = authorOf(deps.link, caller.agent, deps.ownerKeys());
  const reader = deps.link.as(caller.agent.key, caller.activeDeliveries);
  if (message.type !== 'call' || message.name !== 'me') caller.checkMayAct();
  await checkExternalLimits(caller, author.wilco, message);
  if ('files' in message) await checkMayReadFiles(reader, message.files);
  const fileRequest = { home: deps.home, caller, wilco: author.wilco, reader };

  switch (message.type) {
    case 'call':
      // The relay checks the input.
      return reader.call(requireAgentOperation(message.name), message.input as Input<OperationName>);
    case 'publish':
      await checkMayManage(reader, message.template);
      await checkMayReadFiles(reader, readFiles(message.template));
      return publishForCaller(
        caller,
        author,
        chat ? await markIfAnswer(author, message.template) : message.template,
        message.key,
      );
    case 'say': {
      const { channel, replyTo } = await caller.findSayTarget(author);
      const { text, within, files, key } = message;
      return createWriter(caller, author).send(channel, text, { within, files, key, replyTo });
    }
    case 'ask': {
      const { to, text, within, files, key } = message;
      return postAsk(
        createWriter(caller, author),
        to,
        text,
        { within, files, key },
        await caller.findAskTarget(author, to),
      );
    }
    case 'turn':
      return caller.describeTurn(author);
    case 'queue':
      return countQueuedAsks(author);
    case 'upload':
      return uploadForCaller(fileRequest, message.paths);
    case 'upload_content':
      return author.wilco.upload(
        new File([Buffer.from(message.base64, 'base64')], message.name, { type: message.mimeType }),
      );
    case 'directory':
      return (await caller.workContext()).cwd;
    case 'download':
      return downloadForCaller(fileRequest, message.id);
    case 'recall':
      return requireMemory(deps, caller, reader).recall(message);
    case 'memorize':
      await requireMemory(deps, caller, reader).memorize({ ...message, slug: toSlug(message.slug) });
      return null;
    case 'drift':
      if (chat) return chat.files.drift(message.paths, message.notes);
      throw new WilcoError(
        'user_error',
        `${author.name} is not a terminal chat. Wilco tracks file reads only for terminal chats.`,
      );
    case 'recv':
      if (chat) return receiveUnread(deps, chat);
      throw new WilcoError('user_error', `${author.name} is not a terminal chat. It receives its messages as turns.`);
  }
}

export function handleLocalRequest(deps: RequestDeps, request: z.output<typeof localRequestSchema>): Promise<unknown> {
  if ('hook' in request) return deps.hooks.handle(request.hook);
  return 'order' in request ? runChatCommand(deps, request.order) : handleAgentRequest(deps, request);
}
