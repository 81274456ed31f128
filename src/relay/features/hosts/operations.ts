// A person's hosts.
import { findHostIn } from '../../../protocol/hosting.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import { commit, consult } from '../../core/gated-store.ts';
import { endLease } from './leases.ts';
import { expel } from '../members/roster.ts';
import { hostViews } from '../members/host-views.ts';
import type { Serve } from '../../core/operation.ts';

export const hostOperations: Serve<`hosts.${'list' | 'remove'}`> = {
  'hosts.list': ({ node, caller }) =>
    consult(node, (desk) =>
      hostViews(
        desk,
        desk.directory.hostsOf(caller).map(({ pubkey }) => pubkey),
      ),
    ),

  'hosts.remove': ({ node, caller }, { name }) =>
    commit(node, (desk) => {
      const host = findHostIn(desk.directory.hostsOf(caller), name);
      desk.allow(caller, { type: 'removeHost', owner: host.owner });
      const agents = desk.directory.agents().filter(({ hosts }) => hosts.includes(host.pubkey));
      for (const agent of agents) expel(desk, agent, caller);
      for (const lease of liveLeases(desk.facts)) if (lease.host === host.pubkey) endLease(desk, lease);
      desk.putIdentity({ ...host, removed: true });
      return { name: host.name, pubkey: host.pubkey, agents: agents.map((agent) => agent.name).sort() };
    }),
};
