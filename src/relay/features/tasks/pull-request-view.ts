// A pull request as one viewer may see it.
import type { Task, TaskBranch } from '../../../ledger/tasks.ts';
import { mayReadPatch, type TaskViewer } from '../../../policy/tasks.ts';
import type { Problem, PullRequest } from '../../../protocol/pull-requests.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { Transaction } from '../../core/transaction.ts';

/** What the host last reported is out of date while it is offline. */
function findOfflineProblem({ data, directory }: Transaction, { host }: TaskBranch): Problem | undefined {
  if (liveLeases(data).some((lease) => lease.host === host)) return undefined;
  const name = directory.nameOf(host);
  const cause = `The host (${name}) is offline, so nothing follows the pull request.`;
  return { code: 'offline', cause, fix: `Run \`wilco up\` on ${name}.` };
}

/** Git's and the forge's words may name files and accounts, so they are for those who may read the patch. */
const withoutDetails = ({ checks, problem, ...rest }: PullRequest, owner: string): PullRequest => ({
  ...rest,
  checks: checks && { ...checks, failed: [] },
  problem: problem && {
    code: problem.code,
    cause: 'The pull request has a problem.',
    fix: `${owner} can see the cause.`,
  },
});

export function pullRequestView(
  tx: Transaction,
  viewer: TaskViewer,
  task: Task,
  branch: TaskBranch,
): PullRequest | null {
  const { pullRequest, outcome, owner } = branch;
  if (!pullRequest || (outcome && pullRequest.state === 'opening')) return null;
  const mayRead = mayReadPatch(tx.directory, viewer, task, branch);
  const view = mayRead ? pullRequest : withoutDetails(pullRequest, tx.directory.displayNameOf(owner));
  return { ...view, problem: outcome ? null : (findOfflineProblem(tx, branch) ?? view.problem) };
}
