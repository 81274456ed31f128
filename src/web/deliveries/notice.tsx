import type { ReactNode } from 'react';
import type { MessageView } from '../../protocol/shapes.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { Fold } from '../ui/fold.tsx';
import { useStanding } from './standings.ts';

/** The body of a notice in a thread. It folds away once it no longer holds. */
export function Notice({ message: { id, text } }: { message: MessageView }): ReactNode {
  if (useStanding(id)?.notice?.holds === false) {
    return (
      <Fold summary={`No longer so: ${text.split(/[:,.]\s/)[0]}`}>
        <Markdown text={text} />
      </Fold>
    );
  }
  // Its mend is put in commands, for which the line under the message has buttons.
  const [, news = text, fix] = /^(.*) (To mend it, .*`wilco .*)$/s.exec(text) ?? [];
  return (
    <>
      <Markdown text={news} />
      {fix && (
        <Fold summary="From a terminal">
          <Markdown text={fix} />
        </Fold>
      )}
    </>
  );
}
