import './pull-request-badge.css';
import {
  GitBranch,
  GitMerge,
  GitPullRequest,
  GitPullRequestClosed,
  GitPullRequestDraft,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { formatPullRequest } from '../../protocol/pull-request-lines.ts';
import { needsOwner, type PullRequest } from '../../protocol/pull-requests.ts';
import type { Tone } from '../ui/status.tsx';

export const PULL_REQUEST_ICONS: Record<PullRequest['state'], LucideIcon> = {
  opening: GitPullRequestDraft,
  pushed: GitBranch,
  open: GitPullRequest,
  merged: GitMerge,
  closed: GitPullRequestClosed,
};

function toneOf({ state, checks, review, hasConflicts, problem }: PullRequest): Tone {
  if (state === 'merged') return 'good';
  if (problem && needsOwner(problem)) return 'warn';
  if (state !== 'open') return 'quiet';
  if (checks?.status === 'failed') return 'bad';
  if (hasConflicts || review === 'changes_requested') return 'warn';
  if (!checks) return 'quiet';
  return checks.status === 'passed' ? 'good' : 'busy';
}

export function PullRequestBadge({ pullRequest }: { pullRequest: PullRequest }): ReactNode {
  const Icon = PULL_REQUEST_ICONS[pullRequest.state];
  const text = formatPullRequest(pullRequest);
  const props = { className: 'pull-request-badge', 'data-tone': toneOf(pullRequest), title: `Pull request: ${text}` };
  const label = (
    <>
      <Icon />
      <span className="visually-hidden">Pull request: </span>
      <span className="truncate">{text}</span>
    </>
  );
  if (!pullRequest.url) return <span {...props}>{label}</span>;
  return (
    <a {...props} href={pullRequest.url} target="_blank" rel="noreferrer">
      {label}
    </a>
  );
}
