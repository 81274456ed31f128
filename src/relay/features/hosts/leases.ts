import { covers, type Lease, type Presence, presenceOf } from '../../../ledger/presence.ts';
import type { Agent, Host } from '../../../protocol/directory.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { Desk } from '../../core/transaction.ts';
import { recordPresence } from '../agents/history.ts';
import { presenceWord } from '../../core/read-events.ts';
import { alertOwner } from '../agents/alerts.ts';

export const hostsOf = (target: Agent | Host): string[] => (target.type === 'host' ? [target.pubkey] : target.hosts);

/** Whether a live host would hear a command for this agent or host. */
export const isHeard = ({ facts }: Desk, target: Agent | Host): boolean =>
  liveLeases(facts).some(({ host }) => host !== null && hostsOf(target).includes(host));

export function unheard({ directory }: Desk, target: Agent | Host): string {
  const names = hostsOf(target)
    .map((host) => directory.nameOf(host))
    .join(' and ');
  if (names === '') return `${target.name} is an outside agent, so no host runs it. Look at its own client.`;
  return `The relay is up, but the host (${names}) is offline. Run \`wilco up\` on ${names}.`;
}

function noteError(desk: Desk, agent: Agent, was: Presence, is: Presence): void {
  const changes = [
    [was.detail, is.detail],
    [was.runtime?.error, is.runtime?.error],
  ];
  const [, text] = changes.find(([before, after]) => after && after !== before) ?? [];
  if (text) desk.facts.lastErrors.put({ id: agent.pubkey, at: desk.now, text });
}

/** Records a lease, and lets the ledger, the owner and those who follow presence know how each of its agents stands. */
export function putLease(desk: Desk, lease: Lease, agents: Agent[]): void {
  const before = liveLeases(desk.facts);
  desk.facts.leases.put(lease);
  const after = liveLeases(desk.facts);
  for (const agent of agents) {
    const [was, is] = [presenceOf(agent, before), presenceOf(agent, after)];
    noteError(desk, agent, was, is);
    recordPresence(desk, agent, before);
    const [chatWas, chatIs] = [was.runtime?.chat, is.runtime?.chat];
    if (chatWas?.activity !== chatIs?.activity || chatWas?.wakes !== chatIs?.wakes) desk.ledger.touch(agent.pubkey);
    if (was.hold === is.hold && was.until === is.until) continue;
    desk.ledger.touch(agent.pubkey);
    if (lease.host === null || was.hold === is.hold) continue;
    alertOwner(desk, agent, is);
    const event = desk.unsigned({ kind: Kind.presence, tags: [['p', agent.pubkey]], content: presenceWord(is.hold) });
    desk.facts.hint({ event, channel: null, audience: null });
  }
}

/** The holder has said goodbye, been replaced, or gone silent. Its turns use no attempt. */
export function endLease(desk: Desk, lease: Lease): void {
  const { facts, ledger, directory } = desk;
  const agents = directory.agents().filter((agent) => covers(lease, agent));
  putLease(desk, { ...lease, live: false, runtimes: {}, overtime: [] }, agents);
  for (const { id } of facts.deliveries.where('holder', lease.id)) ledger.apply(id, { type: 'lapse' });
  for (const { agent } of lease.overtime) ledger.touch(agent);
  if (lease.host === null) facts.leases.remove(lease.id);

  const host = directory.identities.get(lease.host ?? '');
  for (const command of host?.type === 'host' ? facts.commands.where('pending_for', host.owner) : []) {
    const target = directory.identities.get(command.target) as Agent | Host;
    if (!isHeard(desk, target)) facts.commands.put({ ...command, state: 'failed', error: unheard(desk, target) });
  }
}
