// Which revisions a message shows, and what state each is in.

import { shortCommit } from '../../protocol/commits.ts';
import type { Output } from '../../protocol/operations/index.ts';
import { hasUnpushedRevision } from '../../protocol/pull-request-lines.ts';
import type { PullRequest } from '../../protocol/pull-requests.ts';
import type { RevisionView, TaskBranchView, TaskView } from '../../protocol/tasks.ts';
import type { Tone } from '../ui/status.tsx';

export type TaskOfMessage = Omit<Output<'tasks.forMessages'>[number], 'messages'>;

type Revisions = TaskOfMessage['revisions'];

export interface RevisionProps {
  task: TaskView;
  revision: RevisionView;
}

export const branchOf = ({ branches }: TaskView, { branch }: RevisionView): TaskBranchView | undefined =>
  branches.find(({ id }) => id === branch);

/** The newest revision of the same branch, unless that is this one. */
export function newerThan(task: TaskView, revision: RevisionView): RevisionView | undefined {
  const newest = branchOf(task, revision)?.revision;
  return newest && newest.number > revision.number ? newest : undefined;
}

/** The branch, if this is its newest revision and it is neither landed nor discarded. */
export function openBranchOf(task: TaskView, revision: RevisionView): TaskBranchView | undefined {
  const branch = branchOf(task, revision);
  return branch?.outcome || newerThan(task, revision) ? undefined : branch;
}

/** In a thread, a message shows its own revisions. A channel shows few of the replies, so it shows the task as it is now. */
export function revisionsUnder({ task, revisions }: TaskOfMessage, message: string, inThread: boolean): Revisions {
  if (!inThread) return revisions.filter((it) => it.commit === task.revision || openBranchOf(task, it));
  return revisions.filter((it) => it.message === message || it.messageInTask === message);
}

const PULL_REQUEST_STATES: Record<PullRequest['state'], string> = {
  opening: 'Waiting for its pull request',
  pushed: 'Waiting to be merged',
  open: 'Waiting to be merged',
  merged: 'Merged',
  closed: 'Not merged',
};

export function describeState(task: TaskView, revision: RevisionView, me: string): { tone: Tone; text: string } {
  const branch = branchOf(task, revision);
  if (!branch) return { tone: 'quiet', text: 'Edited in place: nothing to land' };
  const { outcome, conflict, baseBranch, owner, pullRequest } = branch;
  const newer = newerThan(task, revision);
  if (newer) return { tone: 'quiet', text: `Replaced by revision ${newer.number}` };
  const how = pullRequest?.state === 'merged' ? 'Merged into' : 'Landed on';
  if (outcome?.commit) return { tone: 'good', text: `${how} ${baseBranch} as ${shortCommit(outcome.commit)}` };
  if (outcome) return { tone: 'quiet', text: `Discarded by ${outcome.by}` };
  if (task.state === 'working')
    return { tone: 'busy', text: revision.check?.status === 'running' ? 'Being checked' : 'An agent is working' };
  if (conflict) return { tone: 'warn', text: 'Has a conflict' };
  if (task.state === 'blocked')
    return { tone: 'warn', text: `Waiting for ${task.waitsFor.map((it) => (it === me ? 'you' : it)).join(' and ')}` };
  if (pullRequest && !hasUnpushedRevision(branch))
    return { tone: 'quiet', text: PULL_REQUEST_STATES[pullRequest.state] };
  if (revision.files === 0 && !pullRequest) return { tone: 'quiet', text: 'No changes to land' };
  return {
    tone: 'busy',
    text: owner === me ? 'Ready for your review' : `Waiting for ${owner} to ${pullRequest ? 'push' : 'land'} it`,
  };
}
