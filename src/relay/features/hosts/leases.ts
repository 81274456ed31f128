// Records and ends the leases that show which hosts are online.
import { type Lease, leaseCovers, type Presence, presenceOf } from '../../../ledger/presence.ts';
import type { Agent, Host } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { Transaction } from '../../core/transaction.ts';
import { alertOwner } from '../agents/alerts.ts';
import { recordPresence } from '../agents/history.ts';
import { explainNoHost, hasLiveHost } from '../commands/reachability.ts';
import { presenceStatusOf } from '../presence/events.ts';

function recordLastError(tx: Transaction, agent: Agent, previous: Presence, current: Presence): void {
  const changes = [
    [previous.detail, current.detail],
    [previous.runtime?.error, current.runtime?.error],
  ];
  const [, text] = changes.find(([before, after]) => after && after !== before) ?? [];
  if (text) tx.data.lastErrors.put({ id: agent.pubkey, at: tx.now, text });
}

/** Every agent's status is worked out from all the live leases, so one host must not pile them up. */
export function checkInstanceCount({ data }: Transaction, host: string, replaces: string | null): void {
  if (liveLeases(data).filter((lease) => lease.host === host && lease.id !== replaces).length < limits.hostInstances)
    return;
  const fix = 'Stop the others, or pair each machine by itself.';
  throw new Refusal('rate-limited', `at most ${limits.hostInstances} processes can run with one host's key`, fix);
}

/** Saves a lease, and reports each change in its agents' status to the ledger, the owner and presence subscribers. */
export function putLease(tx: Transaction, lease: Lease, agents: Agent[]): void {
  const before = liveLeases(tx.data);
  tx.data.leases.put(lease);
  const after = liveLeases(tx.data);
  for (const agent of agents) {
    const [previous, current] = [presenceOf(agent, before), presenceOf(agent, after)];
    recordLastError(tx, agent, previous, current);
    recordPresence(tx, agent, before);
    const [previousChat, currentChat] = [previous.runtime?.chat, current.runtime?.chat];
    if (previousChat?.activity !== currentChat?.activity || previousChat?.wakes !== currentChat?.wakes)
      tx.ledger.markForReview(agent.pubkey);
    if (previous.hold === current.hold && previous.until === current.until) continue;
    tx.ledger.markForReview(agent.pubkey);
    if (lease.host === null || previous.hold === current.hold) continue;
    alertOwner(tx, agent, current);
    const event = tx.unsignedEvent({
      kind: Kind.presence,
      tags: [['p', agent.pubkey]],
      content: presenceStatusOf(current.hold),
    });
    tx.data.hint({ event, channel: null, audience: null });
  }
}

/** Ends the lease of a holder that has shut down, been replaced or gone silent. Its turns do not use up an attempt. */
export function endLease(tx: Transaction, lease: Lease): void {
  const { data, ledger, directory } = tx;
  const agents = directory.findAgents().filter((agent) => leaseCovers(lease, agent));
  putLease(tx, { ...lease, live: false, runtimes: {}, closedTurns: [] }, agents);
  for (const { id } of data.deliveries.where('holder', lease.id)) ledger.apply(id, { type: 'lease_expired' });
  for (const { agent } of lease.closedTurns) ledger.markForReview(agent);
  if (lease.host === null) data.leases.remove(lease.id);

  const host = lease.host === null ? undefined : directory.identities.get(lease.host);
  for (const command of host?.type === 'host' ? data.commands.where('pending_for', host.owner) : []) {
    const target = directory.identities.get(command.target) as Agent | Host;
    if (!hasLiveHost(tx, target)) data.commands.put({ ...command, state: 'failed', error: explainNoHost(tx, target) });
  }
}
