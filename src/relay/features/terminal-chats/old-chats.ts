// Removes the chats that ended too long ago to be resumed.
import { type Agent, leftAt } from '../../../protocol/directory.ts';
import { RESUMABLE_FOR_MS } from '../../../protocol/terminal-chats.ts';
import type { RelayNode } from '../../core/node.ts';
import { removeMember } from '../members/roster.ts';

const isOld = (chat: Agent, now: number): boolean => (leftAt(chat) ?? now) < now - RESUMABLE_FOR_MS;

export async function removeOldChats({ store, items }: RelayNode, now: number): Promise<void> {
  const old = store.directory.findAgents('endedChat').flatMap((chat) => (isOld(chat, now) ? chat.pubkey : []));
  await items.writeAll(old, {
    type: 'chat',
    apply(tx, pubkey) {
      const chat = tx.directory.agent(pubkey);
      if (chat && isOld(chat, tx.now)) removeMember(tx, chat, pubkey);
    },
  });
}
