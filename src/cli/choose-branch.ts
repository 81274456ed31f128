// Which of a task's branches a command means.

import { shortCommit } from '../protocol/commits.ts';
import { agentArgument, withDisplayNames } from '../protocol/display-names.ts';
import { WilcoError } from '../protocol/errors.ts';
import { shortId } from '../protocol/explain.ts';
import { openBranchesOf, type TaskWithRevisions } from '../protocol/task-lines.ts';
import type { TaskBranchView } from '../protocol/tasks.ts';
import { userError } from './input.ts';

export const conflictError = (message: string): WilcoError => new WilcoError('conflict', message);

/** Why a task has no branch to act on. */
export function noBranchError(task: TaskWithRevisions, verb: string): WilcoError {
  const { id, state, branches, revisions } = task;
  const explain = (cause: string): WilcoError => conflictError(`There is nothing to ${verb}${cause}`);
  const [agent = 'AGENT'] = withDisplayNames(task).agents;
  const askAgain = `To go on with it, run \`wilco ask ${agentArgument(agent)} --reply-to ${shortId(id)} TEXT\`.`;
  if (state === 'working' || state === 'blocked')
    return explain(
      ` yet: the task is ${state}. Run \`wilco wait ${shortId(id)} --check\`, or \`wilco cancel ${shortId(id)}\`.`,
    );
  if (state === 'landed' || state === 'discarded') return explain(`: the task is already ${state}. ${askAgain}`);
  const inPlace = branches.length === 0 ? revisions.at(-1)?.agent : undefined;
  return inPlace
    ? explain(
        `: ${inPlace} has no worktree, so its changes are already in its directory. Commit or undo them with git. For later tasks, run \`wilco agents edit ${agentArgument(inPlace)} --worktree\`.`,
      )
    : explain(`: the task has no changes. ${askAgain}`);
}

/** The branch whose newest revision begins with `typed`. */
export function branchAtRevision(task: TaskWithRevisions, typed: string, verb: string): TaskBranchView {
  const [found, ...others] = task.revisions.filter(({ commit }) => commit.startsWith(typed.toLowerCase()));
  if (others.length > 0) throw conflictError(`Several revisions begin with ${typed}. Give more of it.`);
  if (!found)
    throw conflictError(`The task has no revision ${typed}. Run \`wilco tasks ${shortId(task.id)}\` to list them.`);
  const branch = task.branches.find(({ id }) => id === found.branch);
  if (!branch) throw noBranchError(task, verb);
  if (branch.revision.commit === found.commit) return branch;
  const newest = shortCommit(branch.revision.commit);
  throw conflictError(
    `${shortCommit(found.commit)} is not the newest revision. Review that with \`wilco diff ${shortId(task.id)} --revision ${newest}\`.`,
  );
}

/** The only branch with changes that wait or with a pull request, if there is one. */
export function onlyUnlandedBranch(task: TaskWithRevisions, verb: string): TaskBranchView | undefined {
  const branches = openBranchesOf(task).filter(({ revision, pullRequest }) => revision.files > 0 || pullRequest);
  if (branches.length < 2) return branches[0];
  const commands = branches.map(
    ({ revision, repository }) =>
      `  wilco ${verb} ${shortId(task.id)} --revision ${shortCommit(revision.commit)}  # ${repository}`,
  );
  throw userError(['The task has changes in several repositories. Choose one:', ...commands].join('\n'));
}
