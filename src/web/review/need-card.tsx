import { GitPullRequestArrow } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { Link } from 'wouter';
import { waitingBranchesOf } from '../../protocol/pull-request-lines.ts';
import type { TaskView } from '../../protocol/tasks.ts';
import { Card } from '../needs-you/card.tsx';
import { cardTitles } from '../needs-you/titles.ts';
import { RevisionCard } from './cards.tsx';
import { BranchName } from './summary.tsx';
import { useThreadPath } from './use-thread-path.ts';

/** A task in "Needs you". */
export function TaskCard({ task }: { task: TaskView }): ReactNode {
  const waiting = waitingBranchesOf(task);
  const thread = useThreadPath(task);
  return (
    <Card icon={GitPullRequestArrow} tone="busy" title={cardTitles.tasks(task)} since={task.updatedAt}>
      {thread ? (
        <blockquote className="need-quote">
          <Link href={thread}>{task.by} asked</Link>
          <p>{waiting[0]?.title || task.title}</p>
        </blockquote>
      ) : (
        <p className="muted">{task.by} asked for this in a message that you cannot read.</p>
      )}
      {waiting.map((branch) => (
        <Fragment key={branch.id}>
          <BranchName branch={branch} />
          <RevisionCard task={task} revision={branch.revision} />
        </Fragment>
      ))}
    </Card>
  );
}
