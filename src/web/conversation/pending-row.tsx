import type { ReactNode } from 'react';
import { MemberAvatar } from '../channels/labels.tsx';
import { Attachments } from '../files/attachments.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { Button } from '../ui/button.tsx';
import { CopyButton } from '../ui/copy.tsx';
import { ErrorText } from '../ui/states.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { Byline } from './byline.tsx';
import { discard, type OutboxItem, resend } from './outbox.ts';

/** A message that the relay has not stored yet, so it has no timestamp. */
export function PendingRow({ pending, isGrouped }: { pending: OutboxItem; isGrouped: boolean }): ReactNode {
  const { wilco, me } = useWorkspace();
  const { key, text, failure } = pending;
  return (
    <article
      className={`post pending ${isGrouped ? 'grouped' : ''}`}
      tabIndex={-1}
      aria-label={failure ? 'Not sent' : 'Sending'}
    >
      <div className="gutter">{!isGrouped && <MemberAvatar name={me.name} />}</div>
      <div className="grow">
        {!isGrouped && <Byline name={me.name} />}
        <Markdown text={text} />
        <Attachments files={pending.files} />
        {failure && (
          <div className="callout" data-tone={failure.isPassing ? 'warn' : 'bad'} role="alert">
            <span className="reason">
              <b>Not sent.</b>{' '}
              {failure.isPassing ? (
                'It will be sent when the connection is back.'
              ) : (
                <ErrorText error={failure.message} />
              )}
            </span>
            <span className="row">
              <Button small onClick={() => resend(wilco, key)}>
                Retry
              </Button>
              <Button small onClick={() => discard(key)}>
                Discard
              </Button>
              <CopyButton text={text} label="Copy the text" />
            </span>
          </div>
        )}
      </div>
    </article>
  );
}
