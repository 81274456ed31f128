// Moves the base branch forward by one commit, without touching the owner's uncommitted work.
import { existsSync } from 'node:fs';
import { finished } from 'node:stream/promises';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import type { OwnerRepository } from '../worktrees/owner-repository.ts';
import { HEADS } from '../worktrees/refs.ts';
import { findRepository, type Repository } from '../worktrees/repository.ts';
import { listFiles } from './text.ts';

/** In git's raw list of changes: the new mode, the new object and the path. */
const CHANGE = /:\d+ (\d+) \w+ (\w+) \w+\0([^\0]*)\0/g;

const refuse = (message: string): never => {
  throw new WilcoError('conflict', message);
};

const pathsIn = (output: string): string[] => output.split('\0').filter(Boolean);

/** The checkout that is on a branch, if any. */
async function findCheckout(owner: OwnerRepository, name: string): Promise<Repository | undefined> {
  const ref = HEADS + name;
  if ((await owner.currentBranch()) === name) return owner.repository;
  if (!(await owner.listRefs()).checkedOut.has(ref)) return undefined;
  const path = await owner.git(['for-each-ref', '--format=%(worktreepath)', ref]);
  if (path === '') refuse(`${name} is in the middle of a rebase or a bisection. Finish that, and land again.`);
  const checkout = existsSync(path) ? findRepository(path) : undefined;
  if (checkout?.commonDir === owner.repository.commonDir) return checkout;
  return refuse(`${name} is checked out in ${path}, which is missing. Run \`git worktree prune\`, and land again.`);
}

/** A path, and the folders that lead to it. */
const withFolders = (path: string): string[] => path.split('/').map((_, at, all) => all.slice(0, at + 1).join('/'));

/**
 * Git would silently bring back a file that the owner has deleted, or drop a staged file where a folder comes. It also
 * names only some of the other files in its way.
 */
async function checkUncommitted(owner: OwnerRepository, checkout: Repository, from: string, to: string): Promise<void> {
  const differences = ['diff', '--name-only', '--no-renames', '--no-ext-diff', '--ignore-submodules', '-z'];
  const list = async (...args: string[]): Promise<string[]> =>
    pathsIn(await owner.git(['--no-optional-locks', ...differences, ...args, '--'], { checkout }));
  const [landing, ...lists] = await Promise.all([
    list(from, to),
    ...[from, to].map(async (commit) => [...(await list('--cached', commit)), ...(await list(commit))]),
  ]);
  const [changed, unlikeResult] = lists.map((it) => new Set(it)) as [Set<string>, Set<string>];
  const [files, paths] = [new Set(landing), new Set(landing.flatMap(withFolders))];
  // A file that is already as it will be is left from a landing that was cut short.
  const inTheWay = [...changed].filter(
    (path) => unlikeResult.has(path) && (paths.has(path) || withFolders(path).some((it) => files.has(it))),
  );
  if (inTheWay.length > 0)
    refuse(
      `You have uncommitted changes to ${listFiles(inTheWay)} in ${checkout.root}. Commit or stash them, and land again.`,
    );
}

/** If a required filter fails, git stops halfway through the files. So it is tried on them first. */
async function checkFilters(owner: OwnerRepository, checkout: Repository, from: string, to: string): Promise<void> {
  if (!(await owner.tryGit(['config', '--get-regexp', '^filter\\..+\\.required$']))) return;
  const changes = await owner.git(['diff-tree', '-r', '-z', '--no-renames', '--diff-filter=d', from, to]);
  const files = [...changes.matchAll(CHANGE)].filter(([, mode]) => mode?.startsWith('100'));
  const input = files.map(([, , object, path]) => `${object} ${path}\0`).join('');
  // Git 2.40 and later take the attributes from the new commit, as the checkout will.
  const options = { checkout, variables: { GIT_ATTR_SOURCE: to } };
  await owner
    .stream(['cat-file', '--batch', '--filters', '-z'], (output) => finished(output.resume()), input, options)
    .catch((error) => refuse(`A filter fails in ${checkout.root}. Fix this, and land again:\n${messageOf(error)}`));
}

/** Throws a `conflict`, with nothing changed, if the owner's work is in the way or the branch is no longer at `from`. */
export async function moveBase(owner: OwnerRepository, name: string, from: string, to: string): Promise<void> {
  const checkout = await findCheckout(owner, name);
  if (checkout) {
    await checkUncommitted(owner, checkout, from, to);
    await checkFilters(owner, checkout, from, to);
  }
  const args = checkout
    ? [
        'merge',
        '--quiet',
        '--ff-only',
        '--no-squash',
        '--no-autostash',
        '--no-overwrite-ignore',
        '--no-verify-signatures',
        to,
      ]
    : ['update-ref', '-m', 'wilco land', HEADS + name, to, from];
  const { failure } = await owner.run(args, {
    checkout,
    mustFinish: true,
    variables: { GIT_REFLOG_ACTION: 'wilco land' },
  });
  if (failure !== undefined)
    refuse(
      `Git cannot update ${name} in ${(checkout ?? owner.repository).root}. Fix this, and land again:\n${failure}`,
    );
}
