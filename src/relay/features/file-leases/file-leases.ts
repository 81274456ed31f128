// Finds, renews and releases file leases.
import { contendsWith } from '../../../policy/file-leases.ts';
import { namesOf } from '../../../protocol/display-names.ts';
import type { FileLeaseView } from '../../../protocol/file-leases.ts';
import { MINUTE } from '../../../protocol/time.ts';
import type { FileLease } from '../../../store/records.ts';
import type { Transaction } from '../../core/transaction.ts';

/** File leases are few and every heartbeat checks them, so they are all loaded together. */
export const allFileLeases = ({ data }: Transaction): FileLease[] => data.fileLeases.where('state', 'held');

/** The active file leases that a member holds, or that could conflict with the member's own. */
export function fileLeasesFor(tx: Transaction, pubkey: string, repo: string | undefined): FileLease[] {
  const active = allFileLeases(tx).filter(
    (fileLease) =>
      fileLease.expiresAt > tx.now &&
      fileLease.repo === (repo ?? fileLease.repo) &&
      tx.directory.member(fileLease.holder),
  );
  if (active.length === 0) return [];
  const contends = contendsWith(tx.directory, pubkey);
  return active.filter(({ holder }) => contends(holder)).sort((a, b) => a.path.localeCompare(b.path));
}

export const fileLeaseView = (
  { directory }: Transaction,
  { id: _, holder, ...fileLease }: FileLease,
): FileLeaseView => ({
  ...fileLease,
  ...namesOf(directory, { holder }),
});

/** Hints the hosts of chats in the same repository. A chat's hook warns from its host's latest copy of the leases. */
export function announceFileLeases(tx: Transaction, changed: FileLease[]): void {
  for (const { chat, hosts } of changed.length > 0 ? tx.directory.findAgents() : []) {
    if (chat?.left === null && changed.some(({ repo }) => repo === chat.repo))
      for (const host of hosts) tx.hintHost(host);
  }
}

export function releaseFileLeases(tx: Transaction, fileLeases: FileLease[]): void {
  for (const { id } of fileLeases) tx.data.fileLeases.remove(id);
  announceFileLeases(tx, fileLeases);
}

/**
 * Renews each holder's file leases, counting from when the holder was last active. A file lease that had expired by
 * then stays expired.
 */
export function renewFileLeases(tx: Transaction, lastActiveAt: Map<string, number>): void {
  for (const fileLease of allFileLeases(tx)) {
    const at = Math.round(lastActiveAt.get(fileLease.holder) ?? 0);
    if (at <= fileLease.expiresAt && at + fileLease.ttlMs > fileLease.expiresAt)
      tx.data.fileLeases.put({ ...fileLease, expiresAt: at + fileLease.ttlMs });
    else if (fileLease.expiresAt < tx.now - MINUTE) tx.data.fileLeases.remove(fileLease.id);
  }
}
