// Gives a host a new key. That needs its owner's current key, which a copy of the host's home may lack, and one of the
// host's own keys, which an admin who has reset the owner lacks.

import type { Directory, Host } from '../../../protocol/directory.ts';
import { Refusal, WilcoError } from '../../../protocol/errors.ts';
import { verifyHostKeyChange } from '../../../protocol/host-key-change.ts';
import { allLeases } from '../../core/ledger-store.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { chargeCreation } from '../../core/quotas.ts';
import type { Transaction } from '../../core/transaction.ts';

/** An earlier key counts too, so that the owner can take a host back from a thief who replaced its key first. */
function findHostByAnyKey(directory: Directory, key: string): Host {
  const host = directory.identities.get(key);
  if (host?.type === 'host' && host.replacedBy) return findHostByAnyKey(directory, host.replacedBy);
  if (host?.type === 'host' && !host.removed) return host;
  throw new WilcoError('not_found', 'No paired host has that key. Run `wilco hosts pair` on its machine.');
}

/** The leases move too, so that running turns go on. A thief's lease expires, because it cannot be renewed. */
function moveRecords(tx: Transaction, { pubkey: old, owner }: Host, key: string): void {
  const { data, directory } = tx;
  for (const agent of directory.agents().filter(({ hosts }) => hosts.includes(old))) {
    const { [old]: confinement, ...others } = agent.confinement ?? {};
    const hosts = agent.hosts.map((it) => (it === old ? key : it));
    tx.putIdentity({ ...agent, hosts, confinement: { ...others, [key]: confinement } });
  }
  for (const lease of allLeases(data)) if (lease.host === old) data.leases.put({ ...lease, host: key });
  for (const branch of data.taskBranches.where('owner', owner))
    if (branch.host === old) data.taskBranches.put({ ...branch, host: key });
  // A command's signature covers its target.
  const error = "The host's key was replaced before it confirmed the command. Run the command again.";
  for (const command of data.commands.where('pending_for', owner))
    if (command.target === old) data.commands.put({ ...command, state: 'failed', error });
}

function replaceKey(tx: Transaction, host: Host, key: string): void {
  if (tx.directory.isKnownKey(key))
    throw new WilcoError('conflict', 'This workspace has seen that key before. Use a new one.');
  chargeCreation(tx, host.owner, 'access');
  tx.putIdentity({ ...host, pubkey: key, replaces: host.pubkey });
  tx.putIdentity({ ...host, removed: true, replacedBy: key });
  moveRecords(tx, host, key);
  const owner = tx.party(host.owner);
  tx.audit({ type: 'host_key_replaced', actor: owner, subject: tx.party(key), owner, oldKey: host.pubkey });
}

export const hostKeyHandlers: OperationHandlers<'hosts.replaceKey'> = {
  'hosts.replaceKey'({ node, caller }, change) {
    node.rates.take('claim', caller);
    if (!verifyHostKeyChange(node.pubkey, change))
      throw new Refusal('invalid', "the change must be signed by the host's key and by the new one");
    return node.store.write(
      caller,
      (tx) => ({ type: 'replaceHostKey', owner: findHostByAnyKey(tx.directory, change.by).owner }),
      (tx) => {
        const host = findHostByAnyKey(tx.directory, change.by);
        if (host.pubkey !== change.key) replaceKey(tx, host, change.key);
        return { name: host.name, pubkey: change.key };
      },
    );
  },
};
