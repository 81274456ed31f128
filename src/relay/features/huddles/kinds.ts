// Starting and ending a huddle.
import { z } from 'zod';
import type { Channel, HuddleStream } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { jsonOf, type NostrEvent } from '../../../protocol/event.ts';
import { shortId } from '../../../protocol/explain.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { channelOf, type KindHandler, type KindHandlers } from '../../core/handler.ts';
import type { Transaction } from '../../core/transaction.ts';
import { createChannel } from '../channels/changes.ts';
import { UUID } from '../channels/kinds.ts';
import { closeStream } from './changes.ts';

/** In seconds. Buzz's clients know a huddle's stream by its having one. */
const TTL = 3600;

const contentSchema = jsonOf(z.object({ ephemeral_channel_id: z.string().regex(UUID) }));

function huddleOf({ content }: NostrEvent): string {
  const id = contentSchema.safeParse(content).data?.ephemeral_channel_id;
  if (id) return id;
  throw new Refusal('invalid', 'the content must be {"ephemeral_channel_id": a lowercase UUID}');
}

/** Buzz's clients make the stream first. For others the relay does, so that a refused start leaves nothing behind. */
function streamFor(tx: Transaction, id: string, parent: string, starter: string): Channel {
  const made = tx.directory.channels.get(id);
  if (!made) {
    const name = `huddle-${shortId(id)}`;
    return createChannel(tx, { id, name, private: true, ttl: TTL, creator: starter, members: { [starter]: 'owner' } });
  }
  const isOwn = made.creator === starter && made.members[starter] === 'owner';
  const isUnused = id !== parent && !made.huddle && !made.archived && !made.deleted;
  if (isOwn && isUnused && made.private && made.ttl !== null) return made;
  throw new Refusal('invalid', 'a huddle needs a new id, or that of a private stream that you made with a ttl');
}

const start: KindHandler = ({ tx, event, actor, saveEvent }) => {
  const [parent, id] = [channelOf(event), huddleOf(event)];
  return {
    act: { type: 'post', channel: parent },
    apply() {
      if (tx.directory.huddles().some(({ huddle }) => huddle.parent === parent))
        throw new Refusal('duplicate', 'a huddle is going on in this channel', 'Join that one.');
      const isAudioOnly = !tx.directory.channels.has(id);
      const huddle = { parent, isAudioOnly, startedAt: tx.now, seats: {}, servedBy: null };
      tx.putChannel({ ...streamFor(tx, id, parent, actor), huddle });
      saveEvent({ channel: parent });
      return undefined;
    },
  };
};

const end: KindHandler = ({ tx, event, saveEvent }) => {
  const [channel, huddle] = [channelOf(event), huddleOf(event)];
  return {
    act: { type: 'endHuddle', channel, huddle },
    apply() {
      closeStream(tx, tx.directory.huddle(huddle) as HuddleStream);
      saveEvent({ channel });
      return undefined;
    },
  };
};

export const huddleKinds: KindHandlers = { [Kind.huddleStarted]: start, [Kind.huddleEnded]: end };
