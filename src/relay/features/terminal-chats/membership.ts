// How a chat joins the workspace and its owner's rooms, leaves, and comes back.
import { roomsOf } from '../../../policy/autonomy.ts';
import { gate } from '../../../policy/gate.ts';
import type { Joining } from '../../../protocol/chat-reports.ts';
import { RESUMABLE_FOR } from '../../../protocol/terminal-chats.ts';
import { type Channel, type Chat, isChat, isSolo, leftAt } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { addMembers, derivedChannelId, foundChannel, removeMember } from '../channels/changes.ts';
import type { Desk } from '../../core/transaction.ts';
import { allFileLeases, freeLeases } from '../file-leases/file-leases.ts';
import { decide } from '../../core/ingest.ts';
import type { Attested } from '../members/operations.ts';
import { enrolAgent, expel, joinDefaultChannels, nearestFreeHandle } from '../members/roster.ts';

/** Rooms are per owner, or anyone could catch another's chats by making a room with the right name. */
const findRoom = ({ directory }: Desk, owner: string, name: string): Channel | undefined =>
  directory.liveChannels().find((it) => it.creator === owner && it.name.toLowerCase() === name && !it.archived);

/** The owner lets a chat in, so it gets only where they could put it. */
function admit(desk: Desk, { pubkey, owner }: Chat, channel: string): void {
  const invitee = { pubkey, role: 'bot' } as const;
  if (gate(desk.directory, owner, { type: 'addMember', channel, invitee })) return;
  if (!(pubkey in desk.channel(channel).members)) addMembers(desk, channel, [invitee], owner);
}

function joinRoom(desk: Desk, chat: Chat, name: string, seed: string): void {
  const { owner } = chat;
  const make = (): Channel => {
    desk.allow(owner, { type: 'createChannel', private: true, invitees: [] });
    const id = derivedChannelId(`${seed}:${desk.facts.head}`);
    return foundChannel(desk, { id, name, creator: owner, private: true, members: { [owner]: 'owner' } });
  };
  admit(desk, chat, (findRoom(desk, owner, name) ?? make()).id);
}

/** What failed when it left is its to do again, unless that would have expired by now. */
function takeBack({ facts, ledger, now }: Desk, { pubkey, owner }: Chat): void {
  for (const delivery of facts.deliveries.where('left_by', pubkey))
    if ((delivery.expiresAt ?? now) >= now) ledger.reopen(delivery, owner);
}

/** Gives what waits for a double to the chat that it is merged into. */
function passOn({ ledger, directory }: Desk, { pubkey, name }: Chat, heir: string): void {
  const detail = `${name} and ${directory.nameOf(heir)} were one chat, and are merged`;
  for (const delivery of ledger.books.openTo(pubkey)) ledger.pass(delivery, heir, detail);
}

function absorb(desk: Desk, chat: Chat, pubkey: string): void {
  const double = desk.directory.agent(pubkey);
  if (!isChat(double) || double.owner !== chat.owner || pubkey === chat.pubkey) return;
  // Its Solo chats too, which is where the answers to its asks arrive.
  for (const { id, members } of desk.directory.liveChannels()) if (pubkey in members) admit(desk, chat, id);
  desk.putIdentity({ ...double, chat: { ...double.chat, heir: chat.pubkey } });
  passOn(desk, double, chat.pubkey);
}

export function join(desk: Desk, host: string, { pubkey, owner, authTag, name }: Attested, joining: Joining): void {
  const { profile, insists, session, harness, repo, autonomy, respondTo } = joining;
  desk.allow(host, { type: 'addAgent', agent: pubkey, owner });
  const known = desk.directory.identities.get(pubkey);
  if (known && !isChat(known)) throw new Refusal('restricted', `that key belongs to the agent ${known.name}`);

  const chat = enrolAgent(desk, {
    ...{ pubkey, owner, authTag, respondTo, hosts: [host] },
    name: insists ? name : nearestFreeHandle(desk, name, pubkey),
    chat: { session, harness, repo, autonomy, left: null },
  }) as Chat;
  decide(desk, pubkey, profile);
  if (!known || known.removed) joinDefaultChannels(desk, pubkey, owner);
  for (const channel of known?.chat.left?.channels ?? []) admit(desk, chat, channel);
  for (const room of joining.joins) joinRoom(desk, chat, room, profile.id);
  for (const { id, name: room } of roomsOf(desk.directory, pubkey)) {
    if (!joining.leaves.includes(room.toLowerCase())) continue;
    desk.allow(pubkey, { type: 'removeMember', channel: id, target: pubkey });
    removeMember(desk, id, pubkey, pubkey);
  }
  for (const double of joining.absorbs) absorb(desk, chat, double);
  takeBack(desk, chat);
}

/** It stays known, so that a mention of it fails in plain sight and is there for it if it is resumed. */
export function leave(desk: Desk, chat: Chat): void {
  const { pubkey } = chat;
  // What has come for it since the merge.
  if (chat.chat.heir) passOn(desk, chat, chat.chat.heir);
  const channels = desk.directory
    .liveChannels()
    .filter((channel) => channel.members[pubkey] === 'bot' && channel.type !== 'dm' && !isSolo(channel))
    .map(({ id }) => id);
  desk.putIdentity({ ...chat, chat: { ...chat.chat, left: { at: desk.now, channels } } });
  for (const channel of channels) removeMember(desk, channel, pubkey, pubkey);
  freeLeases(
    desk,
    allFileLeases(desk).filter(({ holder }) => holder === pubkey),
  );
  desk.ledger.touch(pubkey);
  for (const gone of desk.directory.agents())
    if ((leftAt(gone) ?? desk.now) < desk.now - RESUMABLE_FOR) expel(desk, gone, gone.pubkey);
}
