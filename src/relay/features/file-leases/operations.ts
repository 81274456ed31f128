// Claiming, releasing and looking at leases on files.
import { overlap } from '../../../policy/file-leases.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { digest } from '../../../protocol/event.ts';
import { describeFileLease, type FileLeaseView } from '../../../protocol/file-leases.ts';
import type { FileLease } from '../../../store/records.ts';
import { findMember } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { allFileLeases, announceFileLeases, fileLeasesFor, fileLeaseView, releaseFileLeases } from './file-leases.ts';

const MOST_HELD = 200;
const MOST_NAMED = 5;

const views = (tx: Transaction, leases: FileLease[]): FileLeaseView[] =>
  leases.map((lease) => fileLeaseView(tx, lease));

const othersOn = (tx: Transaction, caller: string, repo: string, paths: string[]): FileLease[] =>
  fileLeasesFor(tx, caller, repo).filter((it) => it.holder !== caller && paths.some((path) => overlap(path, it.path)));

const holderOf = ({ directory }: Transaction, caller: string, named: string | undefined): string =>
  named === undefined ? caller : findMember(directory, named).pubkey;

function taken(tx: Transaction, leases: FileLease[]): WilcoError {
  const held = views(tx, leases.slice(0, MOST_NAMED)).map((lease) => describeFileLease(lease, tx.now));
  const fix = 'Its work renews that. Ask the holder to release it, or work on something else.';
  return new WilcoError('conflict', `Nothing is claimed: ${held.join('; ')}. ${fix}`);
}

export const fileLeaseHandlers: OperationHandlers<`leases.${'claim' | 'release' | 'list' | 'check'}`> = {
  'leases.claim'({ node, caller: holder }, { repo, paths, mode, ttlMs }) {
    node.rates.take('write', holder);
    return node.store.write(holder, { type: 'fileLease', holder }, (tx) => {
      const inTheWay = othersOn(tx, holder, repo, paths).filter((it) => it.mode !== 'shared' || mode !== 'shared');
      if (inTheWay.length > 0) throw taken(tx, inTheWay);

      // Or a late word of its holder's work could bring one back beside the new one.
      const lapsed = allFileLeases(tx).filter(({ expiresAt }) => expiresAt <= tx.now);
      releaseFileLeases(tx, lapsed);
      const claimed = [...new Set(paths)].map((path) => {
        const id = digest(JSON.stringify([holder, repo, path]));
        return { id, holder, repo, path, mode, ttlMs, expiresAt: tx.now + ttlMs };
      });
      for (const lease of claimed) tx.data.fileLeases.put(lease);
      if (allFileLeases(tx).filter((it) => it.holder === holder).length > MOST_HELD)
        throw new WilcoError('user_error', `One holder has at most ${MOST_HELD} leases. Claim a folder or a glob.`);
      announceFileLeases(tx, claimed);
      return views(tx, claimed);
    });
  },

  'leases.release': ({ node, caller }, { repo, paths, holder: named }) =>
    node.store.write(
      caller,
      (tx) => ({ type: 'fileLease', holder: holderOf(tx, caller, named) }),
      (tx) => {
        const holder = holderOf(tx, caller, named);
        const held = fileLeasesFor(tx, holder, repo).filter((lease) => lease.holder === holder);
        const unheld = paths.find((path) => !held.some((lease) => lease.path === path));
        if (unheld !== undefined) {
          const cause = `${tx.directory.nameOf(holder)} holds no lease on exactly ${JSON.stringify(unheld)}.`;
          throw new WilcoError('not_found', `${cause} \`wilco lease list\` shows those in force.`);
        }
        const released = held.filter(({ path }) => paths.length === 0 || paths.includes(path));
        releaseFileLeases(tx, released);
        return views(tx, released);
      },
    ),

  'leases.list': ({ node, caller }, { repo }) =>
    node.store.read(caller, { type: 'readOwn' }, (tx) => views(tx, fileLeasesFor(tx, caller, repo))),

  'leases.check': ({ node, caller }, { repo, paths }) =>
    node.store.read(caller, { type: 'readOwn' }, (tx) => views(tx, othersOn(tx, caller, repo, paths))),
};
