import type { Books } from '../../ledger/ledger-store.ts';
import { type Envelope, inOrder, type Standing, type Taker } from '../../ledger/delivery.ts';
import { type Lease, type Presence, presenceOf } from '../../ledger/presence.ts';
import { autonomyOf } from '../../policy/autonomy.ts';
import { mayReadChannel } from '../../policy/read.ts';
import { mayWake } from '../../policy/wake.ts';
import { FULL_AUTONOMY } from '../../protocol/terminal-chats.ts';
import { type Agent, type Directory, hasLeft, isChat } from '../../protocol/directory.ts';
import type { Facts } from '../../store/unit-of-work.ts';

export const liveLeases = (facts: Facts): Lease[] => facts.leases.where('state', 'live');

export const allLeases = (facts: Facts): Lease[] => [...liveLeases(facts), ...facts.leases.where('state', 'lapsed')];

export const typeOfAgent = (agent: Agent): Exclude<Taker, 'person'> =>
  isChat(agent) ? 'chat' : agent.hosts.length > 0 ? 'hosted' : 'outside';

/** Whether it is an idle chat that cannot be woken, or may not be. */
export const isOutOfReach = (directory: Directory, agent: Agent, { runtime }: Presence): boolean =>
  isChat(agent) &&
  runtime?.chat?.activity === 'idle' &&
  !(runtime.chat.wakes && autonomyOf(directory, agent) === FULL_AUTONOMY);

/** A chat takes all that waits at once, unless it is in a turn. */
function slotsOf(facts: Facts, agent: Agent | undefined): number {
  if (!isChat(agent)) return agent?.parallel ?? 1;
  const { activity = 'idle' } = presenceOf(agent, liveLeases(facts)).runtime?.chat ?? {};
  return activity === 'idle' ? Number.POSITIVE_INFINITY : 0;
}

function standing(facts: Facts, { to, from, chain, channel, purpose, handedOver }: Envelope): Omit<Standing, 'behind'> {
  const { directory } = facts;
  const known = directory.identities.get(to);
  const taker = known?.type === 'agent' ? typeOfAgent(known) : 'person';
  const recipient = directory.member(to);
  if (!recipient || hasLeft(recipient)) return { taker, refusal: 'left', hold: null, until: null };

  const mayRead = mayReadChannel(directory, to, channel);
  if (recipient.type === 'person') return { taker, refusal: null, hold: mayRead ? null : 'not_member', until: null };

  // An open channel is enough for the result of an agent's own ask. Work comes only from channels that it was put in.
  const place = directory.channel(channel);
  const belongs =
    purpose === 'result' ? mayRead : place?.members[to] !== undefined || (handedOver && place?.type === 'dm');
  const allowed = purpose !== 'ask' || mayWake(directory, recipient, { from, ...chain });
  const presence = presenceOf(recipient, liveLeases(facts));
  const { until, resets } = presence;
  const hold = presence.hold ?? (purpose !== 'fyi' && isOutOfReach(directory, recipient, presence) ? 'autonomy' : null);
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
      slots: slotsOf(facts, facts.directory.agent(agent)),
      overtime: liveLeases(facts).flatMap(({ overtime }) =>
        overtime.flatMap((turn) => (turn.agent === agent ? [turn.thread] : [])),
      ),
    }),
    isAgent: (pubkey) => facts.directory.identities.get(pubkey)?.type === 'agent',
    heirOf: (pubkey) => facts.directory.agent(pubkey)?.chat?.heir,
    head: () => facts.head,
  };
}
