// How a chat joins the workspace and its owner's rooms, leaves, and comes back.

import { roomsOf } from '../../../policy/autonomy.ts';
import { gate } from '../../../policy/gate.ts';
import { checkAttester } from '../../../policy/keys.ts';
import { checkNewHost } from '../../../policy/reset-keys.ts';
import type { JoinRequest } from '../../../protocol/chat-reports.ts';
import { type Channel, type Chat, isChat, isSolo } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { applyEvent } from '../../core/ingest.ts';
import { takeQuota } from '../../core/quotas.ts';
import type { Transaction } from '../../core/transaction.ts';
import type { AttestedAgent } from '../agents/register.ts';
import { addToChannel, createChannel, derivedChannelId, removeFromChannel } from '../channels/changes.ts';
import { allFileLeases, releaseFileLeases } from '../file-leases/file-leases.ts';
import { addAgent, joinDefaultChannels, nearestFreeHandle } from '../members/roster.ts';

/** Rooms are per owner. Otherwise anyone could capture another person's chats by creating a room with that name. */
const findRoom = ({ directory }: Transaction, owner: string, name: string): Channel | undefined =>
  directory.findChannels(`name:${name}`).find((it) => it.creator === owner && !it.archived);

/** The gate checks the owner's rights, so a chat joins only channels that its owner could add it to. */
function addChatToChannel(tx: Transaction, { pubkey, owner }: Chat, channel: string): void {
  const invitee = { pubkey, role: 'bot' } as const;
  if (gate(tx.directory, owner, { type: 'addMember', channel, invitee })) return;
  if (!(pubkey in tx.channel(channel).members)) addToChannel(tx, channel, [invitee], owner);
}

function joinRoom(tx: Transaction, chat: Chat, name: string, seed: string): void {
  const { owner } = chat;
  const createRoom = (): Channel => {
    tx.authorize(owner, { type: 'createChannel', private: true, invitees: [] });
    takeQuota(tx, owner, 'channel');
    const id = derivedChannelId(`${seed}:${tx.data.head}`);
    return createChannel(tx, { id, name, creator: owner, private: true, members: { [owner]: 'owner' } });
  };
  addChatToChannel(tx, chat, (findRoom(tx, owner, name) ?? createRoom()).id);
}

/** Reopens the deliveries that failed when the chat left, unless they would have expired by now. */
function reopenDeliveries({ data, ledger, now }: Transaction, { pubkey, owner }: Chat): void {
  for (const delivery of data.deliveries.where('left_by', pubkey))
    if ((delivery.expiresAt ?? now) >= now) ledger.reopen(delivery, owner);
}

/** Moves a duplicate chat's open deliveries to the chat that it is merged into. */
function moveDeliveries({ ledger, directory }: Transaction, { pubkey, name }: Chat, mergedInto: string): void {
  const detail = `${name} and ${directory.nameOf(mergedInto)} were the same chat, and have been merged`;
  for (const delivery of ledger.store.openTo(pubkey)) ledger.transfer(delivery, mergedInto, detail);
}

/** Only a host's own chats merge, or a host that a reset key paired could take over the asks of the owner's chats. */
function mergeDuplicate(tx: Transaction, host: string, chat: Chat, pubkey: string): void {
  const duplicate = tx.directory.agent(pubkey);
  if (!isChat(duplicate) || !duplicate.hosts.includes(host) || pubkey === chat.pubkey) return;
  // This includes the duplicate's Solo chats, where the answers to its asks arrive.
  for (const { id } of tx.directory.findChannels(`member:${pubkey}`, `dmMember:${pubkey}`))
    addChatToChannel(tx, chat, id);
  tx.putIdentity({ ...duplicate, chat: { ...duplicate.chat, mergedInto: chat.pubkey } });
  moveDeliveries(tx, duplicate, chat.pubkey);
}

export function joinChat(
  tx: Transaction,
  host: string,
  { pubkey, owner, authTag, name }: AttestedAgent,
  joining: JoinRequest,
): void {
  const { profile, exactName, session, harness, repo, autonomy, respondTo } = joining;
  const known = tx.directory.identities.get(pubkey);
  if (known && !isChat(known)) throw new Refusal('restricted', `that key belongs to the agent ${known.name}`);

  const refusal = checkAttester(tx.directory, { pubkey, authTag }, host) ?? checkNewHost(tx.directory, pubkey, host);
  if (refusal) throw refusal;

  const chat = addAgent(tx, {
    pubkey,
    owner,
    authTag,
    respondTo,
    hosts: [host],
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
  for (const duplicate of joining.duplicates) mergeDuplicate(tx, host, chat, duplicate);
  reopenDeliveries(tx, chat);
}

/** The chat stays in the directory, so that a mention of it fails visibly and is reopened if the chat resumes. */
export function leaveChat(tx: Transaction, chat: Chat): void {
  const { pubkey } = chat;
  // Moves the deliveries that have arrived since the merge.
  if (chat.chat.mergedInto) moveDeliveries(tx, chat, chat.chat.mergedInto);
  const channels = tx.directory
    .findChannels(`member:${pubkey}`)
    .filter((channel) => channel.members[pubkey] === 'bot' && !isSolo(channel))
    .map(({ id }) => id);
  tx.putIdentity({ ...chat, chat: { ...chat.chat, left: { at: tx.now, channels } } });
  for (const channel of channels) removeFromChannel(tx, channel, pubkey, pubkey);
  releaseFileLeases(
    tx,
    allFileLeases(tx).filter(({ holder }) => holder === pubkey),
  );
  tx.ledger.markForReview(pubkey);
}
