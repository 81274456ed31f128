import { type Delivery, inOrder } from '../../../ledger/delivery.ts';
import { consult } from '../../core/gated-store.ts';
import { deliveryViews } from '../deliveries/views.ts';
import type { Serve } from '../../core/operation.ts';

const MOST = 1000;

/** What a delegated one waits for is stuck itself, if anything is. */
const isStuck = ({ purpose, state, reason, noticed, escalatedAt }: Delivery): boolean =>
  purpose !== 'fyi' &&
  reason !== 'delegated' &&
  (state === 'held' || reason === 'stalled' || reason === 'approval' || noticed === 'delayed' || escalatedAt !== null);

export const stuckOperations: Serve<'deliveries.stuck'> = {
  'deliveries.stuck': ({ node, caller }) =>
    consult(node, (desk) => {
      const theirs = desk.directory
        .agents()
        .flatMap(({ pubkey, owner }) =>
          desk.ledger.books.openTo(pubkey).filter(({ from, chain }) => [owner, from, chain.origin].includes(caller)),
        );
      return deliveryViews(desk, inOrder(theirs.filter(isStuck)), caller).slice(0, MOST);
    }),
};
