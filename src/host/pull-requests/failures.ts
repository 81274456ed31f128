// What becomes of a failure: each is a reason on the task, and only some are worth trying again.
import { messageOf } from '../../protocol/errors.ts';
import type { Problem } from '../../protocol/pull-requests.ts';
import { isConflict } from '../tasks/landable.ts';
import { type PullRequestContext, report, save, show } from './context.ts';
import { ProblemError } from './problem.ts';

/** Trying again would give the same answer, until a person or a new revision changes something. */
export const isFinal = ({ code }: Problem): boolean => code === 'rejected' || code === 'needs_review';

export function problemOf({ log, task }: PullRequestContext, error: unknown): Problem {
  if (error instanceof ProblemError) return error.problem;
  if (isConflict(error)) return new ProblemError('needs_review', 'The revision was not pushed.', error.message).problem;
  log.warn({ err: error, task }, 'Cannot update a pull request.');
  return new ProblemError('access', messageOf(error), 'The host keeps trying. Its logs/host.log says more.').problem;
}

/** Shows how a try has ended, and tells the relay. A first push that nothing is left of leaves no record. */
export async function reportOutcome(context: PullRequestContext, problem: Problem | null): Promise<void> {
  const { file, branch, record, status } = context;
  if (problem && isFinal(problem) && !record.mergeCommit)
    save(context, { wanted: null, refused: { revision: status.revision.commit, problem } });
  show(context, { problem: problem ?? record.refused?.problem ?? null });
  if (!record.synced && !record.pushing && !record.wanted && !record.refused)
    file.update(branch, { pullRequest: undefined });
  await report(context);
}
