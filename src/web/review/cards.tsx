import { FileDiff } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { ChangedFile } from '../../protocol/diffs.ts';
import { hasUnpushedRevision } from '../../protocol/pull-request-lines.ts';
import { CAN_GO_BACK, paths } from '../paths.ts';
import { Button } from '../ui/button.tsx';
import { useActions } from './actions.tsx';
import { Conflict } from './conflict.tsx';
import { escapePath } from './diff/characters.ts';
import { PullRequestPanel } from './pull-request.tsx';
import { useTaskOfMessage } from './queries.ts';
import { branchOf, newerThan, openBranchOf, type RevisionProps, revisionsUnder } from './revisions.ts';
import { CheckResult, Counts, LineCounts, RevisionState } from './summary.tsx';

const LargestFiles = ({ files, total }: { files: ChangedFile[]; total: number }): ReactNode => (
  <ul className="revision-files">
    {files.map((file) => (
      <li key={file.path} className="row">
        <span className="grow truncate" title={escapePath(file.path)}>
          <bdo dir="ltr">{escapePath(file.path)}</bdo>
        </span>
        {file.isBinary ? <span className="tag">binary</span> : <LineCounts {...file} />}
      </li>
    ))}
    {total > files.length && <li>and {(total - files.length).toLocaleString()} more</li>}
  </ul>
);

export function RevisionCard({ task, revision, files = [] }: RevisionProps & { files?: ChangedFile[] }): ReactNode {
  const { landActions } = useActions({ task, revision });
  const open = openBranchOf(task, revision);
  const branch = branchOf(task, revision);
  const isOwnersMove = task.state === 'review' || (task.state === 'blocked' && !!open?.pullRequest?.problem);
  const isReady = open !== undefined && !open.conflict && isOwnersMove;
  const wantsReview = isReady && (!open.pullRequest || hasUnpushedRevision(open));
  return (
    // biome-ignore lint/a11y/useSemanticElements: it is not a part of a form
    <div className="revision-card" role="group" aria-label={`Revision ${revision.number}`}>
      <div className="revision-line">
        <FileDiff />
        <b>Revision {revision.number}</b>
        <Counts {...revision} />
        <RevisionState task={task} revision={revision} />
      </div>
      {files.length > 0 && <LargestFiles files={files} total={revision.files} />}
      {branch && !newerThan(task, revision) && <PullRequestPanel task={task} branch={branch} />}
      <Conflict task={task} revision={revision} />
      <div className="revision-footer">
        <CheckResult task={task} revision={revision} />
        <div className="row">
          <Link
            className={`button small ${wantsReview ? 'primary' : ''}`}
            href={paths.task(task.id, revision.commit)}
            state={CAN_GO_BACK}
          >
            {open ? 'Review' : 'View changes'}
          </Link>
          {isReady &&
            landActions.map(({ label, show }) => (
              <Button key={label} small onClick={show}>
                {label}
              </Button>
            ))}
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
    <RevisionCard key={revision.commit} task={found.task} revision={revision} files={revision.largestFiles} />
  ));
}
