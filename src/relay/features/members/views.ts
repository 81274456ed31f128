// People, agents and chats as one viewer may see them. An agent's tool, usage and errors are for its owner.

import { type Presence, presenceOf, statusOf } from '../../../ledger/presence.ts';
import { autonomyOf, roomsOf } from '../../../policy/autonomy.ts';
import { awaitsConfirmation } from '../../../policy/keys.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { cannotBeWoken, typeOfAgent } from '../../../policy/recipient-status.ts';
import { accessOf } from '../../../policy/wake.ts';
import {
  type Agent,
  type Chat,
  confinementsOf,
  type Directory,
  hasLeft,
  isChat,
  type Member,
} from '../../../protocol/directory.ts';
import { namesOf } from '../../../protocol/display-names.ts';
import type { AgentView, ChatView, MemberView } from '../../../protocol/shapes.ts';
import type { Queue } from '../../../store/delivery-queries.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { hostViews } from './host-views.ts';

function agentStatus({ data, directory }: Transaction, agent: Agent, presence: Presence): ReturnType<typeof statusOf> {
  if (hasLeft(agent)) return { status: 'offline', reason: 'left' };
  const { status, reason } = statusOf(presence, data.deliveries.where('working_for', agent.pubkey));
  return { status, reason: status === 'idle' && cannotBeWoken(directory, agent, presence) ? 'autonomy' : reason };
}

/** For a write, which has the deliveries cached. A read asks `DeliveryQueries.queues`, and loads none. */
export function cachedQueue({ data }: Transaction, agent: Agent): Queue {
  const queue: Queue = new Map();
  for (const { state, purpose, channel } of data.deliveries.where('open_to', agent.pubkey))
    if (state !== 'working' && purpose !== 'fyi') queue.set(channel, (queue.get(channel) ?? 0) + 1);
  return queue;
}

/** How much of a queue the viewer may read. */
export const queueLength = (directory: Directory, queue: Queue | undefined, viewer: string): number =>
  [...(queue ?? [])].reduce(
    (sum, [channel, count]) => sum + (mayReadChannel(directory, viewer, channel) ? count : 0),
    0,
  );

export function agentView(tx: Transaction, agent: Agent, viewer: string, queue: Queue | undefined): AgentView {
  const { data, directory } = tx;
  const presence = presenceOf(agent, liveLeases(data));
  const claims = data.deliveries.where('working_for', agent.pubkey).flatMap(({ claim }) => claim ?? []);
  const { respondTo } = accessOf(directory, agent);
  const isOwner = viewer === agent.owner;
  const error = isOwner ? data.lastErrors.get(agent.pubkey) : undefined;
  return {
    name: agent.name,
    pubkey: agent.pubkey,
    owner: directory.nameOf(agent.owner),
    ...agentStatus(tx, agent, presence),
    pid: presence.runtime?.pid ?? null,
    type: typeOfAgent(agent),
    ...(Array.isArray(respondTo) ? namesOf(directory, { respondTo }) : { respondTo }),
    hosts: hostViews(tx, agent.hosts),
    ...(awaitsConfirmation(directory, agent) && { awaitsConfirmation: true }),
    sandbox: agent.hosts.length > 0 && confinementsOf(agent).every((it) => it === 'sandboxed'),
    tool: (isOwner && claims.find(({ tool }) => tool !== null)?.tool) || null,
    progressAt: claims.length > 0 ? Math.max(...claims.map(({ progressAt }) => progressAt)) : null,
    until: presence.until,
    restarts: presence.runtime?.restarts ?? 0,
    usage: (isOwner && presence.runtime?.usage) || null,
    queue: queueLength(directory, queue, viewer),
    lastError: error ? { at: error.at, text: error.text } : null,
  };
}

function chatView(directory: Directory, agent: Chat, { runtime }: Presence, viewer: string): ChatView {
  const { session, harness, left } = agent.chat;
  const rooms = roomsOf(directory, agent.pubkey).filter(({ id }) => mayReadChannel(directory, viewer, id));
  return {
    session,
    harness,
    autonomy: autonomyOf(directory, agent),
    rooms: rooms.map(({ name }) => name).sort(),
    lastSeen: runtime?.chat?.seenAt ?? left?.at ?? null,
  };
}

export function memberView(node: RelayNode, tx: Transaction, member: Member, viewer: string): MemberView {
  const { data, directory } = tx;
  const { name, pubkey, type, archived } = member;
  if (type === 'person') {
    const status = node.presences.statusOf(pubkey);
    return { name, pubkey: directory.currentKey(pubkey), type, owner: null, role: member.role, status, archived };
  }
  const presence = presenceOf(member, liveLeases(data));
  const { status } = agentStatus(tx, member, presence);
  const chat = isChat(member) ? chatView(directory, member, presence, viewer) : {};
  return { name, pubkey, type, owner: directory.nameOf(member.owner), role: null, status, archived, ...chat };
}
