// Tells the relay of the commits on a task's branch. Each step can be repeated, so a crash neither loses nor doubles one.
import { basename } from 'node:path';
import { WilcoError } from '../../protocol/errors.ts';
import type { BranchStatus, TaskStatus, UploadedDiff } from '../../protocol/host-task-operations.ts';
import { baseTipOf, findRemote } from './branch.ts';
import type { LocalBranch, Unsent } from './branch-file.ts';
import type { TaskContext } from './context.ts';
import { type Diff, readDiff } from './diff.ts';
import { writePack } from './packs.ts';
import { fetchStatus, type TaskRelay } from './task-relay.ts';

/** A revision is made again each time that another host's comes first. */
const MAX_TRIES = 5;

export async function uploadDiff(
  relay: TaskRelay,
  agent: string,
  { list, patch, ...stat }: Diff,
): Promise<UploadedDiff> {
  return { ...stat, listBytes: list.length, sha256: await relay.upload(agent, [list, patch]) };
}

/** Where the commit leaves its base branch. This host's copy of that may be behind the one that the work last merged. */
async function findBase(
  { owner }: TaskContext,
  branch: LocalBranch,
  commit: string,
  remote?: BranchStatus,
): Promise<string> {
  const baseTip = await baseTipOf(owner, branch);
  const fork = baseTip && (await owner.mergeBase(baseTip, commit));
  const known = remote?.revision.base ?? branch.start;
  const isElsewhere = remote !== undefined && !remote.isOwn;
  return !fork || (isElsewhere && (await owner.contains(known, fork))) ? known : fork;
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
    uploadDiff(relay, agent, await readDiff((args, read) => owner.stream(args, read), from, commit));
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

async function send(context: TaskContext, branch: LocalBranch, unsent: Unsent, status: TaskStatus): Promise<void> {
  const { owner, relay } = context;
  const { commit, delivery, agent, conflicts } = unsent;
  const remote = await findRemote(context, status, branch);
  const reportConflict = async (files: string[] | null): Promise<void> => {
    if (remote) await relay.call('conflict', { delivery, branch: remote.id, files });
  };
  if (remote?.outcome) return;
  if (!commit) return reportConflict(conflicts);

  const newest = remote?.revision;
  if (newest?.commit === commit) return;
  if (newest && !(await owner.contains(commit, newest.commit))) {
    // Unless it was sent before, another host has moved the branch. The agent's next turn merges the two.
    if (!(await owner.contains(newest.commit, commit))) await reportConflict([]);
    return;
  }
  const base = await findBase(context, branch, commit, remote);
  const previous = newest?.commit ?? base;
  if (!(await owner.hasSameFiles(previous, commit)) || (newest && newest.base !== base))
    return sendRevision(context, branch, unsent, { commit, base, previous, after: status.revisions });
  if (remote?.conflict?.with === 'agent' && remote.conflict.agent === agent) await reportConflict(null);
}

/** Rejects if something could not be sent. It then stays to be sent later. */
export async function sendRevisions(context: TaskContext): Promise<void> {
  const { task, file, relay } = context;
  const branch = file.open;
  for (let tries = 1; branch?.unsent[0]; tries++) {
    const [unsent, ...rest] = branch.unsent as [Unsent, ...Unsent[]];
    try {
      await send(context, branch, unsent, await fetchStatus(relay, task, unsent.delivery));
      file.update(branch, { unsent: rest });
      tries = 0;
    } catch (error) {
      if (tries >= MAX_TRIES || !(error instanceof WilcoError && error.code === 'conflict')) throw error;
    }
  }
}
