// The operation that reads an agent's memory.
import { Kind } from '../../../protocol/kinds.ts';
import { findAgent } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { buildQuery, filterReadable } from '../../core/read-events.ts';

/** This many events fit in one response even at the maximum size, so a shorter page is always the last. */
const PAGE_SIZE = 50;

export const memoryHandlers: OperationHandlers<'memory.list'> = {
  async 'memory.list'({ node, caller }, { agent: name = caller, d, afterSeq }) {
    const agent = findAgent(node.store.directory, name);
    const { log } = node.store.query(caller, { type: 'readMemory', agent: agent.pubkey });
    const both = [agent.pubkey, ...node.store.directory.keysOf(agent.owner).all];
    const filter = { kinds: [Kind.memory], authors: both, tags: { p: both, ...(d && { d: [d] }) }, afterSeq };
    const range = { after: 0, upTo: node.store.head.seq, limit: PAGE_SIZE };
    const found = filterReadable(node, caller, await log.replay([buildQuery(node, caller, filter)], range));
    return { events: found.map(({ event }) => event), next: found[PAGE_SIZE - 1]?.seq ?? null };
  },
};
