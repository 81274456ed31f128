import { covers, type Lease, type Presence, presenceOf } from '../../../ledger/presence.ts';
import type { Agent, Host } from '../../../protocol/directory.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { Transaction } from '../../core/transaction.ts';
import { alertOwner } from '../agents/alerts.ts';
import { recordPresence } from '../agents/history.ts';
import { explainNoHost, hasLiveHost } from '../commands/reachability.ts';
import { presenceStatusOf } from '../presence/events.ts';

function noteError(tx: Transaction, agent: Agent, was: Presence, is: Presence): void {
  const changes = [
    [was.detail, is.detail],
    [was.runtime?.error, is.runtime?.error],
  ];
  const [, text] = changes.find(([before, after]) => after && after !== before) ?? [];
  if (text) tx.data.lastErrors.put({ id: agent.pubkey, at: tx.now, text });
}

/** Records a lease, and lets the ledger, the owner and those who follow presence know how each of its agents stands. */
export function putLease(tx: Transaction, lease: Lease, agents: Agent[]): void {
  const before = liveLeases(tx.data);
  tx.data.leases.put(lease);
  const after = liveLeases(tx.data);
  for (const agent of agents) {
    const [was, is] = [presenceOf(agent, before), presenceOf(agent, after)];
    noteError(tx, agent, was, is);
    recordPresence(tx, agent, before);
    const [chatWas, chatIs] = [was.runtime?.chat, is.runtime?.chat];
    if (chatWas?.activity !== chatIs?.activity || chatWas?.wakes !== chatIs?.wakes) tx.ledger.touch(agent.pubkey);
    if (was.hold === is.hold && was.until === is.until) continue;
    tx.ledger.touch(agent.pubkey);
    if (lease.host === null || was.hold === is.hold) continue;
    alertOwner(tx, agent, is);
    const event = tx.unsignedEvent({
      kind: Kind.presence,
      tags: [['p', agent.pubkey]],
      content: presenceStatusOf(is.hold),
    });
    tx.data.hint({ event, channel: null, audience: null });
  }
}

/** The holder has said goodbye, been replaced, or gone silent. Its turns use no attempt. */
export function endLease(tx: Transaction, lease: Lease): void {
  const { data, ledger, directory } = tx;
  const agents = directory.agents().filter((agent) => covers(lease, agent));
  putLease(tx, { ...lease, live: false, runtimes: {}, closedTurns: [] }, agents);
  for (const { id } of data.deliveries.where('holder', lease.id)) ledger.apply(id, { type: 'lapse' });
  for (const { agent } of lease.closedTurns) ledger.touch(agent);
  if (lease.host === null) data.leases.remove(lease.id);

  const host = directory.identities.get(lease.host ?? '');
  for (const command of host?.type === 'host' ? data.commands.where('pending_for', host.owner) : []) {
    const target = directory.identities.get(command.target) as Agent | Host;
    if (!hasLiveHost(tx, target)) data.commands.put({ ...command, state: 'failed', error: explainNoHost(tx, target) });
  }
}
