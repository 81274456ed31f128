// What a channel shows of a thread under its root post.
import { Info, Reply } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { Post } from '../../protocol/operations/posts.ts';
import type { MessageView } from '../../protocol/shapes.ts';
import { MemberAvatar } from '../channels/labels.tsx';
import { Attachments } from '../files/attachments.tsx';
import { paths } from '../paths.ts';
import { Button } from '../ui/button.tsx';
import { plural } from '../ui/text.tsx';
import { formatDateTime } from '../ui/time.ts';
import { Byline, Timestamp } from './byline.tsx';
import { MessageText } from './message-text.tsx';

/** A long answer is collapsed, so that it cannot push the rest of the channel off the screen. */
const isLong = (text: string): boolean => text.length > 2000 || text.split('\n').length > 24;

export function Answer({ answer, isInSoloChat }: { answer: MessageView; isInSoloChat: boolean }): ReactNode {
  const [isExpanded, setExpanded] = useState(false);
  const isCollapsed = isLong(answer.text) && !isExpanded;
  return (
    <div className="answer">
      <div className="row">
        <MemberAvatar name={answer.from} size={20} />
        <Byline name={answer.from}>
          <Timestamp message={answer} />
          {isInSoloChat && <Link href={paths.message(answer.id)}>in a Solo chat</Link>}
        </Byline>
      </div>
      <div className={isCollapsed ? 'collapsed' : undefined}>
        <MessageText message={answer} />
      </div>
      {isLong(answer.text) && (
        <Button small aria-expanded={isExpanded} onClick={() => setExpanded(!isExpanded)}>
          {isExpanded ? 'Collapse the answer' : 'Show the full answer'}
        </Button>
      )}
      <Attachments files={answer.files} />
    </div>
  );
}

export function ThreadSummary({ post, hasUnreadReplies }: { post: Post; hasUnreadReplies: boolean }): ReactNode {
  const { replies, answers } = post;
  if (!replies) return null;
  const href = paths.thread(post.channel, post.id);
  const isAllShown = replies.count === answers.filter(({ thread }) => thread === post.id).length;
  if (isAllShown) {
    return (
      <Link className={`replies muted ${replies.count > 0 ? '' : 'notices'}`} href={href}>
        {replies.count > 0 ? <Reply /> : <Info />}
        {replies.count > 0 ? 'Follow up' : plural(replies.notices, 'notice')}
      </Link>
    );
  }
  return (
    <Link className="replies" href={href}>
      <span className="avatars">
        {replies.from.slice(0, 3).map((name) => (
          <MemberAvatar key={name} name={name} size={20} />
        ))}
      </span>
      {plural(replies.count, 'reply', 'replies')}
      {hasUnreadReplies && <span className="count">new</span>}
      <span className="muted">{formatDateTime(replies.lastAt)}</span>
    </Link>
  );
}
