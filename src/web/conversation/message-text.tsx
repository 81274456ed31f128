import type { ReactNode } from 'react';
import type { MessageView } from '../../protocol/shapes.ts';
import { withoutBranchLine } from '../../protocol/task-lines.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { RemovedMentions } from '../markdown/mention.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';

/** An agent's answer need not name its branch here, because its card leads to that. */
export function MessageText({ message: { from, text, removedMentions } }: { message: MessageView }): ReactNode {
  const isAgent = useWorkspace().agents.some(({ name }) => name === from);
  return (
    <RemovedMentions value={removedMentions}>
      <Markdown text={isAgent ? withoutBranchLine(text) : text} />
    </RemovedMentions>
  );
}
