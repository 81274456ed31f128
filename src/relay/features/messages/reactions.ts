// Reactions. A recipient's reaction can also mark its delivery as started or acknowledged.
import { type Delivery, deliveryId } from '../../../ledger/delivery.ts';
import { findExternalWork } from '../../../ledger/external.ts';
import { inheritedCause, recordWorking } from '../../../ledger/inference.ts';
import { isAckedByReading } from '../../../ledger/steering.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { tagValue, tagValues } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { readMessageTags } from '../../../protocol/message-tags.ts';
import { findVisibleEntry, type KindHandlers } from '../../core/handler.ts';
import { reactionAddress } from '../../core/transaction.ts';
import { triggerWorkflows } from '../workflows/triggers.ts';

const MAX_REACTION_LENGTH = 64;

export const reactionKinds: KindHandlers = {
  [Kind.reaction]: (incoming) => {
    const { tx, event, actor, saveEvent } = incoming;
    const target = findVisibleEntry(incoming, tagValues(event, 'e').at(-1));
    if (!target || target.audience !== null) throw new Refusal('invalid', 'reaction target event not found');
    const { channel } = target;
    return {
      act: channel === null ? { type: 'publishOutsideChannel' } : { type: 'post', channel },
      apply() {
        if ([...event.content].length > MAX_REACTION_LENGTH)
          throw new Refusal('invalid', `a reaction is at most ${MAX_REACTION_LENGTH} characters`);
        if ((tagValue(event, 'h') ?? channel) !== channel)
          throw new Refusal('invalid', "the h tag is not the target's channel");
        const address = reactionAddress(actor, target.event.id, event.content);
        if (tx.data.events.where('address', address).length > 0)
          throw new Refusal('duplicate', 'reaction already exists');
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
