import { mayReadMemory } from '../../../policy/read.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { findAgent } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { eventsAfter } from '../../core/read-events.ts';

/** So many of the largest events fit in one answer, so a shorter page is the last. */
const PAGE = 50;

export const memoryOperations: OperationHandlers<'memory.list'> = {
  async 'memory.list'({ node, caller }, { agent: name = caller, d, afterSeq }) {
    const agent = findAgent(node.store.directory, name);
    if (!mayReadMemory(caller, agent))
      throw new Refusal('restricted', `only ${agent.name} and its owner can use its memory`);
    const both = [agent.pubkey, agent.owner];
    const filter = { kinds: [Kind.memory], authors: both, tags: { p: both, ...(d && { d: [d] }) }, afterSeq };
    const found = await eventsAfter(node, caller, [{ ...filter, limit: PAGE }], node.store.head.seq);
    return { events: found.map(({ event }) => event), next: found[PAGE - 1]?.seq ?? null };
  },
};
