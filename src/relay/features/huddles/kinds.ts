// Starting and ending a huddle.

import { z } from 'zod';
import type { Channel, HuddleStream } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { jsonOf, type NostrEvent } from '../../../protocol/event.ts';
import { shortId } from '../../../protocol/explain.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { channelOf, type KindHandler, type KindHandlers } from '../../core/handler.ts';
import { takeQuota } from '../../core/quotas.ts';
import type { Transaction } from '../../core/transaction.ts';
import { createChannel } from '../channels/changes.ts';
import { UUID } from '../channels/kinds.ts';
import { closeStream } from './changes.ts';

/** Buzz's clients recognize a huddle's stream by the fact that it has a ttl. */
const TTL_SECONDS = 3600;

const contentSchema = jsonOf(z.object({ ephemeral_channel_id: z.string().regex(UUID) }));

function parseHuddleId({ content }: NostrEvent): string {
  const id = contentSchema.safeParse(content).data?.ephemeral_channel_id;
  if (id) return id;
  throw new Refusal('invalid', 'the content must be {"ephemeral_channel_id": a lowercase UUID}');
}

/** Buzz's clients create the stream first. For others the relay does, so that a refused start leaves nothing behind. */
function getOrCreateStream(tx: Transaction, id: string, parent: string, starter: string): Channel {
  const existing = tx.directory.channels.get(id);
  if (!existing) {
    const name = `huddle-${shortId(id)}`;
    return createChannel(tx, {
      id,
      name,
      private: true,
      ttl: TTL_SECONDS,
      creator: starter,
      members: { [starter]: 'owner' },
    });
  }
  const isOwn = existing.creator === starter && existing.members[starter] === 'owner';
  const isUnused = id !== parent && !existing.huddle && !existing.archived && !existing.deleted;
  if (isOwn && isUnused && existing.private && existing.ttl !== null) return existing;
  throw new Refusal('invalid', 'a huddle needs a new id, or that of a private stream that you made with a ttl');
}

const handleStart: KindHandler = ({ tx, event, actor, saveEvent }) => {
  const [parent, id] = [channelOf(event), parseHuddleId(event)];
  return {
    act: { type: 'post', channel: parent },
    apply() {
      if (tx.directory.huddles().some(({ huddle }) => huddle.parent === parent))
        throw new Refusal('duplicate', 'a huddle is going on in this channel', 'Join that one.');
      const isAudioOnly = !tx.directory.channels.has(id);
      if (isAudioOnly) takeQuota(tx, actor, 'channel');
      const huddle = { parent, isAudioOnly, startedAt: tx.now, seats: {}, servedBy: null };
      tx.putChannel({ ...getOrCreateStream(tx, id, parent, actor), huddle });
      saveEvent({ channel: parent });
      return undefined;
    },
  };
};

const handleEnd: KindHandler = ({ tx, event, saveEvent }) => {
  const [channel, huddle] = [channelOf(event), parseHuddleId(event)];
  return {
    act: { type: 'endHuddle', channel, huddle },
    apply() {
      closeStream(tx, tx.directory.huddle(huddle) as HuddleStream);
      saveEvent({ channel });
      return undefined;
    },
  };
};

export const huddleKinds: KindHandlers = { [Kind.huddleStarted]: handleStart, [Kind.huddleEnded]: handleEnd };
