// A pull request's record is in its repository. If that is moved or deleted, the task must say that nothing follows it.
import type { TaskRelay } from '../tasks/task-relay.ts';
import type { Tasks } from '../tasks/tasks.ts';
import { ProblemError } from './problem.ts';

const FIX = 'If it has moved, run `wilco agents edit NAME --cwd` with its new place. Or discard the task.';

/** The first poll after a repository is found again clears the problem. */
export async function reportMissing(tasks: Tasks, relay: TaskRelay): Promise<void> {
  const expected = await relay.call('pullRequests', {});
  const found = new Set(tasks.listOpen().map(({ branch }) => branch.id));
  for (const { task, branch, repository, pullRequest } of expected) {
    const { problem } = new ProblemError('access', `The host cannot find the repository ${repository}.`, FIX);
    if (found.has(branch) || pullRequest.state === 'merged' || pullRequest.problem?.cause === problem.cause) continue;
    await relay.call('pullRequest', { task, branch, pullRequest: { ...pullRequest, problem } });
  }
}
