// The operations that list, add and remove agents.
import { lastDay, newHistory, SLOT_MS } from '../../../ledger/history.ts';
import { findAgent } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { currentMembers } from '../members/operations.ts';
import { removeMember } from '../members/roster.ts';
import { agentView, cachedQueue } from '../members/views.ts';
import { registerAgent } from './register.ts';

const READ = { type: 'readMembers' } as const;

export const agentHandlers: OperationHandlers<`agents.${'list' | 'get' | 'add' | 'remove' | 'history'}`> = {
  async 'agents.list'({ node: { store }, caller }) {
    const agents = store.directory.findAgents().map(({ pubkey }) => pubkey);
    const queues = await store.query(caller, READ).deliveries.queues(agents);
    return store.read(caller, READ, (tx) =>
      currentMembers(tx.directory.findAgents()).map((agent) => agentView(tx, agent, caller, queues.get(agent.pubkey))),
    );
  },

  async 'agents.get'({ node: { store }, caller }, { name }) {
    const queues = await store.query(caller, READ).deliveries.queues([findAgent(store.directory, name).pubkey]);
    return store.read(caller, READ, (tx) => {
      const agent = findAgent(tx.directory, name);
      return agentView(tx, agent, caller, queues.get(agent.pubkey));
    });
  },

  'agents.add': ({ node, caller }, registration) => registerAgent(node, caller, registration),

  'agents.remove': ({ node, caller }, { name }) =>
    node.store.write(
      caller,
      ({ directory }) => ({ type: 'removeAgent', agent: findAgent(directory, name).pubkey }),
      (tx) => {
        const agent = findAgent(tx.directory, name);
        removeMember(tx, agent, caller);
        tx.flushLedger();
        return {
          ...agentView(tx, agent, caller, cachedQueue(tx, agent)),
          status: 'stopped',
          reason: 'removed',
          pid: null,
        };
      },
    ),

  'agents.history': ({ node, caller }) =>
    node.store.read(caller, READ, ({ directory, data, now }) => ({
      now,
      slotMs: SLOT_MS,
      agents: directory.findAgents().map(({ name, pubkey }) => ({
        name,
        ...lastDay(data.histories.get(pubkey) ?? newHistory(pubkey, 'down', now), now),
      })),
    })),
};
