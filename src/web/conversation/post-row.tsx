import { Info, type LucideIcon, Trash2 } from 'lucide-react';
import { memo, type ReactNode, useRef, useState } from 'react';
import type { Post } from '../../protocol/operations/posts.ts';
import { MemberAvatar } from '../channels/naming.tsx';
import { DeliveryLines } from '../deliveries/lines.tsx';
import { Notice } from '../deliveries/notice.tsx';
import { Attachments } from '../files/attachments.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { runShortcut } from '../ui/keys.ts';
import { formatMoment } from '../ui/time.ts';
import { Byline, Stamp } from './byline.tsx';
import { Editor } from './editor.tsx';
import { PostActions, type PostControls } from './post-actions.tsx';
import { Reactions } from './reactions.tsx';
import { Answer, Replies } from './replies.tsx';

interface Props extends PostControls {
  /** It goes on from the post before, and so needs no name. */
  follows: boolean;
  isLinked: boolean;
  /** Its thread is open beside it. */
  isOpen: boolean;
  /** Its thread has unread replies. */
  hasNews: boolean;
  isEditing: boolean;
}

/** When a row goes, as a deleted one does, its list takes the focus over. */
function handOverFocus(row: HTMLElement | null): () => void {
  return () => {
    if (row?.contains(document.activeElement)) row.closest<HTMLElement>('.posts')?.focus({ preventScroll: true });
  };
}

interface QuietProps {
  post: Post;
  label: string;
  icon: LucideIcon;
  children: ReactNode;
}

/** A row with no author and no actions. */
function QuietRow({ post, label, icon: Icon, children }: QuietProps): ReactNode {
  return (
    <article ref={handOverFocus} className="post notice" data-message={post.id} tabIndex={-1} aria-label={label}>
      <div className="gutter">
        <Icon />
      </div>
      <div className="grow">{children}</div>
    </article>
  );
}

export const PostRow = memo(function PostRow(props: Props): ReactNode {
  const { post, follows, inThread, isLinked, isOpen, hasNews, isEditing, onEdit } = props;
  // Most rows are never pointed at, and need no buttons.
  const [wasApproached, setApproached] = useState(false);
  const shortcuts = useRef<Record<string, (() => unknown) | undefined>>(null);
  if (post.notice) {
    return (
      <QuietRow post={post} label="Notice" icon={Info}>
        <Notice message={post} />
      </QuietRow>
    );
  }
  if (post.deleted) {
    return (
      <QuietRow post={post} label="Deleted message" icon={Trash2}>
        <p>This message was deleted.</p>
        {!inThread && <Replies post={post} hasNews={hasNews} />}
      </QuietRow>
    );
  }

  return (
    <article
      ref={handOverFocus}
      className={`post ${follows ? 'follows' : ''} ${isLinked ? 'linked' : ''} ${isOpen ? 'open' : ''}`}
      data-message={post.id}
      tabIndex={-1}
      aria-label={`${post.from}, ${formatMoment(post.at)}`}
      onPointerEnter={() => setApproached(true)}
      onFocus={() => setApproached(true)}
      onKeyDown={(event) => runShortcut(event, shortcuts.current ?? {})}
    >
      <div className="gutter">{follows ? <Stamp message={post} /> : <MemberAvatar name={post.from} />}</div>
      <div className="grow">
        {!follows && (
          <Byline name={post.from}>
            {post.workflow && (
              <span className="tag" title={post.workflow}>
                workflow
              </span>
            )}
            <Stamp message={post} format={inThread ? formatMoment : undefined} />
          </Byline>
        )}
        {isEditing ? <Editor post={post} onDone={() => onEdit(null)} /> : <Markdown text={post.text} />}
        {post.edited && !isEditing && <span className="edited">edited</span>}
        <Attachments files={post.files} />
        <Reactions post={post} />
        <DeliveryLines message={post} />
        {post.answers
          .filter(({ thread }) => !inThread || thread !== post.thread)
          .map((answer) => (
            <Answer key={answer.id} answer={answer} isElsewhere={answer.channel !== post.channel} />
          ))}
        {!inThread && <Replies post={post} hasNews={hasNews} />}
      </div>
      {wasApproached && !isEditing && <PostActions {...props} shortcuts={shortcuts} />}
    </article>
  );
});
