// Gives the ledger its records, from the database.
import { sortBySeq } from '../../ledger/delivery.ts';
import type { LedgerStore } from '../../ledger/ledger-store.ts';
import type { Lease } from '../../ledger/presence.ts';
import { recipientStatus, slotsOf } from '../../policy/recipient-status.ts';
import { recipientThreadKey } from '../../store/records.ts';
import type { UnitOfWork } from '../../store/unit-of-work.ts';

export const liveLeases = (data: UnitOfWork): Lease[] => data.leases.where('state', 'live');

export const allLeases = (data: UnitOfWork): Lease[] => [...liveLeases(data), ...data.leases.where('state', 'lapsed')];

/** The ledger's store, backed by the database. */
export function ledgerStore(data: UnitOfWork): LedgerStore {
  const { deliveries, budgets } = data;
  return {
    get: (id) => deliveries.get(id),
    put: (delivery) => deliveries.put(delivery),
    openTo: (recipient) => sortBySeq(deliveries.where('open_to', recipient)),
    openInThread: (recipient, thread) =>
      sortBySeq(deliveries.where('open_at', recipientThreadKey(recipient, { thread }))),
    lastRefused(agent) {
      const id = data.lastErrors.get(agent)?.delivery;
      return id === undefined ? undefined : deliveries.get(id);
    },
    causedBy: (id) => sortBySeq(deliveries.where('cause', id)),
    heldFor: (budget) => deliveries.where('held_for', budget),
    budget: (id) => budgets.get(id),
    putBudget: (budget) => budgets.put(budget),
    recipientStatus: (delivery) => recipientStatus(data.directory, () => liveLeases(data), delivery),
    capacity: (agent) => ({
      slots: slotsOf(data.directory.agent(agent), liveLeases(data)),
      closedTurnThreads: liveLeases(data).flatMap(({ closedTurns }) =>
        closedTurns.flatMap((turn) => (turn.agent === agent ? [turn.thread] : [])),
      ),
    }),
    isAgent: (pubkey) => data.directory.identities.get(pubkey)?.type === 'agent',
    mergedInto: (pubkey) => data.directory.agent(pubkey)?.chat?.mergedInto,
    head: () => data.head,
  };
}
