// Records as one viewer may see them: with handles for keys, and without what is not theirs to know.

import { type Delivery, inOrder, waitingApprovals } from '../ledger/delivery.ts';
import { tells } from '../ledger/notices.ts';
import { type Lease, type Presence, presenceOf, statusOf } from '../ledger/presence.ts';
import { autonomyOf, roomsOf } from '../policy/autonomy.ts';
import { mayReadChannel } from '../policy/read.ts';
import { harnessTitles } from '../protocol/chats.ts';
import type { Circumstances, DeliveryView } from '../protocol/delivery.ts';
import {
  type Agent,
  type Channel,
  type Chat,
  type Directory,
  hasLeft,
  isChat,
  isSolo,
  type Member,
} from '../protocol/directory.ts';
import { tagValue } from '../protocol/event.ts';
import { fileUrl, readFiles } from '../protocol/files.ts';
import { RELAY_HANDLE } from '../protocol/handles.ts';
import { readReply } from '../protocol/message-tags.ts';
import type { AgentView, ChannelView, ChatView, HostView, MemberView, MessageView } from '../protocol/shapes.ts';
import { authorOf, readByline } from '../protocol/workflows.ts';
import type { Revised } from '../store/message-queries.ts';
import { allLeases, isOutOfReach, liveLeases, typeOfAgent } from './books.ts';
import type { Desk } from './desk.ts';
import type { RelayNode } from './node.ts';

export const maySee = ({ directory }: Desk, viewer: string, { channel }: Delivery): boolean =>
  mayReadChannel(directory, viewer, channel);

/** The live ones first; a host that runs twice is there twice. One that has never run has no time of silence. */
export function hostViews({ facts, directory }: Desk, hosts: string[]): HostView[] {
  const leases = allLeases(facts).toSorted((a, b) => Number(b.live) - Number(a.live) || b.beatAt - a.beatAt);
  const view = (pubkey: string, lease?: Lease): HostView => ({
    name: directory.nameOf(pubkey),
    pubkey,
    online: lease?.live ?? false,
    silentSince: lease && !lease.live ? lease.beatAt : null,
  });
  return [
    ...leases.flatMap((lease) => (lease.host !== null && hosts.includes(lease.host) ? [view(lease.host, lease)] : [])),
    ...hosts.filter((host) => !leases.some((lease) => lease.host === host)).map((host) => view(host)),
  ];
}

/** Details that the relay wrote itself. The others are a runtime's words, and may hold anything. */
const hasPublicDetail = ({ reason }: Delivery): boolean =>
  reason === 'publish_refused' || reason === 'by_request' || reason === 'handed_over';

/** The first delivery that a delegated one waits for, however far down, which is held or awaits approval. */
function stuckUnder(desk: Desk, { id, hold }: Delivery): Delivery | undefined {
  const needsHelp = ({ state, reason }: Delivery): boolean =>
    (state === 'held' && reason !== 'delegated') || reason === 'approval';
  for (const waited of hold === 'delegated' ? desk.ledger.outstanding(id) : []) {
    const found = needsHelp(waited) ? waited : stuckUnder(desk, waited);
    if (found) return found;
  }
  return undefined;
}

function terminalOf(directory: Directory, { chat: { harness, repo }, hosts: [host = ''] }: Chat): string {
  return `${harness ? harnessTitles[harness] : 'its terminal'} (${repo}, on ${directory.nameOf(host)})`;
}

function circumstances(desk: Desk, delivery: Delivery, viewer: string | null): Circumstances {
  const { directory } = desk;
  const agent = directory.agent(delivery.to);
  const presence = agent && delivery.state === 'held' ? presenceOf(agent, liveLeases(desk.facts)) : undefined;
  const isOwner = agent !== undefined && viewer === agent.owner;
  const stated = presence?.hold === delivery.reason ? presence.detail : delivery.detail;
  const detail = delivery.reason === 'approval' ? (waitingApprovals(delivery)[0]?.command ?? null) : stated;
  const awaited =
    delivery.hold === 'delegated'
      ? desk.ledger.outstanding(delivery.id).filter(({ purpose }) => purpose === 'ask')
      : [];
  const stuck = stuckUnder(desk, delivery);
  const isVisible = (ask: Delivery): boolean =>
    ask.channel === delivery.channel || (viewer !== null && maySee(desk, viewer, ask));
  const visibleName = (ask: Delivery): string => (isVisible(ask) ? directory.nameOf(ask.to) : 'another agent');
  // A budget is the whole chain's, so it can be resumed from here when the ask that it holds is out of sight.
  const handle = stuck && (isVisible(stuck) ? stuck : stuck.reason === 'budget' && delivery);
  return {
    type: delivery.taker,
    owner: agent ? directory.nameOf(agent.owner) : null,
    channelName: directory.channels.get(delivery.channel)?.name ?? delivery.channel,
    hiddenFromOwner: agent !== undefined && !maySee(desk, agent.owner, delivery),
    host: (agent && hostViews(desk, agent.hosts)[0]) ?? null,
    terminal: isChat(agent) ? terminalOf(directory, agent) : null,
    until: presence?.until ?? null,
    progressAt: delivery.grip?.progressAt ?? null,
    tool: isOwner ? (delivery.grip?.tool ?? null) : null,
    detail: isOwner || hasPublicDetail(delivery) ? detail : null,
    waitsFor: [...new Set(awaited.map(visibleName))],
    stuckOn: stuck && handle ? { id: handle.id, to: visibleName(stuck), reason: stuck.reason ?? stuck.state } : null,
    tells: tells('escalated', delivery, agent?.owner).map((pubkey) => directory.nameOf(pubkey)),
  };
}

/** A null viewer is anyone in the delivery's channel. */
export function deliveryView(desk: Desk, delivery: Delivery, viewer: string | null): DeliveryView {
  const {
    id,
    message,
    purpose,
    state,
    reason,
    attempt,
    revision,
    channel,
    thread,
    cause,
    about,
    answer,
    createdAt,
    since,
    next,
  } = delivery;
  const [to, from, origin] = [delivery.to, delivery.from, delivery.chain.origin].map((key) =>
    desk.directory.nameOf(key),
  ) as [string, string, string];
  return {
    ...{ id, message, to, purpose, state, reason, attempt, revision, from, origin, channel, thread },
    chain: delivery.chain.id,
    cause,
    about: about && { ask: about.ask, state: about.state, reason: about.reason },
    ...{ answer, createdAt, since, next },
    circumstances: circumstances(desk, delivery, viewer),
  };
}

export const deliveryViews = (desk: Desk, deliveries: Delivery[], viewer: string): DeliveryView[] =>
  deliveries
    .filter((delivery) => maySee(desk, viewer, delivery))
    .map((delivery) => deliveryView(desk, delivery, viewer));

/** A message's deliveries. A result that merely reports on one of them is filed under the message, but is not its own. */
export function deliveriesOf({ facts, directory }: Desk, message: string): Delivery[] {
  const own = inOrder(facts.deliveries.where('message', message)).filter(
    ({ about }) => about === null || about.answer !== null,
  );
  return own.toSorted((a, b) => a.seq - b.seq || directory.nameOf(a.to).localeCompare(directory.nameOf(b.to)));
}

function standingOf({ facts, directory }: Desk, agent: Agent, presence: Presence): ReturnType<typeof statusOf> {
  if (hasLeft(agent)) return { status: 'offline', reason: 'left' };
  const { status, reason } = statusOf(presence, facts.deliveries.where('open_to', agent.pubkey));
  return { status, reason: status === 'idle' && isOutOfReach(directory, agent, presence) ? 'autonomy' : reason };
}

export function agentView(desk: Desk, agent: Agent, viewer: string): AgentView {
  const { facts, directory } = desk;
  const presence = presenceOf(agent, liveLeases(facts));
  const open = facts.deliveries.where('open_to', agent.pubkey);
  const grips = open.flatMap(({ state, grip }) => (state === 'working' && grip ? [grip] : []));
  const isOwner = viewer === agent.owner;
  const error = isOwner ? facts.lastErrors.get(agent.pubkey) : undefined;
  return {
    name: agent.name,
    pubkey: agent.pubkey,
    owner: directory.nameOf(agent.owner),
    ...standingOf(desk, agent, presence),
    pid: presence.runtime?.pid ?? null,
    type: typeOfAgent(agent),
    respondTo: Array.isArray(agent.respondTo)
      ? agent.respondTo.map((pubkey) => directory.nameOf(pubkey))
      : agent.respondTo,
    hosts: hostViews(desk, agent.hosts),
    tool: (isOwner && grips.find(({ tool }) => tool !== null)?.tool) || null,
    progressAt: grips.length > 0 ? Math.max(...grips.map(({ progressAt }) => progressAt)) : null,
    until: presence.until,
    restarts: presence.runtime?.restarts ?? 0,
    usage: (isOwner && presence.runtime?.usage) || null,
    queue: open.filter(
      (delivery) => delivery.state !== 'working' && delivery.purpose !== 'fyi' && maySee(desk, viewer, delivery),
    ).length,
    lastError: error ? { at: error.at, text: error.text } : null,
  };
}

function chatView(directory: Directory, agent: Chat, { runtime }: Presence, viewer: string): ChatView {
  const { session, harness, left } = agent.chat;
  const rooms = roomsOf(directory, agent.pubkey).filter(({ id }) => mayReadChannel(directory, viewer, id));
  return {
    ...{ session, harness, autonomy: autonomyOf(directory, agent) },
    rooms: rooms.map(({ name }) => name).sort(),
    lastSeen: runtime?.chat?.seenAt ?? left?.at ?? null,
  };
}

export function memberView(node: RelayNode, desk: Desk, member: Member, viewer: string): MemberView {
  const { facts, directory } = desk;
  const { name, pubkey, type, archived } = member;
  if (type === 'person')
    return { name, pubkey, type, owner: null, role: member.role, status: node.presences.of(pubkey), archived };
  const presence = presenceOf(member, liveLeases(facts));
  const { status } = standingOf(desk, member, presence);
  const chat = isChat(member) ? chatView(directory, member, presence, viewer) : {};
  return { name, pubkey, type, owner: directory.nameOf(member.owner), role: null, status, archived, ...chat };
}

export function channelView(directory: Directory, channel: Channel, viewer: string): ChannelView {
  const { id, archived, topic, creator, cap } = channel;
  const pubkeys = Object.keys(channel.members);
  const others = pubkeys.filter((pubkey) => pubkey !== viewer).map((pubkey) => `@${directory.nameOf(pubkey)}`);
  return {
    id,
    name: channel.type === 'dm' ? others.join(',') : channel.name,
    type: channel.type === 'dm' ? 'dm' : isSolo(channel) ? 'solo' : 'stream',
    members: pubkeys.map((pubkey) => directory.nameOf(pubkey)),
    ...{ pubkeys, private: channel.private, archived, topic, creator, cap },
  };
}

/** Several parts are shown as the one message that they make up. */
export function messageView(node: RelayNode, ...parts: [Revised, ...Revised[]]): MessageView {
  const { event, channel, thread, storedAt, seq } = parts[0].entry;
  const pubkey = authorOf(event, node.pubkey);
  const fromRelay = pubkey === node.pubkey;
  return {
    id: event.id,
    channel: channel ?? '',
    thread: thread ?? event.id,
    from: fromRelay ? RELAY_HANDLE : node.store.directory.nameOf(pubkey),
    text: parts.map(({ entry, edit }) => (edit ?? entry).event.content).join(''),
    at: storedAt,
    // Only the relay's word makes a notice.
    notice: (fromRelay && tagValue(event, 'notice')) || null,
    replyTo: readReply(event)?.parent ?? null,
    pubkey,
    workflow: readByline(event, node.pubkey)?.name ?? null,
    seq,
    edited: parts.some(({ edit }) => edit !== undefined),
    files: parts
      .flatMap(({ entry }) => readFiles(entry.event))
      .map((file) => ({ ...file, url: fileUrl(node.addresses.url, file.sha256) })),
  };
}
