// An agent's memory. Its owner may write an entry too, under the same `d`, and one version stands for both of them.
import { Kind } from '../../../protocol/kinds.ts';
import { addressOf } from '../../core/transaction.ts';
import { type Handlers, personOf } from '../../core/handler.ts';

export const memoryHandlers: Handlers = {
  [Kind.memory]: ({ desk: { facts }, event, store }) => {
    const other = personOf(event);
    return {
      act: { type: 'confide', others: [other] },
      apply() {
        const [theirs] = facts.events.where('address', addressOf({ ...event, pubkey: other }) ?? '');
        if (theirs?.audience === event.pubkey) facts.erase(theirs);
        store({ audience: other });
        return undefined;
      },
    };
  },
};
