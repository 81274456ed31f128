import { FileDiff, GitBranch } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { paths } from '../paths.ts';
import { Button } from '../ui/button.tsx';
import { useActions } from './actions.tsx';
import { Conflict } from './conflict.tsx';
import { useTaskOfMessage } from './queries.ts';
import { branchOf, openBranchOf, type RevisionProps, revisionsUnder } from './revisions.ts';
import { CheckResult, Counts, RevisionState } from './summary.tsx';

/** Tells the review page that Back leads to where the user came from. */
const FROM_CARD = { isFromCard: true };

export function RevisionCard({ task, revision }: RevisionProps): ReactNode {
  const { showLand } = useActions({ task, revision });
  const [branch, open] = [branchOf(task, revision), openBranchOf(task, revision)];
  const isReady = open !== undefined && !open.conflict && task.state === 'review';
  return (
    // biome-ignore lint/a11y/useSemanticElements: it is not a part of a form
    <div className="revision-card" role="group" aria-label={`Revision ${revision.number}`}>
      <div className="revision-line">
        <FileDiff />
        <b>Revision {revision.number}</b>
        <Counts {...revision} />
        <RevisionState task={task} revision={revision} />
      </div>
      {open && (
        <p className="row muted small-text">
          <GitBranch />
          <span className="truncate">
            {branch?.repository}: {branch?.name}
          </span>
        </p>
      )}
      <Conflict task={task} revision={revision} />
      <div className="revision-footer">
        <CheckResult task={task} revision={revision} />
        <div className="row">
          <Link
            className={`button small ${isReady ? 'primary' : ''}`}
            href={paths.task(task.id, revision.commit)}
            state={FROM_CARD}
          >
            {open ? 'Review' : 'View changes'}
          </Link>
          {isReady && showLand && (
            <Button small onClick={showLand}>
              Land…
            </Button>
          )}
        </div>
      </div>
    </div>
  );
}

/** Shown under every stored message except notices. Mounted only while near the screen. */
export function RevisionsUnder({ message, inThread }: { message: string; inThread: boolean }): ReactNode {
  const found = useTaskOfMessage(message);
  if (!found) return null;
  return revisionsUnder(found, message, inThread).map((revision) => (
    <RevisionCard key={revision.commit} task={found.task} revision={revision} />
  ));
}
