// A branch's pull request, on its card and above its diff.
import './pull-request.css';
import { CircleX } from 'lucide-react';
import type { ReactNode } from 'react';
import { land } from '../../client/tasks.ts';
import {
  describeIgnoredComments,
  describeUnpushedRevision,
  formatChecks,
  hasUnpushedRevision,
  REVIEW_WORDS,
  takesPushes,
} from '../../protocol/pull-request-lines.ts';
import { needsOwner, type Problem, type ProblemCode, type PullRequest } from '../../protocol/pull-requests.ts';
import type { TaskBranchView, TaskView } from '../../protocol/tasks.ts';
import { Button } from '../ui/button.tsx';
import { Status } from '../ui/status.tsx';
import { TextWithCode } from '../ui/text.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { showLandDialog, useActions } from './actions.tsx';
import { AutoPushSwitch } from './auto-push.tsx';
import { toTerminalText } from './diff/characters.ts';
import { PULL_REQUEST_ICONS } from './pull-request-badge.tsx';

interface Props {
  task: TaskView;
  branch: TaskBranchView;
}

const CHECK_TONES = { running: 'busy', passed: 'good', failed: 'bad' } as const;

/** These wait for a connection, and for a review. */
const NO_RETRY: ProblemCode[] = ['offline', 'needs_review'];

const ForgeLink = ({ url, children }: { url: string | null; children: ReactNode }): ReactNode =>
  url === null ? (
    <span>{children}</span>
  ) : (
    <a href={url} title={url} target="_blank" rel="noreferrer">
      {children}
    </a>
  );

function titleOf({ state, number, url }: PullRequest): string {
  if (number !== null) return `Pull request #${number}`;
  if (state !== 'pushed') return state === 'opening' ? 'Pull request not opened yet' : 'Pull request';
  return url === null ? 'Branch pushed' : `Pull request on ${new URL(url).host}`;
}

function Facts({ pullRequest }: { pullRequest: PullRequest }): ReactNode {
  const { checks, review, hasConflicts } = pullRequest;
  return (
    <>
      <Status tone={checks ? CHECK_TONES[checks.status] : 'quiet'}>{formatChecks(pullRequest)}</Status>
      {review && <Status tone={review === 'approved' ? 'good' : 'warn'}>{REVIEW_WORDS[review]}</Status>}
      {hasConflicts && <Status tone="warn">has conflicts</Status>}
    </>
  );
}

function FailedChecks({ checks }: Pick<PullRequest, 'checks'>): ReactNode {
  if (!checks?.failed.length) return null;
  return (
    <ul className="failed-checks" aria-label="Failed checks">
      {checks.failed.map(({ name, url }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: two checks can have the same name
        <li key={index}>
          <CircleX />
          <ForgeLink url={url}>{toTerminalText(name)}</ForgeLink>
        </li>
      ))}
    </ul>
  );
}

function ProblemNotice({ task, branch, problem }: Props & { problem: Problem }): ReactNode {
  const { wilco, me, refresh } = useWorkspace();
  // A revision that is already pushed needs no second look, nor its check.
  const tryAgain = (): unknown =>
    takesPushes(branch.pullRequest) && !hasUnpushedRevision(branch)
      ? land(wilco, task, branch, { pr: true, force: true }).finally(refresh)
      : showLandDialog(task, branch, true);
  return (
    <div className="callout pull-request-problem" data-tone={needsOwner(problem) ? 'warn' : 'quiet'}>
      <span className="grow">
        <TextWithCode text={toTerminalText(`${problem.cause} ${problem.fix}`)} />
      </span>
      {branch.owner === me.name && task.state !== 'working' && !NO_RETRY.includes(problem.code) && (
        <Button small onClick={tryAgain}>
          Try again
        </Button>
      )}
    </div>
  );
}

function ClosedNotice({ task, branch }: Props): ReactNode {
  const { showDiscard } = useActions({ task, revision: branch.revision });
  return (
    <div className="callout pull-request-problem" data-tone="quiet">
      <span className="grow">
        It was closed without a merge. {showDiscard ? 'You' : branch.owner} can reopen it, open another, land the
        changes on {branch.baseBranch}, or discard them.
      </span>
      {showDiscard && (
        <Button small onClick={showDiscard}>
          Discard…
        </Button>
      )}
    </div>
  );
}

function Details({ task, branch, pullRequest }: Props & { pullRequest: PullRequest }): ReactNode {
  const { state, url, checks, ignoredComments, problem } = pullRequest;
  const notes = [
    hasUnpushedRevision(branch) && describeUnpushedRevision(branch),
    state === 'pushed' &&
      `Open the pull request ${url ? 'at that link' : 'on your forge'}. Wilco follows checks and comments only on GitHub.`,
    ignoredComments > 0 && describeIgnoredComments(pullRequest),
  ].filter(Boolean);
  return (
    <>
      {state === 'open' && <FailedChecks checks={checks} />}
      {notes.length > 0 && <p className="muted">{notes.join(' ')}</p>}
      {problem && <ProblemNotice task={task} branch={branch} problem={problem} />}
      {state === 'closed' && <ClosedNotice task={task} branch={branch} />}
    </>
  );
}

export function PullRequestPanel({ task, branch }: Props): ReactNode {
  const { me } = useWorkspace();
  const { pullRequest, outcome, owner } = branch;
  // Once the branch has ended, its pull request is no longer followed, and only the link stays true.
  if (!pullRequest || (outcome && !pullRequest.url)) return null;
  const { state, url, number } = pullRequest;
  const Icon = PULL_REQUEST_ICONS[state];
  return (
    // biome-ignore lint/a11y/useSemanticElements: it is not a part of a form
    <div className="pull-request" role="group" aria-label="Pull request">
      <div className="pull-request-line">
        <span className="row pull-request-title">
          <Icon />
          <ForgeLink url={url}>{titleOf(pullRequest)}</ForgeLink>
          {number !== null && (!outcome || state !== 'open') && <span className="tag">{state}</span>}
        </span>
        {!outcome && state === 'open' && <Facts pullRequest={pullRequest} />}
      </div>
      {!outcome && <Details task={task} branch={branch} pullRequest={pullRequest} />}
      {!outcome && takesPushes(pullRequest) && owner === me.name && <AutoPushSwitch task={task} branch={branch} />}
    </div>
  );
}
