import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { MessageView } from '../../protocol/shapes.ts';
import { paths } from '../paths.ts';
import { formatFullDateTime, formatTime } from '../ui/time.ts';
import { useWorkspace } from '../workspace/workspace.tsx';

/** A message's time, which is also its permalink. */
export function Timestamp({
  message: { id, at },
  format = formatTime,
}: {
  message: MessageView;
  format?: (at: number) => string;
}): ReactNode {
  return (
    <Link className="timestamp" href={paths.message(id)} title={formatFullDateTime(at)} tabIndex={-1}>
      <time dateTime={new Date(at).toISOString()}>{format(at)}</time>
    </Link>
  );
}

export function Byline({ name, children }: { name: string; children?: ReactNode }): ReactNode {
  const agent = useWorkspace().agents.find((it) => it.name === name);
  return (
    <div className="byline">
      <b className="truncate">{name}</b>
      {agent && (
        <span className="tag" title={`${agent.owner}'s agent`}>
          {agent.type === 'chat' ? 'chat' : 'agent'}
        </span>
      )}
      {children}
    </div>
  );
}
