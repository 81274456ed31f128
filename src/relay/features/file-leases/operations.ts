// The operations that claim, release, list and check file leases.

import { pathsOverlap } from '../../../policy/file-leases.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { digest } from '../../../protocol/event.ts';
import { describeFileLease, type FileLeaseView } from '../../../protocol/file-leases.ts';
import { limits } from '../../../protocol/limits.ts';
import type { FileLease } from '../../../store/records.ts';
import { findMember } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { allFileLeases, announceFileLeases, fileLeasesFor, fileLeaseView, releaseFileLeases } from './file-leases.ts';

const MAX_CONFLICTS_SHOWN = 5;

const toViews = (tx: Transaction, fileLeases: FileLease[]): FileLeaseView[] =>
  fileLeases.map((fileLease) => fileLeaseView(tx, fileLease));

function findOverlapping(tx: Transaction, caller: string, repo: string, paths: string[]): FileLease[] {
  let spent = 0;
  function spend(steps: number): void {
    spent += steps;
    if (spent > limits.fileLeaseSteps)
      throw new WilcoError(
        'user_error',
        "Comparing these paths with the others' file leases takes too long. Give fewer paths, or shorter globs.",
      );
  }
  return fileLeasesFor(tx, caller, repo).filter(
    (it) => it.holder !== caller && paths.some((path) => pathsOverlap(path, it.path, spend)),
  );
}

const holderOf = ({ directory }: Transaction, caller: string, named: string | undefined): string =>
  named === undefined ? caller : findMember(directory, named).pubkey;

function conflictError(tx: Transaction, fileLeases: FileLease[]): WilcoError {
  const held = toViews(tx, fileLeases.slice(0, MAX_CONFLICTS_SHOWN)).map((fileLease) =>
    describeFileLease(fileLease, tx.now),
  );
  const fix = 'A lease is renewed while its holder works. Ask the holder to release it, or work on something else.';
  return new WilcoError('conflict', `Nothing was claimed: ${held.join('; ')}. ${fix}`);
}

export const fileLeaseHandlers: OperationHandlers<`leases.${'claim' | 'release' | 'list' | 'check'}`> = {
  'leases.claim'({ node, caller: holder }, { repo, paths, mode, ttlMs }) {
    node.rates.take('write', holder);
    return node.store.write(holder, { type: 'fileLease', holder }, (tx) => {
      const conflicts = findOverlapping(tx, holder, repo, paths).filter(
        (it) => it.mode !== 'shared' || mode !== 'shared',
      );
      if (conflicts.length > 0) throw conflictError(tx, conflicts);

      // Otherwise a late report of its holder's activity could renew an expired file lease alongside the new one.
      const expired = allFileLeases(tx).filter(({ expiresAt }) => expiresAt <= tx.now);
      releaseFileLeases(tx, expired);
      const claimed = [...new Set(paths)].map((path) => {
        const id = digest(JSON.stringify([holder, repo, path]));
        return { id, holder, repo, path, mode, ttlMs, expiresAt: tx.now + ttlMs };
      });
      for (const fileLease of claimed) tx.data.fileLeases.put(fileLease);
      if (allFileLeases(tx).filter((it) => it.holder === holder).length > limits.fileLeases)
        throw new WilcoError(
          'user_error',
          `You can hold at most ${limits.fileLeases} file leases. Claim a folder or a glob instead.`,
        );
      announceFileLeases(tx, claimed);
      return toViews(tx, claimed);
    });
  },

  'leases.release': ({ node, caller }, { repo, paths, holder: named }) =>
    node.store.write(
      caller,
      (tx) => ({ type: 'fileLease', holder: holderOf(tx, caller, named) }),
      (tx) => {
        const holder = holderOf(tx, caller, named);
        const held = fileLeasesFor(tx, holder, repo).filter((fileLease) => fileLease.holder === holder);
        const unheld = paths.find((path) => !held.some((fileLease) => fileLease.path === path));
        if (unheld !== undefined) {
          const problem = `${tx.directory.nameOf(holder)} holds no lease on exactly ${JSON.stringify(unheld)}.`;
          throw new WilcoError('not_found', `${problem} Run \`wilco lease list\` to see the active leases.`);
        }
        const released = held.filter(({ path }) => paths.length === 0 || paths.includes(path));
        releaseFileLeases(tx, released);
        return toViews(tx, released);
      },
    ),

  'leases.list': ({ node, caller }, { repo }) =>
    node.store.read(caller, { type: 'readOwn' }, (tx) => toViews(tx, fileLeasesFor(tx, caller, repo))),

  'leases.check': ({ node, caller }, { repo, paths }) =>
    node.store.read(caller, { type: 'readOwn' }, (tx) => toViews(tx, findOverlapping(tx, caller, repo, paths))),
};
