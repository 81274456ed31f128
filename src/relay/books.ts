import type { Books } from '../ledger/books.ts';
import { type Envelope, inOrder, type Standing } from '../ledger/delivery.ts';
import { type Lease, presenceOf } from '../ledger/presence.ts';
import { mayReadChannel } from '../policy/read.ts';
import { mayWake } from '../policy/wake.ts';
import type { Facts } from '../store/facts.ts';

export const liveLeases = (facts: Facts): Lease[] => facts.leases.where('state', 'live');

export const allLeases = (facts: Facts): Lease[] => [...liveLeases(facts), ...facts.leases.where('state', 'lapsed')];

function standing(facts: Facts, { to, from, chain, channel, purpose, handedOver }: Envelope): Omit<Standing, 'behind'> {
  const { directory } = facts;
  const known = directory.identities.get(to);
  const taker = known?.type !== 'agent' ? 'person' : known.hosts.length > 0 ? 'hosted' : 'outside';
  const recipient = directory.member(to);
  if (!recipient) return { taker, refusal: 'left', hold: null, until: null };

  const mayRead = mayReadChannel(directory, to, channel);
  if (recipient.type === 'person') return { taker, refusal: null, hold: mayRead ? null : 'not_member', until: null };

  // An open channel is enough for the result of an agent's own ask. Work comes only from channels that it was put in.
  const place = directory.channel(channel);
  const belongs =
    purpose === 'result' ? mayRead : place?.members[to] !== undefined || (handedOver && place?.type === 'dm');
  const allowed = purpose !== 'ask' || mayWake(directory, recipient, { from, origin: chain.origin });
  const { hold, until, resets } = presenceOf(recipient, liveLeases(facts));
  return {
    taker,
    refusal: allowed ? null : 'not_allowed',
    hold: belongs ? hold : 'not_member',
    until: resets ? until : null,
  };
}

/** The ledger's books, kept in a batch's facts. */
export function booksIn(facts: Facts): Books {
  const { deliveries, budgets } = facts;
  return {
    get: (id) => deliveries.get(id),
    put: (delivery) => deliveries.put(delivery),
    openTo: (recipient) => inOrder(deliveries.where('open_to', recipient)),
    causedBy: (id) => inOrder(deliveries.where('cause', id)),
    heldFor: (budget) => deliveries.where('held_for', budget),
    budget: (id) => budgets.get(id),
    putBudget: (budget) => budgets.put(budget),
    standing: (delivery) => standing(facts, delivery),
    capacity: (agent) => ({
      slots: facts.directory.agent(agent)?.parallel ?? 1,
      overtime: liveLeases(facts).flatMap(({ overtime }) =>
        overtime.flatMap((turn) => (turn.agent === agent ? [turn.thread] : [])),
      ),
    }),
    isAgent: (pubkey) => facts.directory.identities.get(pubkey)?.type === 'agent',
    head: () => facts.head,
  };
}
