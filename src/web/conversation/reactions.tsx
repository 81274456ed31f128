import type { ReactNode } from 'react';
import type { Sent, Wilco } from '../../client/wilco.ts';
import type { Post } from '../../protocol/operations/posts.ts';
import { deletion, reaction } from '../../protocol/templates.ts';
import { Button } from '../ui/button.tsx';
import { useSession } from '../workspace/session.ts';

/** What Nostr clients send for a like and a dislike (NIP-25). */
const likeEmoji = new Map([
  ['', '👍'],
  ['+', '👍'],
  ['-', '👎'],
]);

export function toggleReaction(wilco: Wilco, { id, channel, reactions }: Post, emoji: string): Promise<Sent> {
  const mine = reactions.find((it) => it.emoji === emoji)?.mine;
  return wilco.publish(mine ? deletion(channel, mine) : reaction(id, emoji));
}

export function Reactions({ post }: { post: Post }): ReactNode {
  const { wilco } = useSession();
  if (post.reactions.length === 0) return null;
  return (
    <div className="reactions">
      {post.reactions.map(({ emoji, from, mine }) => (
        <Button
          key={emoji}
          small
          className="reaction"
          aria-pressed={mine !== null}
          title={from.join(', ')}
          onClick={() => toggleReaction(wilco, post, emoji)}
        >
          <span className="truncate">{likeEmoji.get(emoji) ?? emoji}</span> {from.length}
        </Button>
      ))}
    </div>
  );
}
