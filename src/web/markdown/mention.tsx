import { createContext, type ReactNode, use } from 'react';
import { markRemoved } from '../../protocol/display-names.ts';
import { findAtWords } from '../../protocol/mentions.ts';
import { useWorkspace } from '../workspace/workspace.tsx';

/** The handles in the surrounding message that meant members who have since been removed. */
export const RemovedMentions = createContext<string[] | undefined>(undefined);

function Mention({ handle, typed }: { handle: string; typed: string }): ReactNode {
  const { me, members } = useWorkspace();
  if (use(RemovedMentions)?.includes(handle)) return <span className="muted">{markRemoved(typed)}</span>;
  const member = members.find(({ name }) => name === handle);
  if (!member) return typed;
  return (
    <span className={`mention ${member === me ? 'me' : ''}`} title={`${handle}: ${member.status}`}>
      {typed}
    </span>
  );
}

export function highlightMentions(text: string): ReactNode[] {
  const pieces: ReactNode[] = [];
  let from = 0;
  for (const { word, index } of findAtWords(text)) {
    const end = index + 1 + word.length;
    pieces.push(text.slice(from, index), <Mention key={index} handle={word} typed={text.slice(index, end)} />);
    from = end;
  }
  return [...pieces, text.slice(from)];
}
