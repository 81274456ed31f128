// Brings an agent's commits to its branch in the owner's repository, and never takes the owner's commits off it.

import { isWorktreeId } from './layout.ts';
import { copyLfsFiles } from './lfs.ts';
import type { OwnerRepository } from './owner-repository.ts';
import { HEADS, type RefList, type Refs } from './refs.ts';
import type { Repositories } from './repositories.ts';
import { transfer } from './transfer.ts';

/** Why a branch cannot take the agent's commits. */
export type Obstacle = 'checkedOut' | 'ownersCommits';

export interface Publication {
  /** The branch of the owner's repository that has the commit. */
  branch: string;
  /** Set if that is not the branch that was asked for. */
  blocked?: { branch: string; tip: string; obstacle: Obstacle };
  /** The branch also has later commits, which are the owner's. */
  isAhead?: boolean;
}

/**
 * Where the host last put a branch, by which it notices the owner's commits. It also keeps the objects that the store
 * borrows from being pruned after the owner deletes the branch.
 */
export const publishedRef = (branch: string): string => `refs/wilco/published/${branch}`;

/** The owner's last commit on a branch. */
export const ownersRef = (branch: string): string => `refs/wilco/owner/${branch}`;

/** The worktrees that the host has made, each with the commit of its branch in the store. */
export function worktreeTips(branchPrefix: string, owner: Refs, store: Refs): Map<string, string> {
  const start = publishedRef(branchPrefix);
  const ids = [...owner.keys()].filter((name) => name.startsWith(start)).map((name) => name.slice(start.length));
  return new Map(
    ids.filter(isWorktreeId).flatMap((id): Array<[string, string]> => {
      const tip = store.get(HEADS + branchPrefix + id);
      return tip ? [[id, tip]] : [];
    }),
  );
}

async function copyCommit(repositories: Repositories, commit: string, known: Refs): Promise<void> {
  const { owner, store, signal } = repositories;
  if (await owner.hasCommit(commit)) return;
  await copyLfsFiles(repositories);
  await transfer(
    signal,
    (output, limit) => store.writePack(commit, [...new Set(known.values())], output, limit),
    (pack) => owner.addPack(pack),
  );
  if (!(await owner.hasCommit(commit))) throw new Error(`the agent's store did not give all of ${commit}`);
}

/** Moves the branch to `commit` if it may. The agent can amend or rebase its own commits, but not the owner's. */
async function moveBranch(
  owner: OwnerRepository,
  { refs, checkedOut }: RefList,
  branch: string,
  commit: string,
): Promise<Obstacle | 'moved' | 'ahead'> {
  const [ref, tip, published] = [HEADS + branch, refs.get(HEADS + branch), refs.get(publishedRef(branch))];
  const record = `update ${publishedRef(branch)} ${commit}`;
  if (tip === undefined) {
    await owner.updateRefs([`create ${ref} ${commit}`, record, `delete ${ownersRef(branch)}`]);
    return 'moved';
  }
  if (tip === commit && tip === published) return 'moved';
  const owners = tip === published ? refs.get(ownersRef(branch)) : tip;
  if (owners && !(await owner.contains(commit, owners)))
    return (await owner.contains(tip, commit)) ? 'ahead' : 'ownersCommits';
  if (tip !== commit && checkedOut.has(ref)) return 'checkedOut';
  const move = tip === commit ? [] : [`update ${ref} ${commit} ${tip}`];
  await owner.updateRefs([...move, record, ...(owners ? [`update ${ownersRef(branch)} ${owners}`] : [])]);
  return 'moved';
}

/** If `wanted` cannot take the commit, the first of `wanted-2`, `wanted-3` and so on that can does. */
export async function publishCommit(repositories: Repositories, wanted: string, commit: string): Promise<Publication> {
  const { owner } = repositories;
  const before = await owner.listRefs();
  const isThere = before.refs.get(HEADS + wanted) === commit;
  if (!isThere) await copyCommit(repositories, commit, before.refs);
  // The copy may be slow, and the owner may check the branch out meanwhile.
  const list = isThere ? before : await owner.listRefs();
  let blocked: Publication['blocked'];
  for (let number = 1; ; number++) {
    const branch = number === 1 ? wanted : `${wanted}-${number}`;
    const outcome = await moveBranch(owner, list, branch, commit);
    if (outcome === 'moved' || outcome === 'ahead') return { branch, blocked, isAhead: outcome === 'ahead' };
    blocked ??= { branch, tip: list.refs.get(HEADS + branch) ?? '', obstacle: outcome };
  }
}

export interface PublishedWork extends Publication {
  /** The branch of the store that the worktree is on, if that is not its own. */
  copyOf?: string;
}

/** Returns where the branch that the worktree is on has gone. Undefined if it is on none. */
export async function publishWorktree(repositories: Repositories, id: string): Promise<PublishedWork | undefined> {
  const { layout, owner, store } = repositories;
  const branch = layout.branchPrefix + id;
  const { refs, checkedOut } = await store.readBranches(id);
  const [current = ''] = checkedOut;
  const [ownTip, currentTip] = [refs.get(HEADS + branch), refs.get(current)];
  const own = ownTip === undefined ? undefined : await publishCommit(repositories, branch, ownTip);
  if (current === HEADS + branch) return own;
  if (!currentTip) return undefined;
  const copyOf = current.slice(HEADS.length);
  if ((await owner.listRefs()).refs.get(current) === currentTip) return { branch: copyOf };
  // The agent chose the other branch's name, which may be that of one of the owner's.
  return { ...(await publishCommit(repositories, `${branch}-other`, currentTip)), copyOf };
}

/** Publishes the worktrees' own branches that have moved since they were last published. */
export async function publishMoved(repositories: Repositories, onError: (error: unknown) => void): Promise<void> {
  const { layout, owner, store } = repositories;
  const { refs } = await owner.listRefs();
  for (const [id, tip] of worktreeTips(layout.branchPrefix, refs, await store.listRefs())) {
    const branch = layout.branchPrefix + id;
    const names = [...refs].filter(([name]) => name.startsWith(publishedRef(branch)));
    if (!names.some(([, commit]) => commit === tip)) await publishCommit(repositories, branch, tip).catch(onError);
  }
}
