// An agent's memory. The agent and its owner can both write under one `d` tag, and each replaces the other's version.
import { tagValues } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { type KindHandlers, pubkeyOf } from '../../core/handler.ts';
import { addressOf } from '../../core/transaction.ts';

export const memoryKinds: KindHandlers = {
  [Kind.memory]: ({ tx, event, actor, saveEvent }) => {
    const { data } = tx;
    const other = pubkeyOf(tx.directory, event);
    return {
      act: { type: 'writeMemory', others: [other] },
      apply() {
        const address = addressOf(tx.directory, { ...event, pubkey: other });
        const [otherVersion] = address === null ? [] : data.events.where('address', address);
        if (otherVersion?.audience === actor) data.erase(otherVersion);
        // A version under one of the owner's earlier keys has another address, so the event names it.
        for (const entry of tagValues(event, 'replaces').flatMap((id) => data.events.get(id) ?? [])) {
          const parties = [tx.directory.accountOf(entry.event.pubkey), entry.audience];
          if (entry.event.kind === Kind.memory && parties.includes(actor) && parties.includes(other)) data.erase(entry);
        }
        saveEvent({ audience: other });
        return undefined;
      },
    };
  },
};
