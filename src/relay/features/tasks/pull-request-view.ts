// A pull request as one viewer may see it.
import type { Task, TaskBranch } from '../../../ledger/tasks.ts';
import type { TaskViewer } from '../../../policy/tasks.ts';
import type { PullRequest } from '../../../protocol/pull-requests.ts';
import type { Transaction } from '../../core/transaction.ts';

export function pullRequestView(
  _tx: Transaction,
  _viewer: TaskViewer,
  _task: Task,
  branch: TaskBranch,
): PullRequest | null {
  return branch.pullRequest ?? null;
}
