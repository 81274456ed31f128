// How a chat joins the workspace and its owner's rooms, leaves, and comes back.
import { roomsOf } from '../../../policy/autonomy.ts';
import { gate } from '../../../policy/gate.ts';
import type { Joining } from '../../../protocol/chat-reports.ts';
import { type Channel, type Chat, isChat, isSolo, leftAt } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { RESUMABLE_FOR } from '../../../protocol/terminal-chats.ts';
import { applyEvent } from '../../core/ingest.ts';
import type { Transaction } from '../../core/transaction.ts';
import type { Attested } from '../agents/register.ts';
import { addToChannel, createChannel, derivedChannelId, removeFromChannel } from '../channels/changes.ts';
import { allFileLeases, releaseFileLeases } from '../file-leases/file-leases.ts';
import { addAgent, joinDefaultChannels, nearestFreeHandle, removeMember } from '../members/roster.ts';

/** Rooms are per owner, or anyone could catch another's chats by making a room with the right name. */
const findRoom = ({ directory }: Transaction, owner: string, name: string): Channel | undefined =>
  directory.liveChannels().find((it) => it.creator === owner && it.name.toLowerCase() === name && !it.archived);

/** The owner lets a chat in, so it gets only where they could put it. */
function addChatToChannel(tx: Transaction, { pubkey, owner }: Chat, channel: string): void {
  const invitee = { pubkey, role: 'bot' } as const;
  if (gate(tx.directory, owner, { type: 'addMember', channel, invitee })) return;
  if (!(pubkey in tx.channel(channel).members)) addToChannel(tx, channel, [invitee], owner);
}

function joinRoom(tx: Transaction, chat: Chat, name: string, seed: string): void {
  const { owner } = chat;
  const make = (): Channel => {
    tx.authorize(owner, { type: 'createChannel', private: true, invitees: [] });
    const id = derivedChannelId(`${seed}:${tx.data.head}`);
    return createChannel(tx, { id, name, creator: owner, private: true, members: { [owner]: 'owner' } });
  };
  addChatToChannel(tx, chat, (findRoom(tx, owner, name) ?? make()).id);
}

/** What failed when it left is its to do again, unless that would have expired by now. */
function takeBack({ data, ledger, now }: Transaction, { pubkey, owner }: Chat): void {
  for (const delivery of data.deliveries.where('left_by', pubkey))
    if ((delivery.expiresAt ?? now) >= now) ledger.reopen(delivery, owner);
}

/** Gives what waits for a double to the chat that it is merged into. */
function passOn({ ledger, directory }: Transaction, { pubkey, name }: Chat, mergedInto: string): void {
  const detail = `${name} and ${directory.nameOf(mergedInto)} were one chat, and are merged`;
  for (const delivery of ledger.store.openTo(pubkey)) ledger.pass(delivery, mergedInto, detail);
}

function absorb(tx: Transaction, chat: Chat, pubkey: string): void {
  const double = tx.directory.agent(pubkey);
  if (!isChat(double) || double.owner !== chat.owner || pubkey === chat.pubkey) return;
  // Its Solo chats too, which is where the answers to its asks arrive.
  for (const { id, members } of tx.directory.liveChannels()) if (pubkey in members) addChatToChannel(tx, chat, id);
  tx.putIdentity({ ...double, chat: { ...double.chat, mergedInto: chat.pubkey } });
  passOn(tx, double, chat.pubkey);
}

export function joinChat(
  tx: Transaction,
  host: string,
  { pubkey, owner, authTag, name }: Attested,
  joining: Joining,
): void {
  const { profile, exactName, session, harness, repo, autonomy, respondTo } = joining;
  const known = tx.directory.identities.get(pubkey);
  if (known && !isChat(known)) throw new Refusal('restricted', `that key belongs to the agent ${known.name}`);

  const chat = addAgent(tx, {
    ...{ pubkey, owner, authTag, respondTo, hosts: [host] },
    name: exactName ? name : nearestFreeHandle(tx, name, pubkey),
    chat: { session, harness, repo, autonomy, left: null },
  }) as Chat;
  applyEvent(tx, pubkey, profile);
  if (!known || known.removed) joinDefaultChannels(tx, pubkey, owner);
  for (const channel of known?.chat.left?.channels ?? []) addChatToChannel(tx, chat, channel);
  for (const room of joining.joins) joinRoom(tx, chat, room, profile.id);
  for (const { id, name: room } of roomsOf(tx.directory, pubkey)) {
    if (!joining.leaves.includes(room.toLowerCase())) continue;
    tx.authorize(pubkey, { type: 'removeMember', channel: id, target: pubkey });
    removeFromChannel(tx, id, pubkey, pubkey);
  }
  for (const double of joining.duplicates) absorb(tx, chat, double);
  takeBack(tx, chat);
}

/** It stays known, so that a mention of it fails in plain sight and is there for it if it is resumed. */
export function leaveChat(tx: Transaction, chat: Chat): void {
  const { pubkey } = chat;
  // What has come for it since the merge.
  if (chat.chat.mergedInto) passOn(tx, chat, chat.chat.mergedInto);
  const channels = tx.directory
    .liveChannels()
    .filter((channel) => channel.members[pubkey] === 'bot' && channel.type !== 'dm' && !isSolo(channel))
    .map(({ id }) => id);
  tx.putIdentity({ ...chat, chat: { ...chat.chat, left: { at: tx.now, channels } } });
  for (const channel of channels) removeFromChannel(tx, channel, pubkey, pubkey);
  releaseFileLeases(
    tx,
    allFileLeases(tx).filter(({ holder }) => holder === pubkey),
  );
  tx.ledger.touch(pubkey);
  for (const gone of tx.directory.agents())
    if ((leftAt(gone) ?? tx.now) < tx.now - RESUMABLE_FOR) removeMember(tx, gone, gone.pubkey);
}
