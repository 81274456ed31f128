// Claiming, releasing and looking at leases on files.
import { overlap } from '../../../policy/file-leases.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { digest } from '../../../protocol/event.ts';
import { describeLease, type FileLeaseView } from '../../../protocol/file-leases.ts';
import type { FileLease } from '../../../store/records.ts';
import { commit, consult } from '../../core/gated-store.ts';
import type { Desk } from '../../core/transaction.ts';
import { allFileLeases, announceLeases, fileLeasesFor, fileLeaseView, freeLeases } from './file-leases.ts';
import { findMember } from '../../core/lookup.ts';
import type { Serve } from '../../core/operation.ts';

const MOST_HELD = 200;
const MOST_NAMED = 5;

const views = (desk: Desk, leases: FileLease[]): FileLeaseView[] => leases.map((lease) => fileLeaseView(desk, lease));

const othersOn = (desk: Desk, caller: string, repo: string, paths: string[]): FileLease[] =>
  fileLeasesFor(desk, caller, repo).filter(
    (it) => it.holder !== caller && paths.some((path) => overlap(path, it.path)),
  );

function taken(desk: Desk, leases: FileLease[]): WilcoError {
  const held = views(desk, leases.slice(0, MOST_NAMED)).map((lease) => describeLease(lease, desk.now));
  const mend = 'Its work renews that. Ask the holder to release it, or work on something else.';
  return new WilcoError('conflict', `Nothing is claimed: ${held.join('; ')}. ${mend}`);
}

export const fileLeaseOperations: Serve<`leases.${'claim' | 'release' | 'list' | 'check'}`> = {
  'leases.claim'({ node, caller: holder }, { repo, paths, mode, ttlMs }) {
    node.rates.take('write', holder);
    return commit(node, (desk) => {
      desk.allow(holder, { type: 'lease', holder });
      const inTheWay = othersOn(desk, holder, repo, paths).filter((it) => it.mode !== 'shared' || mode !== 'shared');
      if (inTheWay.length > 0) throw taken(desk, inTheWay);

      // Or a late word of its holder's work could bring one back beside the new one.
      const lapsed = allFileLeases(desk).filter(({ expiresAt }) => expiresAt <= desk.now);
      freeLeases(desk, lapsed);
      const claimed = [...new Set(paths)].map((path) => {
        const id = digest(JSON.stringify([holder, repo, path]));
        return { id, holder, repo, path, mode, ttlMs, expiresAt: desk.now + ttlMs };
      });
      for (const lease of claimed) desk.facts.fileLeases.put(lease);
      if (allFileLeases(desk).filter((it) => it.holder === holder).length > MOST_HELD)
        throw new WilcoError('user_error', `One holder has at most ${MOST_HELD} leases. Claim a folder or a glob.`);
      announceLeases(desk, claimed);
      return views(desk, claimed);
    });
  },

  'leases.release': ({ node, caller }, { repo, paths, holder: named }) =>
    commit(node, (desk) => {
      const holder = named === undefined ? caller : findMember(desk.directory, named).pubkey;
      desk.allow(caller, { type: 'lease', holder });
      const held = fileLeasesFor(desk, holder, repo).filter((lease) => lease.holder === holder);
      const unheld = paths.find((path) => !held.some((lease) => lease.path === path));
      if (unheld !== undefined) {
        const cause = `${desk.directory.nameOf(holder)} holds no lease on exactly ${JSON.stringify(unheld)}.`;
        throw new WilcoError('not_found', `${cause} \`wilco lease list\` shows those in force.`);
      }
      const released = held.filter(({ path }) => paths.length === 0 || paths.includes(path));
      freeLeases(desk, released);
      return views(desk, released);
    }),

  'leases.list': ({ node, caller }, { repo }) =>
    consult(node, (desk) => views(desk, fileLeasesFor(desk, caller, repo))),

  'leases.check': ({ node, caller }, { repo, paths }) =>
    consult(node, (desk) => views(desk, othersOn(desk, caller, repo, paths))),
};
