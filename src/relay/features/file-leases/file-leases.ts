// The leases on files that are in force, and what keeps them so.
import { contendsWith } from '../../../policy/file-leases.ts';
import type { FileLeaseView } from '../../../protocol/file-leases.ts';
import { MINUTE } from '../../../protocol/time.ts';
import type { FileLease } from '../../../store/records.ts';
import type { Desk } from '../../core/transaction.ts';

/** There are few, and every heartbeat looks at them, so they are kept together. */
export const allFileLeases = ({ facts }: Desk): FileLease[] => facts.fileLeases.where('state', 'held');

/** Those in force that a member holds or would contend with. */
export function fileLeasesFor(desk: Desk, pubkey: string, repo: string | undefined): FileLease[] {
  const inForce = allFileLeases(desk).filter(
    (lease) => lease.expiresAt > desk.now && lease.repo === (repo ?? lease.repo) && desk.directory.member(lease.holder),
  );
  if (inForce.length === 0) return [];
  const contends = contendsWith(desk.directory, pubkey);
  return inForce.filter(({ holder }) => contends(holder)).sort((a, b) => a.path.localeCompare(b.path));
}

export const fileLeaseView = ({ directory }: Desk, { id: _, holder, ...lease }: FileLease): FileLeaseView => ({
  ...lease,
  holder: directory.nameOf(holder),
});

/** A chat's hook warns from what its host last heard. */
export function announceLeases(desk: Desk, changed: FileLease[]): void {
  for (const { chat, hosts } of changed.length > 0 ? desk.directory.agents() : []) {
    if (chat?.left === null && changed.some(({ repo }) => repo === chat.repo))
      for (const host of hosts) desk.hintHost(host);
  }
}

export function freeLeases(desk: Desk, leases: FileLease[]): void {
  for (const { id } of leases) desk.facts.fileLeases.remove(id);
  announceLeases(desk, leases);
}

/** Renews the leases of those who were at work, by when they last were. One that had lapsed by then stays so. */
export function renewLeases(desk: Desk, atWork: Map<string, number>): void {
  for (const lease of allFileLeases(desk)) {
    const at = Math.round(atWork.get(lease.holder) ?? 0);
    if (at <= lease.expiresAt && at + lease.ttlMs > lease.expiresAt)
      desk.facts.fileLeases.put({ ...lease, expiresAt: at + lease.ttlMs });
    else if (lease.expiresAt < desk.now - MINUTE) desk.facts.fileLeases.remove(lease.id);
  }
}
