// Puts the work that an agent left in a thread of an earlier release on that task's branch, without a turn.
import type { Logger } from 'pino';
import { worktreeIdOf } from '../worktrees/layout.ts';
import { HEADS } from '../worktrees/refs.ts';
import type { Worktrees } from '../worktrees/worktrees.ts';
import { addWork } from './add-work.ts';
import { findRemote } from './branch.ts';
import type { TaskContext } from './context.ts';
import { mergeCommits } from './merge.ts';
import { openBranch, type TurnOnTask } from './open-branch.ts';
import type { RepositoryPlace } from './repositories.ts';
import type { Tasks } from './tasks.ts';

export interface OldWorker {
  agent: TurnOnTask['agent'];
  place: RepositoryPlace;
  tasks: Tasks;
  worktrees: Worktrees;
  log: Logger;
}

const MESSAGE = 'Keep the changes that were not committed';

/** Neither a check nor a conflict may go to the agent, since nobody has asked it for anything. */
async function addCommit(context: TaskContext, tasks: Tasks, turn: TurnOnTask, commit: string): Promise<void> {
  const { owner, file, relay } = context;
  const { agent, delivery } = turn;
  const status = await tasks.refresh(context, delivery);
  await openBranch(context, status, turn);
  const branch = file.open;
  if (!branch) return;
  const { conflicts } = await mergeCommits(owner, branch.reported, commit);
  if (!conflicts) {
    await addWork(
      context,
      branch,
      { commit, conflicts: [], problems: [], omitted: [] },
      { delivery, agent: agent.pubkey, hasCheck: false },
    );
    await tasks.refresh(context);
    return;
  }
  const remote = await findRemote(context, status, branch);
  if (remote) await relay.call('conflict', { delivery, branch: remote.id, files: conflicts, waitsForOwner: true });
}

/** Changes no file in the worktree, and can be repeated. Hold the worktree's lock. */
export async function addOldWork(
  { agent, place, tasks, worktrees, log }: OldWorker,
  { task, delivery }: Record<'task' | 'delivery', string>,
  signal: AbortSignal,
): Promise<void> {
  const oldBranch = worktrees.layout.branchPrefix + worktreeIdOf(task);
  const tip = await tasks.use(place, task, ({ owner }) => owner.resolve(HEADS + oldBranch), signal);
  const snapshot = await worktrees.snapshotOld(task, { agent: agent.name, message: MESSAGE, tip }, signal);
  if (snapshot && (!snapshot.commit || snapshot.omitted.length > 0))
    log.warn(snapshot, `Not all of the worktree of ${oldBranch} is in its task. Ask ${agent.name} there to finish it.`);
  // In the middle of a rebase or a merge, the branch still has the commits from before that.
  const commit = snapshot?.commit ?? tip;
  if (!commit) return;
  const turn = { agent, delivery, request: '', oldBranch };
  await tasks.use(place, task, (context) => addCommit(context, tasks, turn, commit), signal);
}
