// The part of a heartbeat that concerns a host's chats.

import { type Delivery, isUnread } from '../../../ledger/delivery.ts';
import type { Lease, Runtime } from '../../../ledger/presence.ts';
import { applyChatReport } from '../../../ledger/terminal-chats.ts';
import { autonomyOf, roomsOf } from '../../../policy/autonomy.ts';
import type { ChatReport, ChatsReply, ChatUpdate, DeliveryRef } from '../../../protocol/chat-reports.ts';
import { type Chat, type Directory, isChat } from '../../../protocol/directory.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { verifyAgentProfile } from '../agents/register.ts';
import { fileLeasesFor, fileLeaseView } from '../file-leases/file-leases.ts';
import { joinChat, leaveChat } from './membership.ts';

export const chatsOn = (directory: Directory, host: string): Chat[] =>
  directory.findAgents(`onHost:${host}`).filter(isChat);

/** Each join is a separate write, so that a refused join does not cost the host its lease. */
export async function applyChatJoins(
  node: RelayNode,
  host: string,
  reports: ChatReport[],
): Promise<ChatsReply['refused']> {
  const refused: ChatsReply['refused'] = [];
  for (const { agent, joining } of reports) {
    if (!joining) continue;
    try {
      const attested = await verifyAgentProfile(node, joining.profile);
      await node.store.write(host, { type: 'addAgent', agent: attested.pubkey, owner: attested.owner }, (tx) => {
        tx.callingHost = host;
        joinChat(tx, host, attested, joining);
      });
    } catch (error) {
      if (!(error instanceof WilcoError) || error.retryable) throw error;
      refused.push({ agent, why: error.message });
    }
  }
  return refused;
}

/** A chat's status, in the form that its host's lease stores. */
export const chatRuntime = ({ pid, activity, wakes, quietMs }: ChatReport, now: number): Runtime => ({
  status: 'running',
  pid,
  hold: null,
  restarts: 0,
  usage: null,
  error: null,
  chat: { activity, wakes, seenAt: Math.round(now - quietMs) },
});

function chatUpdateFor(tx: Transaction, chat: Chat, taken: string[]): ChatUpdate {
  const { directory, ledger } = tx;
  const rooms = new Map(roomsOf(directory, chat.pubkey).map(({ id, name }) => [id, name]));
  const open = ledger.store.openTo(chat.pubkey);
  const toItem = ({ id, from }: Delivery): DeliveryRef => ({ id, from: directory.displayNameOf(from) });
  return {
    agent: chat.pubkey,
    name: chat.name,
    rooms: [...rooms.values()].sort(),
    autonomy: autonomyOf(directory, chat),
    unread: open.filter(isUnread).map((delivery) => ({
      ...toItem(delivery),
      purpose: delivery.purpose,
      room: rooms.get(delivery.channel) ?? null,
    })),
    owed: open.filter(({ id, state }) => state === 'working' && ledger.outstanding(id).length === 0).map(toItem),
    leases: fileLeasesFor(tx, chat.pubkey, chat.chat.repo).map((fileLease) => fileLeaseView(tx, fileLease)),
    cancelled: taken
      .flatMap((id) => ledger.store.get(id) ?? [])
      .filter(({ to, state }) => to === chat.pubkey && state === 'cancelled')
      .map(toItem),
  };
}

/** Call this after the lease is saved. A chat has left if no running instance of its host reports it. */
export function applyChatReports(tx: Transaction, lease: Lease, reports: ChatReport[]): ChatUpdate[] {
  const byAgent = new Map(reports.map((report) => [report.agent, report]));
  const reported: Array<[Chat, ChatReport]> = [];
  for (const chat of lease.host === null ? [] : chatsOn(tx.directory, lease.host)) {
    const report = byAgent.get(chat.pubkey);
    if (report) reported.push([chat, report]);
    else if (!liveLeases(tx.data).some(({ runtimes }) => chat.pubkey in runtimes)) leaveChat(tx, chat);
  }
  for (const [, report] of reported) applyChatReport(tx.ledger, report, lease.id);
  tx.flushLedger();
  return reported.map(([chat, { taken }]) => chatUpdateFor(tx, chat, taken));
}
