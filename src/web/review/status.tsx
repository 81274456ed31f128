// What stands above a diff: the revision's state, and whatever the reader must know before acting on it.
import type { ReactNode } from 'react';
import { Button } from '../ui/button.tsx';
import { useDraft } from './comments/drafts.ts';
import { Conflict } from './conflict.tsx';
import { PullRequestPanel } from './pull-request.tsx';
import { branchOf, newerThan } from './revisions.ts';
import { BranchName, CheckResult, RevisionState } from './summary.tsx';
import { type ReviewProps, useShowDiff } from './toolbar.tsx';

export function ReviewStatus({ task, revision, scope, mayReply }: ReviewProps & { mayReply: boolean }): ReactNode {
  const showDiff = useShowDiff(task.id);
  const [{ sending }] = useDraft(task.id);
  const branch = branchOf(task, revision);
  const last = task.revisions.at(-1);
  const hasEnded = !branch || branch.outcome !== null;
  const newer = newerThan(task, revision) ?? (hasEnded && last && last.number > revision.number ? last : undefined);
  return (
    <div className="review-status">
      <div className="review-facts">
        <RevisionState task={task} revision={revision} />
        {/* It takes no line of its own, which would move the diff under the reader. */}
        <span role="status" className="newer-revision">
          {newer && (
            <Button small variant="primary" onClick={() => showDiff(newer.commit, scope)}>
              Show the newer revision {newer.number}
            </Button>
          )}
        </span>
        <CheckResult task={task} revision={revision} />
        {branch && <BranchName branch={branch} />}
      </div>
      {branch && <PullRequestPanel task={task} branch={branch} />}
      <Conflict task={task} revision={revision} />
      <div role="status">
        {sending && (
          <p className="callout delayed" data-tone="warn">
            The relay has not confirmed your review yet. It is saved, and Wilco keeps trying to send it.
          </p>
        )}
      </div>
      {!revision.mayReadPatch && (
        <p className="callout" data-tone="quiet">
          You can see which files changed, but not their lines or the check's output. Those are for{' '}
          {branch?.owner ?? `${revision.agent}'s owner`} and the people who may ask{' '}
          {branch ? 'every agent that worked on them' : revision.agent}.
        </p>
      )}
      {revision.mayReadPatch && !mayReply && (
        <p className="callout delayed" data-tone="quiet">
          You cannot reach an agent in any thread of this task, so you cannot comment on lines.
        </p>
      )}
    </div>
  );
}
