// A branch's pull request as lines for a terminal.
import { formatPullRequest, hasUnpushedRevision, pullRequestDetails } from '../../protocol/pull-request-lines.ts';
import type { TaskBranchView, TaskView } from '../../protocol/tasks.ts';
import { indent } from './layout.ts';

/** A forge's text must not pass for a line of Wilco's. */
const toOneLine = (text: string): string => text.replace(/\s+/g, ' ');

/** Rows for a task's table. After a discard, the pull request's state is no longer known. */
export function pullRequestRows(branch: TaskBranchView): string[][] {
  const { pullRequest, outcome } = branch;
  if (!pullRequest) return [];
  const isFollowed = !outcome || pullRequest.state === 'merged' || pullRequest.state === 'closed';
  const lines = [...(isFollowed ? [formatPullRequest(pullRequest)] : []), ...pullRequestDetails(branch, toOneLine)];
  return lines.map((line, index) => [index === 0 ? 'pull request' : '', line]);
}

export const pullRequestLines = ({ branches }: TaskView): string[] =>
  branches.flatMap((branch) =>
    branch.pullRequest && !branch.outcome
      ? [`Pull request: ${formatPullRequest(branch.pullRequest)}.`, ...indent(pullRequestDetails(branch, toOneLine))]
      : [],
  );

/**
 * The owner's next step. Undefined if that is to review a revision. `target` names the branch in a command, and
 * `pinned` also its revision, so that trying again cannot push a newer one unread.
 */
export function pullRequestAdvice(branch: TaskBranchView, target: string, pinned: string): string | undefined {
  const { pullRequest, baseBranch, revision } = branch;
  if (!pullRequest || hasUnpushedRevision(branch)) return undefined;
  const { state, problem, url } = pullRequest;
  const force = revision.check?.status === 'failed' ? ' --force' : '';
  if (state === 'closed')
    return `Reopen it, open another with \`wilco land ${target}${force} --pr\`, land it on ${baseBranch} with \`wilco land ${target}${force}\`, or run \`wilco discard ${target}\`.`;
  if (state === 'opening' || (problem && problem.code !== 'offline'))
    return `To try again now, run \`wilco land ${pinned}${force} --pr\`.`;
  const open = state === 'pushed' ? `Open a pull request ${url ? 'at that link' : 'for it on your forge'}. ` : '';
  return `${open}The task lands when the pull request is merged.`;
}
