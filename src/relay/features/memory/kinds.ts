// An agent's memory. Its owner may write an entry too, under the same `d`, and one version stands for both of them.
import { Kind } from '../../../protocol/kinds.ts';
import { type KindHandlers, pubkeyOf } from '../../core/handler.ts';
import { addressOf } from '../../core/transaction.ts';

export const memoryKinds: KindHandlers = {
  [Kind.memory]: ({ tx: { data }, event, saveEvent }) => {
    const other = pubkeyOf(event);
    return {
      act: { type: 'confide', others: [other] },
      apply() {
        const [theirs] = data.events.where('address', addressOf({ ...event, pubkey: other }) ?? '');
        if (theirs?.audience === event.pubkey) data.erase(theirs);
        saveEvent({ audience: other });
        return undefined;
      },
    };
  },
};
