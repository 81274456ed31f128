import type { Lease } from '../../../ledger/presence.ts';
import { awaitsConfirmation } from '../../../policy/keys.ts';
import type { HostView } from '../../../protocol/shapes.ts';
import { allLeases } from '../../core/ledger-store.ts';
import type { Transaction } from '../../core/transaction.ts';

/**
 * Hosts as operations return them, online ones first. A host that is running twice is listed twice. A host that has
 * never run has no `silentSince`.
 */
export function hostViews({ data, directory }: Transaction, hosts: string[]): HostView[] {
  // The order of those that are online must not change with each heartbeat.
  const leases = allLeases(data).toSorted(
    (a, b) => Number(b.live) - Number(a.live) || (a.live ? a.id.localeCompare(b.id) : b.beatAt - a.beatAt),
  );
  const isWaiting = (pubkey: string): boolean => {
    const host = directory.admitted(pubkey);
    return host?.type === 'host' && awaitsConfirmation(directory, host);
  };
  const view = (pubkey: string, lease?: Lease): HostView => ({
    name: directory.nameOf(pubkey),
    pubkey,
    online: lease?.live ?? false,
    silentSince: lease && !lease.live ? lease.beatAt : null,
    ...(isWaiting(pubkey) && { awaitsConfirmation: true }),
  });
  return [
    ...leases.flatMap((lease) => (lease.host !== null && hosts.includes(lease.host) ? [view(lease.host, lease)] : [])),
    ...hosts.filter((host) => !leases.some((lease) => lease.host === host)).map((host) => view(host)),
  ];
}
