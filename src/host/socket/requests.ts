// What the host does about each message on its local socket.
import { type Conversation, postAsk } from '../../client/ask.ts';
import { keyless } from '../../client/keyless.ts';
import { type Author, soloChat } from '../../client/solo-chat.ts';
import type { SendOptions, Sent, Wilco } from '../../client/wilco.ts';
import { type HostedAgent, ownerOf } from '../../home/agents.ts';
import type { LocalRequest, LocalResults } from '../../home/socket.ts';
import { destinationOf } from '../../protocol/destination.ts';
import { WilcoError } from '../../protocol/errors.ts';
import type { Turn } from '../../protocol/internal.ts';
import { type Input, type OperationName, operations } from '../../protocol/operations.ts';
import { senderOf } from '../outbox.ts';
import type { RelayLink } from '../relay-link.ts';
import { Caller } from './caller.ts';
import { checkMayManage, write } from './writes.ts';

export interface RequestParts {
  link: Pick<RelayLink, 'as' | 'now'>;
  /** Throws if the agent is not known here. */
  loadAgent(pubkey: string): HostedAgent;
  runningTurns(agent: string): Turn[];
}

/** These give or take a credential, or an event that the host has not stamped. */
const WITHHELD = /^(token|publish|links\..*|agents\.add)$/;

function operationNamed(name: string): OperationName {
  if (Object.hasOwn(operations, name) && !WITHHELD.test(name)) return name as OperationName;
  throw new WilcoError('auth_error', `A host does not call "${name}" for an agent. Ask your owner to do it.`);
}

const conversationOf = ({ channel, request, thread }: Turn): Conversation => ({
  channel,
  replyTo: request?.id ?? thread,
});

/** The agent with all that it may read, which finding a Solo chat takes. What it reads stays in the host. */
const authorOf = ({ link }: RequestParts, agent: HostedAgent): Author => ({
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

async function say(caller: Caller, author: Author, text: string, options: SendOptions): Promise<Sent> {
  const turn = caller.turn();
  const { channel, replyTo } = conversationOf(turn);
  const speaker = speakerOf(caller, author);
  return destinationOf(channel, turn.agent, author.owner) === 'thread'
    ? speaker.send(channel.id, text, { ...options, replyTo })
    : speaker.send(await soloChat(author, senderOf(turn)), text, options);
}

function ask(caller: Caller, author: Author, to: string, text: string, options: SendOptions): Promise<Sent> {
  const at = caller.turns.length > 0 ? conversationOf(caller.turn()) : undefined;
  return postAsk(speakerOf(caller, author), to, text, options, at);
}

function describeTurn({ delivery, request, channel, thread }: Turn): LocalResults['turn'] {
  return { delivery: request?.delivery ?? delivery, channel: channel.id, thread };
}

async function queueOf({ wilco }: Author): Promise<LocalResults['queue']> {
  const { deliveries } = await wilco.call('inbox', {});
  return deliveries.filter(({ purpose, reason }) => purpose === 'ask' && reason === 'busy').length;
}

export async function serveRequest(parts: RequestParts, { agent, thread, message }: LocalRequest): Promise<unknown> {
  const caller = new Caller(parts.loadAgent(agent), parts.runningTurns(agent), thread);
  const author = authorOf(parts, caller.agent);
  const reader = parts.link.as(caller.agent.key, caller.turns);
  if (message.type !== 'call' || message.name !== 'me') caller.checkMayAct();

  switch (message.type) {
    case 'call':
      // The relay checks the input.
      return reader.call(operationNamed(message.name), message.input as Input<OperationName>);
    case 'publish':
      await checkMayManage(reader, message.template);
      return write(caller, author, message.template, message.key);
    case 'say':
      return say(caller, author, message.text, { within: message.within, key: message.key });
    case 'ask':
      return ask(caller, author, message.to, message.text, { within: message.within, key: message.key });
    case 'turn':
      return describeTurn(caller.turn());
    case 'queue':
      return queueOf(author);
  }
}
