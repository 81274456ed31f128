// Tells the relay of the commits on a task's branch. Each step can be repeated, so a crash neither loses nor doubles one.
import { basename } from 'node:path';
import { WilcoError } from '../../protocol/errors.ts';
import type { BranchStatus, TaskStatus, UploadedDiff } from '../../protocol/host-task-operations.ts';
import { HEADS } from '../worktrees/refs.ts';
import { findRemote } from './branch.ts';
import { type LocalBranch, remoteBaseRefOf, type Unsent } from './branch-file.ts';
import type { TaskContext } from './context.ts';
import { type Diff, readDiff } from './diff.ts';
import { writePack } from './packs.ts';
import { fetchStatus, isRetryable, type TaskRelay } from './task-relay.ts';

/** A revision is made again each time that another host's comes first. */
const MAX_TRIES = 5;

export async function uploadDiff(
  relay: TaskRelay,
  agent: string,
  { list, patch, ...stat }: Diff,
): Promise<UploadedDiff> {
  return { ...stat, listBytes: list.length, sha256: await relay.upload(agent, [list, patch]) };
}

/**
 * Where the commit leaves its base branch. That never moves back: the owner may have rewritten the branch, and this
 * host's copy of it may be behind another's.
 */
async function findBase(
  { owner }: TaskContext,
  branch: LocalBranch,
  commit: string,
  remote?: BranchStatus,
): Promise<string> {
  const { baseBranch, start, rewrittenBase, pullRequest } = branch;
  const remoteFork = pullRequest && (await owner.mergeBase(remoteBaseRefOf(branch), commit));
  const fork = baseBranch === null ? undefined : await owner.mergeBase(HEADS + baseBranch, commit);
  const merged = rewrittenBase && (await owner.contains(commit, rewrittenBase)) ? rewrittenBase : undefined;
  let base = remote?.revision.base ?? start;
  for (const it of [merged, fork, remoteFork]) if (it && !(await owner.contains(base, it))) base = it;
  return base;
}

async function sendRevision(
  context: TaskContext,
  branch: LocalBranch,
  { delivery, agent, hasCheck }: Unsent,
  { commit, base, previous, after }: Record<'commit' | 'base' | 'previous', string> & { after: number },
): Promise<void> {
  const { owner, relay } = context;
  const { id, name, baseBranch, start } = branch;
  const diffFrom = async (from: string): Promise<UploadedDiff> =>
    uploadDiff(relay, agent, await readDiff(owner.stream.bind(owner), from, commit));
  const [task, turn, pack] = await Promise.all([
    diffFrom(base),
    previous === base ? undefined : diffFrom(previous),
    writePack(owner, start, commit).then((it) => it && relay.upload(agent, it)),
  ]);
  await relay.call('revision', {
    ...{ delivery, after, commit, base, pack, hasCheck },
    branch: { id, name, baseBranch, start, repository: basename(owner.repository.root) },
    diffs: { task, turn: turn ?? task },
  });
}

/** Says whether the relay now has the commit's files. */
async function send(context: TaskContext, branch: LocalBranch, unsent: Unsent, status: TaskStatus): Promise<boolean> {
  const { owner, relay } = context;
  const { commit, delivery, agent, conflicts } = unsent;
  const remote = await findRemote(context, status, branch);
  const reportConflict = async (files: string[] | null): Promise<false> => {
    if (remote) await relay.call('conflict', { delivery, branch: remote.id, files });
    return false;
  };
  if (remote?.outcome) return false;
  if (!commit) return reportConflict(conflicts);

  const newest = remote?.revision;
  if (newest?.commit === commit) return true;
  // Unless it was sent before, another host has moved the branch. The agent's next turn merges the two.
  if (newest && !(await owner.contains(commit, newest.commit)))
    return (await owner.contains(newest.commit, commit)) || reportConflict([]);
  const base = await findBase(context, branch, commit, remote);
  const previous = newest?.commit ?? base;
  if (!(await owner.hasSameFiles(previous, commit)) || (newest && newest.base !== base))
    await sendRevision(context, branch, unsent, { commit, base, previous, after: status.revisions });
  else if (remote?.conflict?.with === 'agent' && remote.conflict.agent === agent) await reportConflict(null);
  return true;
}

/** Rejects if the newest work could not be sent. It then stays to be sent later. */
export async function sendRevisions(context: TaskContext): Promise<void> {
  const { task, file, relay, log } = context;
  const branch = file.open;
  for (let tries = 1; branch?.unsent[0]; tries++) {
    const [unsent, ...rest] = branch.unsent as [Unsent, ...Unsent[]];
    let { published } = branch;
    try {
      if (await send(context, branch, unsent, await fetchStatus(relay, task, unsent.delivery)))
        published = unsent.commit ?? published;
    } catch (err) {
      if (err instanceof WilcoError && err.code === 'conflict' && tries < MAX_TRIES) continue;
      if (isRetryable(err) || !rest.some(({ commit }) => commit)) throw err;
      log.warn({ err, task }, 'Cannot publish a revision. The next one has its work too.');
    }
    file.update(branch, { unsent: rest, published });
    tries = 0;
  }
}
