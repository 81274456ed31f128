// A pull request as plain text, for the CLI, the tools and the web app.
import type { PullRequest } from './pull-requests.ts';
import type { TaskBranchView } from './tasks.ts';

/** Whether landing the branch again pushes to it. */
export const takesPushes = (pullRequest: PullRequest | null): boolean =>
  pullRequest?.state === 'open' || pullRequest?.state === 'pushed';

export const hasUnpushedRevision = ({ pullRequest, revision, outcome }: TaskBranchView): boolean =>
  !outcome && takesPushes(pullRequest) && pullRequest?.revision !== revision.commit;

export function formatPullRequestState({ state, number }: PullRequest): string {
  if (state === 'opening') return 'not opened yet';
  if (state === 'pushed') return 'branch pushed';
  return number === null ? state : `#${number} ${state}`;
}

/** "CI" tells a pull request's checks from the agent's own check. */
export const formatChecks = ({ checks }: PullRequest): string => (checks ? `CI ${checks.status}` : 'no checks');

export const REVIEW_WORDS = { approved: 'approved', changes_requested: 'changes requested' } as const;

/** Such as "#12 open, CI failed, changes requested". Checks and reviews matter only while it is open. */
export function formatPullRequest(pullRequest: PullRequest): string {
  const { state, review, hasConflicts } = pullRequest;
  const facts =
    state === 'open'
      ? [formatChecks(pullRequest), review && REVIEW_WORDS[review], hasConflicts && 'has conflicts']
      : [];
  return [formatPullRequestState(pullRequest), ...facts].filter(Boolean).join(', ');
}
