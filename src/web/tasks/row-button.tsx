// The one button that moves a task on.
import { ExternalLink } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { retry, sendCommand } from '../../client/control.ts';
import type { ListedTask } from '../../protocol/operations/task-lists.ts';
import { groupOf, isFinishedState } from '../../protocol/task-groups.ts';
import type { NextStep } from '../../protocol/task-status.ts';
import { CAN_GO_BACK, paths } from '../paths.ts';
import { useThreadPath } from '../review/use-thread-path.ts';
import { Button } from '../ui/button.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';

const LABELS: Record<NextStep['type'], string> = {
  approve: 'Approve or deny',
  answer: 'Answer',
  resume: 'Resume',
  start: 'Start the agent',
  retry: 'Retry',
  inspect: 'See why',
  inbox: 'See why',
  land: 'Review and land',
  push: 'Review and push',
  fix: 'See the problem',
  resolve: 'See the conflict',
  review: 'Review',
  viewPullRequest: 'View pull request',
  createPullRequest: 'Create pull request',
};

interface Props {
  task: ListedTask;
  step: NextStep | null;
  /** Called when the user goes to read what a finished task did. */
  onOpen(): void;
}

export function RowButton({ task, step, onOpen }: Props): ReactNode {
  const { wilco, me, members } = useWorkspace();
  const thread = useThreadPath(task);
  const variant = groupOf(task, me.name) === 'needsMe' ? 'primary' : 'plain';
  const className = `button small ${variant}`;
  const link = (label: string, href: string): ReactNode => (
    <Link className={className} href={href} state={CAN_GO_BACK} onClick={onOpen}>
      {label}
    </Link>
  );
  if (!step) {
    if (task.revision && task.files > 0) return link('View changes', paths.task(task.id, task.revision));
    return isFinishedState(task.state) && thread && link('Read the thread', thread);
  }

  const label = LABELS[step.type];
  if (step.type === 'inbox') return link(label, paths.needsYou);
  if ('url' in step) {
    return (
      <a className={className} href={step.url} target="_blank" rel="noreferrer">
        {label} <ExternalLink />
      </a>
    );
  }
  if ('branch' in step) return link(label, paths.task(task.id, step.branch.revision.commit));

  const { id, to, message } = step.delivery;
  const agent = members.find(({ name }) => name === to);
  const button = (onClick: () => unknown): ReactNode => (
    <Button small variant={variant} onClick={onClick}>
      {label}
    </Button>
  );
  if (step.type === 'retry') return button(() => retry(wilco, id));
  if (step.type === 'resume') return button(() => wilco.call('resume', { id }));
  if (step.type === 'start' && agent) return button(() => sendCommand(wilco, agent.pubkey, 'start'));
  // A thread shows that an approval waits, but only "Needs you" can decide it.
  return link(label, step.type === 'approve' ? paths.needsYou : paths.message(message));
}
