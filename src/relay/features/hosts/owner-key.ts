// Shows a host its owner's key history, and records whether the host obeys the key that it leads to.

import { awaitsConfirmation } from '../../../policy/keys.ts';
import { keysObeyedBy } from '../../../policy/reset-keys.ts';
import type { Host } from '../../../protocol/directory.ts';
import type { HostOutput } from '../../../protocol/host-operations.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';

const MAX_AUDIT_ENTRIES = 1000;

/** `obeyed` must come from a host that has seen the current history. Following a signed change writes nothing. */
export function recordOwnerKey(tx: Transaction, pubkey: string, obeyed: string): void {
  const { directory } = tx;
  const host = directory.admitted(pubkey) as Host;
  const isCurrent = obeyed === directory.currentKey(host.owner);
  if (isCurrent !== awaitsConfirmation(directory, host)) return;
  tx.putIdentity({ ...host, ownerKey: isCurrent ? obeyed : null, earlierOwnerKeys: keysObeyedBy(host) });
  for (const agent of directory.findAgents(`onHost:${pubkey}`)) tx.ledger.markForReview(agent.pubkey);
  tx.hintHost(pubkey);
}

export async function confirmOwnerKey(node: RelayNode, host: string, key: string): Promise<void> {
  await node.store.write(host, { type: 'heartbeat' }, (tx) => {
    // If the key has changed again, the host's next heartbeat tells whether it has followed.
    if (tx.directory.currentKey(key) === key) recordOwnerKey(tx, host, key);
  });
}

export async function loadOwner(node: RelayNode, host: string): Promise<HostOutput<'owner'>> {
  const { directory } = node.store;
  const { owner } = directory.admitted(host) as Host;
  const history = directory.historyOf(node.pubkey, owner);
  const entries = await node.store.queryAsRelay().audit.list({ keys: [owner], limit: MAX_AUDIT_ENTRIES });
  const resets = entries.flatMap((it) =>
    it.type === 'key_reset' && it.subject.pubkey === owner
      ? { key: it.key, at: it.at, by: it.actor?.name ?? null }
      : [],
  );
  return { name: directory.nameOf(owner), history, resets: resets.reverse() };
}
