// The leases on files that are in force, and what keeps them so.
import { contendsWith } from '../../../policy/file-leases.ts';
import type { FileLeaseView } from '../../../protocol/file-leases.ts';
import { MINUTE } from '../../../protocol/time.ts';
import type { FileLease } from '../../../store/records.ts';
import type { Transaction } from '../../core/transaction.ts';

/** There are few, and every heartbeat looks at them, so they are kept together. */
export const allFileLeases = ({ data }: Transaction): FileLease[] => data.fileLeases.where('state', 'held');

/** Those in force that a member holds or would contend with. */
export function fileLeasesFor(tx: Transaction, pubkey: string, repo: string | undefined): FileLease[] {
  const inForce = allFileLeases(tx).filter(
    (lease) => lease.expiresAt > tx.now && lease.repo === (repo ?? lease.repo) && tx.directory.member(lease.holder),
  );
  if (inForce.length === 0) return [];
  const contends = contendsWith(tx.directory, pubkey);
  return inForce.filter(({ holder }) => contends(holder)).sort((a, b) => a.path.localeCompare(b.path));
}

export const fileLeaseView = ({ directory }: Transaction, { id: _, holder, ...lease }: FileLease): FileLeaseView => ({
  ...lease,
  holder: directory.nameOf(holder),
});

/** A chat's hook warns from what its host last heard. */
export function announceFileLeases(tx: Transaction, changed: FileLease[]): void {
  for (const { chat, hosts } of changed.length > 0 ? tx.directory.agents() : []) {
    if (chat?.left === null && changed.some(({ repo }) => repo === chat.repo))
      for (const host of hosts) tx.hintHost(host);
  }
}

export function releaseFileLeases(tx: Transaction, leases: FileLease[]): void {
  for (const { id } of leases) tx.data.fileLeases.remove(id);
  announceFileLeases(tx, leases);
}

/** Renews the leases of those who were at work, by when they last were. One that had lapsed by then stays so. */
export function renewFileLeases(tx: Transaction, atWork: Map<string, number>): void {
  for (const lease of allFileLeases(tx)) {
    const at = Math.round(atWork.get(lease.holder) ?? 0);
    if (at <= lease.expiresAt && at + lease.ttlMs > lease.expiresAt)
      tx.data.fileLeases.put({ ...lease, expiresAt: at + lease.ttlMs });
    else if (lease.expiresAt < tx.now - MINUTE) tx.data.fileLeases.remove(lease.id);
  }
}
