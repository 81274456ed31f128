import './comments.css';
import { Pencil, Trash2 } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from 'react';
import { Markdown } from '../../markdown/markdown.tsx';
import { Button, IconButton } from '../../ui/button.tsx';
import { useStore } from '../../ui/store.ts';
import { submitOnModEnter } from '../submit-on-mod-enter.ts';
import { type Comment, describeLines } from './comment.ts';
import { draftStoreOf, editing } from './drafts.ts';

export const Quote = ({ comment }: { comment: Comment }): ReactNode => (
  <pre className="comment-quote">{comment.quote.join('\n')}</pre>
);

/** The keys go on from the line that the comment is under. */
function focusLineAbove(box: HTMLElement | null): void {
  let row = box?.previousElementSibling;
  while (row?.matches('.comment')) row = row.previousElementSibling;
  const stops = [...(row?.querySelectorAll<HTMLElement>('[data-stop]') ?? [])];
  (stops.at(-1) ?? box?.closest<HTMLElement>('.diff'))?.focus({ preventScroll: true });
}

interface Props {
  task: string;
  comment: Comment;
  /** Its lines are not in the diff on the screen. */
  showsQuote: boolean;
}

/** A comment in the diff. Every key that is typed into it is saved. */
export function CommentBox({ task, comment, showsQuote }: Props): ReactNode {
  const drafts = draftStoreOf(task);
  const opened = useStore(editing);
  const isEditing = opened?.id === comment.id || !comment.text.trim();
  const box = useRef<HTMLFormElement>(null);
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (opened?.id !== comment.id || !opened.wantsFocus) return;
    field.current?.focus({ preventScroll: true });
    field.current?.setSelectionRange(field.current.value.length, field.current.value.length);
    box.current?.scrollIntoView({ block: 'nearest' });
    editing.set({ id: comment.id, wantsFocus: false });
  }, [opened, comment.id]);

  function close(isKept: boolean): void {
    focusLineAbove(box.current);
    if (opened?.id === comment.id) editing.set(null);
    if (!isKept || !comment.text.trim()) drafts.removeComment(comment.id);
  }
  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>): void {
    submitOnModEnter(event);
    if (event.key === 'Escape') close(true);
  }
  const lines = describeLines(comment);
  return (
    <form
      ref={box}
      className="comment"
      aria-label={`Comment on ${lines}`}
      onSubmit={(event) => {
        event.preventDefault();
        close(true);
      }}
    >
      <div className="row">
        <span className="tag">draft</span>
        <span className="grow muted">
          On {comment.side === 'old' ? `old ${lines}` : lines}
          {showsQuote && ` of revision ${comment.revision.number}, which this diff does not show as it was`}
        </span>
        {!isEditing && (
          <IconButton
            small
            icon={Pencil}
            label="Edit the comment"
            onClick={() => editing.set({ id: comment.id, wantsFocus: true })}
          />
        )}
        <IconButton small icon={Trash2} label="Delete the comment" onClick={() => close(false)} />
      </div>
      {showsQuote && <Quote comment={comment} />}
      {isEditing ? (
        <>
          <textarea
            ref={field}
            className="input"
            aria-label="Comment"
            placeholder="What should change here?"
            rows={2}
            value={comment.text}
            onFocus={() => opened?.id === comment.id || editing.set({ id: comment.id, wantsFocus: false })}
            onChange={({ target }) => drafts.putComment({ ...comment, text: target.value })}
            onKeyDown={onKeyDown}
          />
          <div className="row">
            <span className="grow muted">You send all comments together.</span>
            <Button small type="submit" variant="primary">
              Save
            </Button>
          </div>
        </>
      ) : (
        <Markdown text={comment.text} />
      )}
    </form>
  );
}
