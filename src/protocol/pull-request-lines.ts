// A pull request as plain text, for the CLI, the tools and the web app.
import { needsOwner, type PullRequest } from './pull-requests.ts';
import type { TaskBranchView, TaskView } from './tasks.ts';

/** Whether a push adds to it, and opens no other. */
export const takesPushes = (pullRequest: PullRequest | null): boolean =>
  pullRequest?.state === 'open' || pullRequest?.state === 'pushed';

/** While it is open, landing the branch pushes to it, with or without `--pr`. */
export const isOpenPullRequest = (pullRequest: PullRequest | null): boolean => pullRequest?.state === 'open';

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

export const nameOfPullRequest = ({ number }: PullRequest): string =>
  number === null ? 'the pull request' : `pull request #${number}`;

export const describeIgnoredComments = ({ ignoredComments: count }: PullRequest): string =>
  count === 1
    ? '1 comment from someone without write access was not given to an agent.'
    : `${count} comments from people without write access were not given to an agent.`;

export function describeUnpushedRevision({ revision, pullRequest }: TaskBranchView): string {
  const isDue = pullRequest?.autoPush && revision.check?.status === 'running';
  return `Revision ${revision.number} ${isDue ? 'will be pushed once its check has passed' : 'is not pushed yet'}.`;
}

export const AUTO_PUSH_RISK =
  'Each new revision is pushed with your credentials once its check, if it has one, has passed. CI then runs code that you have not read, which the agent may have written for any reviewer with write access.';

/** What discarding a branch leaves on its forge. */
export function describeLeftovers({ pullRequest }: TaskBranchView): string | undefined {
  if (pullRequest?.state === 'open')
    return `Wilco stops following ${nameOfPullRequest(pullRequest)}, which stays open until you close it.`;
  return pullRequest?.revision ? 'The branch that was pushed stays on the remote.' : undefined;
}

const hasOwnersProblem = ({ pullRequest }: TaskBranchView): boolean =>
  !!pullRequest?.problem && needsOwner(pullRequest.problem);

/** The branches that wait for a person to do something with them. */
export const waitingBranchesOf = ({ branches }: Pick<TaskView, 'branches'>): TaskBranchView[] =>
  branches.filter((it) => !it.outcome && (it.revision.files > 0 || it.conflict || it.pullRequest));

/** Follows "waits for". Undefined if a review or a conflict comes first, as it does without a pull request. */
export function describePullRequestWait(task: TaskView): string | undefined {
  const branches = waitingBranchesOf(task);
  if (branches.some(hasOwnersProblem)) return 'you to fix a problem with its pull request';
  const pullRequest = branches[0]?.pullRequest;
  if (!pullRequest || branches.some((it) => !it.pullRequest || it.conflict || hasUnpushedRevision(it)))
    return undefined;
  if (pullRequest.state === 'closed') return `your decision: ${nameOfPullRequest(pullRequest)} was closed`;
  if (pullRequest.state === 'pushed') return 'its pushed branch to be merged';
  return `${nameOfPullRequest(pullRequest)} to be ${pullRequest.state === 'opening' ? 'opened' : 'merged'}`;
}

/** Its link and what its one line leaves out. `quote` marks the text that the forge or its CI chose. */
export function pullRequestDetails(branch: TaskBranchView, quote: (text: string) => string): string[] {
  const { pullRequest, outcome } = branch;
  if (!pullRequest) return [];
  const { state, url, checks, ignoredComments, autoPush, problem } = pullRequest;
  const link = url === null ? [] : [quote(url)];
  if (outcome) return link;
  const failed = state === 'open' ? (checks?.failed ?? []) : [];
  return [
    ...link,
    ...failed.map((check) => `Failed: ${quote(check.name)}${check.url ? ` at ${quote(check.url)}` : ''}`),
    ...(ignoredComments > 0 ? [describeIgnoredComments(pullRequest)] : []),
    ...(hasUnpushedRevision(branch) ? [describeUnpushedRevision(branch)] : []),
    ...(autoPush && state !== 'closed' ? ['New revisions are pushed automatically.'] : []),
    ...(problem ? [`Problem: ${quote(`${problem.cause} ${problem.fix}`.trim())}`] : []),
  ];
}
