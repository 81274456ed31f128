// `!cancel`, `!shutdown` and `!rotate`: orders typed as messages. They never become a prompt.
import type { Place } from '../../../ledger/delivery.ts';
import type { ThreadCommand } from '../../../protocol/control.ts';
import type { Agent } from '../../../protocol/directory.ts';
import { inThread } from '../../../store/records.ts';
import type { Desk } from '../../core/transaction.ts';
import { setStopped } from './kinds.ts';
import { sayInThread } from '../deliveries/notices.ts';

/** Each gives the words of the notice that confirms it, unless the ledger's own notices do. */
function obey(desk: Desk, agent: Agent, command: ThreadCommand, place: Place & { isReply: boolean }): string | null {
  const { ledger, facts } = desk;
  // At the top level there is no thread to name, so the order is for all of the agent's work in the channel.
  const here = ledger.books
    .openTo(agent.pubkey)
    .filter(({ session }) => (place.isReply ? session.thread === place.thread : session.channel === place.channel));
  switch (command) {
    case 'cancel': {
      const detail = `${desk.directory.nameOf(agent.owner)} cancelled it`;
      for (const { id } of here) ledger.cancel(id, 'by_request', detail);
      if (here.length === 0) return `@${agent.name} has no work here to cancel.`;
      return place.isReply && here.some(({ purpose }) => purpose === 'ask')
        ? null
        : `@${agent.name}'s work here is cancelled.`;
    }
    case 'shutdown':
      setStopped(desk, agent, true);
      return `@${agent.name} is stopped, and its work is held until \`wilco agents start ${agent.name}\`.`;
    case 'rotate':
      for (const thread of new Set([place.thread, ...here.map(({ session }) => session.thread)])) {
        facts.rotations.put({ id: inThread(agent.pubkey, { thread }), seq: facts.head });
      }
      for (const { id } of here) ledger.apply(id, { type: 'release' });
      return `@${agent.name} goes on here in a fresh session.`;
  }
}

export function obeyInThread(
  desk: Desk,
  author: string,
  agents: Agent[],
  command: ThreadCommand,
  place: Place & { isReply: boolean },
): void {
  for (const agent of agents) {
    desk.allow(author, { type: 'command', target: agent.pubkey, action: command === 'rotate' ? command : 'stop' });
    const text = obey(desk, agent, command, place);
    if (text) sayInThread(desk, place, { code: command, text, tags: [] });
  }
}
