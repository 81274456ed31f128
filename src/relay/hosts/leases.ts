import { covers, type Lease, presenceOf } from '../../ledger/presence.ts';
import type { Agent } from '../../protocol/directory.ts';
import { Kind } from '../../protocol/kinds.ts';
import { liveLeases } from '../books.ts';
import type { Desk } from '../desk.ts';
import { presenceWord } from '../reading.ts';

/** Records a lease, and lets the ledger and those who follow presence know how each of its agents now stands. */
export function putLease(desk: Desk, lease: Lease, agents: Agent[]): void {
  const before = liveLeases(desk.facts);
  desk.facts.leases.put(lease);
  const after = liveLeases(desk.facts);
  for (const agent of agents) {
    const [was, is] = [presenceOf(agent, before), presenceOf(agent, after)];
    if (is.detail && is.detail !== was.detail)
      desk.facts.lastErrors.put({ id: agent.pubkey, at: desk.now, text: is.detail });
    if (was.hold === is.hold && was.until === is.until) continue;
    desk.ledger.touch(agent.pubkey);
    if (lease.host === null) continue;
    const event = desk.unsigned({ kind: Kind.presence, tags: [['p', agent.pubkey]], content: presenceWord(is.hold) });
    desk.facts.hint({ event, channel: null, audience: null });
  }
}

/** The holder has said goodbye, been replaced, or gone silent. Its turns use no attempt. */
export function endLease(desk: Desk, lease: Lease): void {
  const { facts, ledger } = desk;
  const agents = desk.directory.agents().filter((agent) => covers(lease, agent));
  putLease(desk, { ...lease, live: false, runtimes: {}, overtime: [] }, agents);
  for (const { id } of facts.deliveries.where('holder', lease.id)) ledger.apply(id, { type: 'lapse' });
  for (const { agent } of lease.overtime) ledger.touch(agent);
  if (lease.host === null) facts.leases.remove(lease.id);

  const host = desk.directory.identities.get(lease.host ?? '');
  for (const command of host?.type === 'host' ? facts.commands.where('pending_for', host.owner) : []) {
    const agent = desk.directory.agent(command.agent);
    if (agent && liveLeases(facts).some((other) => covers(other, agent))) continue;
    facts.commands.put({
      ...command,
      state: 'failed',
      error: `its host (${lease.name}) went silent first. Run \`wilco up\` there.`,
    });
  }
}
