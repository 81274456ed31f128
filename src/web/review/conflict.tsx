import type { ReactNode } from 'react';
import { digest } from '../../protocol/event.ts';
import type { TaskBranchView } from '../../protocol/tasks.ts';
import { Button } from '../ui/button.tsx';
import { InlineError } from '../ui/states.tsx';
import { useAction } from '../ui/use-action.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { escapePath } from './diff/characters.ts';
import { openBranchOf, type RevisionProps } from './revisions.ts';
import { type Recipient, useRecipients } from './use-recipients.ts';

const MAX_LISTED_FILES = 5;

interface Props extends RevisionProps {
  onAsked?: () => void;
}

interface NoticeProps extends Omit<Props, 'revision'> {
  branch: TaskBranchView;
  conflict: NonNullable<TaskBranchView['conflict']>;
}

function ConflictNotice({ task, branch, conflict, onAsked }: NoticeProps): ReactNode {
  const { wilco } = useWorkspace();
  const recipients = useRecipients({ task, revision: branch.revision });
  const recipient = recipients.find(({ agent }) => agent === conflict.agent) ?? recipients[0];
  const ask = useAction(
    async ({ agent, channel, thread }: Recipient) => {
      const other = conflict.with === 'base' ? 'the base branch' : "the other agents' work";
      const request = agent === conflict.agent ? 'resolve' : `ask \`${conflict.agent}\` to resolve`;
      // The task changes once it has the message. Until then, every click in every tab sends the same one.
      const key = digest(`${branch.id}:${task.updatedAt}`).slice(0, 32);
      const text = `@${agent} Please ${request} the conflict with ${other}, and keep the intent of both sides.`;
      await wilco.send(channel, text, { replyTo: thread, aside: true, key });
      onAsked?.();
    },
    { inline: true },
  );
  const more = conflict.files.length - MAX_LISTED_FILES;
  const effect = branch.pullRequest ? 'it cannot be merged' : 'nothing was landed';
  return (
    <>
      <div className="callout conflict" data-tone="warn">
        <span className="grow">
          {conflict.with === 'base'
            ? `It conflicts with ${branch.baseBranch}`
            : `${conflict.agent}'s work conflicts with it`}
          {conflict.files.length > 0 && ' in '}
          {conflict.files.slice(0, MAX_LISTED_FILES).map((path) => (
            <code key={path}>{escapePath(path)}</code>
          ))}
          {more > 0 && ` and ${more} more`}
          {conflict.with === 'base' ? `, so ${effect}.` : ', and is not in it.'}
          {!recipient && ` Someone in the task's thread must ask ${conflict.agent} to resolve it.`}
        </span>
        {recipient && (
          <Button small variant="primary" busy={ask.busy} onClick={() => ask.run(recipient)}>
            Ask {recipient.agent} to resolve it
          </Button>
        )}
      </div>
      <InlineError error={ask.error} />
    </>
  );
}

/** Says what a branch conflicts with, and offers to hand that to its agent. */
export function Conflict({ task, revision, onAsked }: Props): ReactNode {
  const branch = openBranchOf(task, revision);
  if (!branch?.conflict || task.state === 'working') return null;
  return <ConflictNotice task={task} branch={branch} conflict={branch.conflict} onAsked={onAsked} />;
}
