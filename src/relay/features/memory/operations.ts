import { Kind } from '../../../protocol/kinds.ts';
import { findAgent } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { queryOf, readable } from '../../core/read-events.ts';

/** So many of the largest events fit in one answer, so a shorter page is the last. */
const PAGE = 50;

export const memoryHandlers: OperationHandlers<'memory.list'> = {
  async 'memory.list'({ node, caller }, { agent: name = caller, d, afterSeq }) {
    const agent = findAgent(node.store.directory, name);
    const { log } = node.store.query(caller, { type: 'readMemory', agent: agent.pubkey });
    const both = [agent.pubkey, agent.owner];
    const filter = { kinds: [Kind.memory], authors: both, tags: { p: both, ...(d && { d: [d] }) }, afterSeq };
    const range = { after: 0, upTo: node.store.head.seq, limit: PAGE };
    const found = readable(node, caller, await log.replay([queryOf(node, caller, filter)], range));
    return { events: found.map(({ event }) => event), next: found[PAGE - 1]?.seq ?? null };
  },
};
