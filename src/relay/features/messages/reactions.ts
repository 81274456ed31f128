// Reactions. A recipient's reaction can also mark its delivery as started or acknowledged.
import { type Delivery, deliveryId } from '../../../ledger/delivery.ts';
import { findExternalWork } from '../../../ledger/external.ts';
import { inheritedCause, recordWorking } from '../../../ledger/inference.ts';
import { isAckedByReading } from '../../../ledger/steering.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { byteLength, type NostrEvent, tagValue, tagValues } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { readMessageTags } from '../../../protocol/message-tags.ts';
import { findVisibleEntry, type KindHandlers } from '../../core/handler.ts';
import { claimReactionAddress } from '../../core/reaction-address.ts';
import { triggerWorkflows } from '../workflows/triggers.ts';
import { checkChangeLimit } from './change-limit.ts';

function checkReactionSize({ content, tags }: NostrEvent): void {
  if ([...content].length > limits.reactionLength)
    throw new Refusal('invalid', `a reaction is at most ${limits.reactionLength} characters`);
  if (byteLength(JSON.stringify(tags)) > limits.reactionTagBytes)
    throw new Refusal('invalid', `a reaction's tags have at most ${limits.reactionTagBytes} bytes`);
}

export const reactionKinds: KindHandlers = {
  [Kind.reaction]: (incoming) => {
    const { tx, event, actor, saveEvent } = incoming;
    const target = findVisibleEntry(incoming, tagValues(event, 'e').at(-1));
    if (!target || target.audience !== null) throw new Refusal('invalid', 'reaction target event not found');
    const { channel } = target;
    return {
      act: channel === null ? { type: 'publishOutsideChannel' } : { type: 'post', channel },
      apply() {
        checkReactionSize(event);
        if ((tagValue(event, 'h') ?? channel) !== channel)
          throw new Refusal('invalid', "the h tag is not the target's channel");
        const address = claimReactionAddress(tx, actor, target.event.id, event.content);
        if (address === null) throw new Refusal('duplicate', 'reaction already exists');
        checkChangeLimit(tx, event);
        const entry = saveEvent({ channel, target: target.event.id, address });
        if (channel && target.thread) {
          const place = { channel, thread: target.thread };
          const findWork = (): Delivery | undefined =>
            findExternalWork(tx.ledger.store, actor, readMessageTags(event)) ?? inheritedCause(tx.ledger, actor, place);
          triggerWorkflows(tx, 'reaction_added', entry, () => ({ cause: findWork(), thread: place.thread }));
        }

        const delivery = tx.data.deliveries.get(deliveryId(target.event.id, actor));
        if (delivery?.recipientType === 'outside') recordWorking(tx.ledger, delivery);
        if (delivery && isAckedByReading(delivery)) tx.ledger.apply(delivery.id, { type: 'ack' });
        return undefined;
      },
    };
  },
};
