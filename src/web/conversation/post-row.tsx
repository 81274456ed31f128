import {
  GitMerge,
  GitPullRequest,
  GitPullRequestClosed,
  Info,
  KeyRound,
  type LucideIcon,
  MessageSquareReply,
  Trash2,
} from 'lucide-react';
import { memo, type ReactNode, useRef, useState } from 'react';
import type { Post } from '../../protocol/operations/posts.ts';
import { MemberAvatar } from '../channels/labels.tsx';
import { DeliveryLines } from '../deliveries/lines.tsx';
import { Notice } from '../deliveries/notice.tsx';
import { Attachments } from '../files/attachments.tsx';
import { QuestionsAbout } from '../questions/cards.tsx';
import { RevisionsUnder } from '../review/cards.tsx';
import { runShortcut } from '../ui/keys.ts';
import { formatDateTime } from '../ui/time.ts';
import { Byline, Timestamp } from './byline.tsx';
import { Editor } from './editor.tsx';
import { MessageText } from './message-text.tsx';
import { PostActions, type PostControls } from './post-actions.tsx';
import { Reactions } from './reactions.tsx';
import { Answer, ThreadSummary } from './replies.tsx';

interface Props extends PostControls {
  /** Whether the post is grouped with the previous one, and so shows no author. */
  isGrouped: boolean;
  isLinked: boolean;
  /** Whether the post's thread is open in the side pane. */
  isOpen: boolean;
  /** Whether the post's thread has unread replies. */
  hasUnreadReplies: boolean;
  isEditing: boolean;
}

const NOTICE_ICONS: Record<string, LucideIcon> = {
  landed: GitMerge,
  discarded: GitPullRequestClosed,
  pull_request: GitPullRequest,
  feedback: MessageSquareReply,
  closed: GitPullRequestClosed,
  key_reset: KeyRound,
};

/** When a focused row unmounts, as a deleted one does, moves the focus to its list. */
function moveFocusOnUnmount(row: HTMLElement | null): () => void {
  return () => {
    if (row?.contains(document.activeElement)) row.closest<HTMLElement>('.posts')?.focus({ preventScroll: true });
  };
}

interface SystemRowProps {
  post: Post;
  label: string;
  icon: LucideIcon;
  children: ReactNode;
}

/** A row with no author and no actions. */
function SystemRow({ post, label, icon: Icon, children }: SystemRowProps): ReactNode {
  return (
    <article ref={moveFocusOnUnmount} className="post notice" data-message={post.id} tabIndex={-1} aria-label={label}>
      <div className="gutter">
        <Icon />
      </div>
      <div className="grow">{children}</div>
    </article>
  );
}

export const PostRow = memo(function PostRow(props: Props): ReactNode {
  const { post, isGrouped, inThread, isLinked, isOpen, hasUnreadReplies, isEditing, onEdit } = props;
  // Most rows are never hovered or focused, so their buttons are not rendered until then.
  const [showsActions, setShowsActions] = useState(false);
  const shortcuts = useRef<Record<string, (() => unknown) | undefined>>(null);
  if (post.notice) {
    return (
      <SystemRow post={post} label="Notice" icon={NOTICE_ICONS[post.notice] ?? Info}>
        {/* A notice outside any thread has no message above it to say when it happened. */}
        {post.thread === post.id && (
          <Byline name="Wilco">
            <Timestamp message={post} format={inThread ? formatDateTime : undefined} />
          </Byline>
        )}
        <Notice message={post} />
        {!inThread && <ThreadSummary post={post} hasUnreadReplies={hasUnreadReplies} />}
      </SystemRow>
    );
  }
  if (post.deleted) {
    return (
      <SystemRow post={post} label="Deleted message" icon={Trash2}>
        <p>This message was deleted.</p>
        {!inThread && <ThreadSummary post={post} hasUnreadReplies={hasUnreadReplies} />}
      </SystemRow>
    );
  }

  return (
    <article
      ref={moveFocusOnUnmount}
      className={`post ${isGrouped ? 'grouped' : ''} ${isLinked ? 'linked' : ''} ${isOpen ? 'open' : ''}`}
      data-message={post.id}
      tabIndex={-1}
      aria-label={`${post.from}, ${formatDateTime(post.at)}`}
      onPointerEnter={() => setShowsActions(true)}
      onFocus={() => setShowsActions(true)}
      onKeyDown={(event) => runShortcut(event, shortcuts.current ?? {})}
    >
      <div className="gutter">{isGrouped ? <Timestamp message={post} /> : <MemberAvatar name={post.from} />}</div>
      <div className="grow">
        {!isGrouped && (
          <Byline name={post.from}>
            {post.workflow && (
              <span className="tag" title={post.workflow}>
                workflow
              </span>
            )}
            <Timestamp message={post} format={inThread ? formatDateTime : undefined} />
          </Byline>
        )}
        {isEditing ? <Editor post={post} onDone={() => onEdit(null)} /> : <MessageText message={post} />}
        {post.edited && !isEditing && <span className="edited">edited</span>}
        <Attachments files={post.files} />
        <Reactions post={post} />
        <DeliveryLines message={post} />
        <QuestionsAbout message={post.id} />
        {post.answers
          .filter(({ thread }) => !inThread || thread !== post.thread)
          .map((answer) => (
            <Answer key={answer.id} answer={answer} isInSoloChat={answer.channel !== post.channel} />
          ))}
        <RevisionsUnder message={post.id} inThread={inThread} />
        {!inThread && <ThreadSummary post={post} hasUnreadReplies={hasUnreadReplies} />}
      </div>
      {showsActions && !isEditing && <PostActions {...props} shortcuts={shortcuts} />}
    </article>
  );
});
