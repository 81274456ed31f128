// The operations that list, add and remove agents.
import { lastDay, newHistory, SLOT_MS } from '../../../ledger/history.ts';
import { findAgent } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { currentMembers } from '../members/operations.ts';
import { removeMember } from '../members/roster.ts';
import { agentView } from '../members/views.ts';
import { registerAgent } from './register.ts';

export const agentHandlers: OperationHandlers<`agents.${'list' | 'get' | 'add' | 'remove' | 'history'}`> = {
  'agents.list': ({ node, caller }) =>
    node.store.read(caller, { type: 'readMembers' }, (tx) =>
      currentMembers(tx.directory.findAgents()).map((agent) => agentView(tx, agent, caller)),
    ),

  'agents.get': ({ node, caller }, { name }) =>
    node.store.read(caller, { type: 'readMembers' }, (tx) => agentView(tx, findAgent(tx.directory, name), caller)),

  'agents.add': ({ node, caller }, registration) => registerAgent(node, caller, registration),

  'agents.remove': ({ node, caller }, { name }) =>
    node.store.write(
      caller,
      ({ directory }) => ({ type: 'removeAgent', agent: findAgent(directory, name).pubkey }),
      (tx) => {
        const agent = findAgent(tx.directory, name);
        removeMember(tx, agent, caller);
        tx.flushLedger();
        return { ...agentView(tx, agent, caller), status: 'stopped', reason: 'removed', pid: null };
      },
    ),

  'agents.history': ({ node, caller }) =>
    node.store.read(caller, { type: 'readMembers' }, ({ directory, data, now }) => ({
      now,
      slotMs: SLOT_MS,
      agents: directory.findAgents().map(({ name, pubkey }) => ({
        name,
        ...lastDay(data.histories.get(pubkey) ?? newHistory(pubkey, 'down', now), now),
      })),
    })),
};
