// Whether a command can reach the host that must run it.
import type { Agent, Host } from '../../../protocol/directory.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { Transaction } from '../../core/transaction.ts';

export const hostsOf = (target: Agent | Host): string[] => (target.type === 'host' ? [target.pubkey] : target.hosts);

/** Whether a host is online to receive a command for this agent or host. */
export const hasLiveHost = ({ data }: Transaction, target: Agent | Host): boolean =>
  liveLeases(data).some(({ host }) => host !== null && hostsOf(target).includes(host));

export function explainNoHost({ directory }: Transaction, target: Agent | Host): string {
  const names = hostsOf(target)
    .map((host) => directory.nameOf(host))
    .join(' and ');
  if (names === '') return `${target.name} is an outside agent, so no host runs it. Check the program that runs it.`;
  return `The relay is up, but the host (${names}) is offline. Run \`wilco up\` on ${names}.`;
}
