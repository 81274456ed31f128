// An agent's memory. The agent and its owner can both write under one `d` tag, and each replaces the other's version.
import { Kind } from '../../../protocol/kinds.ts';
import { type KindHandlers, pubkeyOf } from '../../core/handler.ts';
import { addressOf } from '../../core/transaction.ts';

export const memoryKinds: KindHandlers = {
  [Kind.memory]: ({ tx: { data }, event, saveEvent }) => {
    const other = pubkeyOf(event);
    return {
      act: { type: 'writeMemory', others: [other] },
      apply() {
        const address = addressOf({ ...event, pubkey: other });
        const [otherVersion] = address === null ? [] : data.events.where('address', address);
        if (otherVersion?.audience === event.pubkey) data.erase(otherVersion);
        saveEvent({ audience: other });
        return undefined;
      },
    };
  },
};
