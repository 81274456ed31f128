import type { ReactNode } from 'react';
import type { Post } from '../../protocol/operations/posts.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { Collapsible } from '../ui/collapsible.tsx';
import { useMessageStatus } from './message-status.ts';

/** The body of a notice in a thread. It collapses once it no longer applies. */
export function Notice({ message: { id, text, fix } }: { message: Post }): ReactNode {
  if (useMessageStatus(id)?.notice?.holds === false) {
    return (
      <Collapsible summary={`No longer applies: ${text.split(/[:,.]\s/)[0]}`}>
        <Markdown text={text} />
      </Collapsible>
    );
  }
  // A fix that is a command is collapsed, because the delivery line under the message has a button for it.
  if (!fix?.includes('`')) return <Markdown text={text} />;
  return (
    <>
      <Markdown text={text.slice(0, -fix.length)} />
      <Collapsible summary="How to fix it">
        <Markdown text={fix} />
      </Collapsible>
    </>
  );
}
