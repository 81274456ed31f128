import { type Delivery, inOrder } from '../../../ledger/delivery.ts';
import { consult } from '../../core/gated-store.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { deliveryViews } from '../deliveries/views.ts';

const MOST = 1000;

/** What a delegated one waits for is stuck itself, if anything is. */
const isStuck = ({ purpose, state, reason, noticed, escalatedAt }: Delivery): boolean =>
  purpose !== 'fyi' &&
  reason !== 'delegated' &&
  (state === 'held' || reason === 'stalled' || reason === 'approval' || noticed === 'delayed' || escalatedAt !== null);

export const stuckOperations: OperationHandlers<'deliveries.stuck'> = {
  'deliveries.stuck': ({ node, caller }) =>
    consult(node, (tx) => {
      const theirs = tx.directory
        .agents()
        .flatMap(({ pubkey, owner }) =>
          tx.ledger.store.openTo(pubkey).filter(({ from, chain }) => [owner, from, chain.origin].includes(caller)),
        );
      return deliveryViews(tx, inOrder(theirs.filter(isStuck)), caller).slice(0, MOST);
    }),
};
