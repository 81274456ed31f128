// `!cancel`, `!shutdown` and `!rotate`: commands that are typed as messages. They never become a prompt.
import type { Place } from '../../../ledger/delivery.ts';
import type { ThreadCommand } from '../../../protocol/control.ts';
import type { Agent } from '../../../protocol/directory.ts';
import { sessionKey } from '../../../store/records.ts';
import type { Transaction } from '../../core/transaction.ts';
import { postThreadNotice } from '../deliveries/notices.ts';
import { setStopped } from './kinds.ts';

/** Returns the text of the notice that confirms the command, or null if the ledger's own notices confirm it. */
function runCommand(
  tx: Transaction,
  agent: Agent,
  command: ThreadCommand,
  place: Place & { isReply: boolean },
): string | null {
  const { ledger, data } = tx;
  // Outside a thread, the command applies to all of the agent's work in the channel.
  const affected = ledger.store
    .openTo(agent.pubkey)
    .filter(({ session }) => (place.isReply ? session.thread === place.thread : session.channel === place.channel));
  switch (command) {
    case 'cancel': {
      const detail = `${tx.directory.nameOf(agent.owner)} cancelled it`;
      for (const { id } of affected) ledger.cancel(id, 'by_request', detail);
      if (affected.length === 0) return `@${agent.name} has no work here to cancel.`;
      return place.isReply && affected.some(({ purpose }) => purpose === 'ask')
        ? null
        : `@${agent.name}'s work here is cancelled.`;
    }
    case 'shutdown':
      setStopped(tx, agent, true);
      return `@${agent.name} is stopped, and its work is held. Run \`wilco agents start ${agent.name}\` to resume it.`;
    case 'rotate':
      for (const thread of new Set([place.thread, ...affected.map(({ session }) => session.thread)])) {
        data.rotations.put({ id: sessionKey(agent.pubkey, { thread }), seq: data.head });
      }
      for (const { id } of affected) ledger.apply(id, { type: 'release' });
      return `@${agent.name} continues here in a fresh session.`;
  }
}

export function runThreadCommand(
  tx: Transaction,
  author: string,
  agents: Agent[],
  command: ThreadCommand,
  place: Place & { isReply: boolean },
): void {
  for (const agent of agents) {
    tx.authorize(author, { type: 'command', target: agent.pubkey, action: command === 'rotate' ? command : 'stop' });
    const text = runCommand(tx, agent, command, place);
    if (text) postThreadNotice(tx, place, { code: command, text, tags: [] });
  }
}
