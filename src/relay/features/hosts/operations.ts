// The operations that list and remove a person's hosts.
import { findHostIn } from '../../../protocol/hosting.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { hostViews } from '../members/host-views.ts';
import { removeMember } from '../members/roster.ts';
import { endLease } from './leases.ts';

export const pairedHostHandlers: OperationHandlers<`hosts.${'list' | 'remove'}`> = {
  'hosts.list': ({ node, caller }) =>
    node.store.read(caller, { type: 'readOwn' }, (tx) =>
      hostViews(
        tx,
        tx.directory.hostsOf(caller).map(({ pubkey }) => pubkey),
      ),
    ),

  'hosts.remove': ({ node, caller }, { name }) =>
    node.store.write(
      caller,
      (tx) => ({ type: 'removeHost', owner: findHostIn(tx.directory.hostsOf(caller), name).owner }),
      (tx) => {
        const host = findHostIn(tx.directory.hostsOf(caller), name);
        const agents = tx.directory.agents().filter(({ hosts }) => hosts.includes(host.pubkey));
        for (const agent of agents) removeMember(tx, agent, caller);
        for (const lease of liveLeases(tx.data)) if (lease.host === host.pubkey) endLease(tx, lease);
        tx.putIdentity({ ...host, removed: true });
        const owner = tx.party(caller);
        tx.audit({ type: 'host_unpaired', actor: owner, subject: tx.party(host.pubkey), owner });
        return { name: host.name, pubkey: host.pubkey, agents: agents.map((agent) => agent.name).sort() };
      },
    ),
};
