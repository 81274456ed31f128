// What stands above a diff: the revision's state, and whatever the reader must know before acting on it.
import { GitBranch } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../ui/button.tsx';
import { useDraft } from './comments/drafts.ts';
import { Conflict } from './conflict.tsx';
import { branchOf, newerThan } from './revisions.ts';
import { CheckResult, RevisionState } from './summary.tsx';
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
        <CheckResult task={task} revision={revision} />
        {branch && (
          <span className="row muted review-branch">
            <GitBranch />
            <span className="truncate">
              {branch.repository}: {branch.name} {branch.baseBranch && `→ ${branch.baseBranch}`}
            </span>
          </span>
        )}
      </div>
      <Conflict task={task} revision={revision} />
      <div role="status">
        {newer && (
          <p className="callout" data-tone="busy">
            <span className="grow">{newer.agent} has made a newer revision.</span>
            <Button small variant="primary" onClick={() => showDiff(newer.commit, scope)}>
              Show revision {newer.number}
            </Button>
          </p>
        )}
        {sending && (
          <p className="callout unconfirmed" data-tone="warn">
            The relay has not confirmed your review yet. It is saved, and this page keeps trying to send it.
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
        <p className="callout" data-tone="quiet">
          You cannot reach an agent in this task's thread, so you cannot comment on lines.
        </p>
      )}
    </div>
  );
}
