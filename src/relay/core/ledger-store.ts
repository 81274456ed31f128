import { type Envelope, inOrder, type RecipientStatus, type RecipientType } from '../../ledger/delivery.ts';
import type { LedgerStore } from '../../ledger/ledger-store.ts';
import { type Lease, type Presence, presenceOf } from '../../ledger/presence.ts';
import { autonomyOf } from '../../policy/autonomy.ts';
import { mayReadChannel } from '../../policy/read.ts';
import { mayWake } from '../../policy/wake.ts';
import { type Agent, type Directory, hasLeft, isChat } from '../../protocol/directory.ts';
import { FULL_AUTONOMY } from '../../protocol/terminal-chats.ts';
import type { UnitOfWork } from '../../store/unit-of-work.ts';

export const liveLeases = (data: UnitOfWork): Lease[] => data.leases.where('state', 'live');

export const allLeases = (data: UnitOfWork): Lease[] => [...liveLeases(data), ...data.leases.where('state', 'lapsed')];

export const typeOfAgent = (agent: Agent): Exclude<RecipientType, 'person'> =>
  isChat(agent) ? 'chat' : agent.hosts.length > 0 ? 'hosted' : 'outside';

/** Whether it is an idle chat that cannot be woken, or may not be. */
export const isOutOfReach = (directory: Directory, agent: Agent, { runtime }: Presence): boolean =>
  isChat(agent) &&
  runtime?.chat?.activity === 'idle' &&
  !(runtime.chat.wakes && autonomyOf(directory, agent) === FULL_AUTONOMY);

/** A chat takes all that waits at once, unless it is in a turn. */
function slotsOf(data: UnitOfWork, agent: Agent | undefined): number {
  if (!isChat(agent)) return agent?.parallel ?? 1;
  const { activity = 'idle' } = presenceOf(agent, liveLeases(data)).runtime?.chat ?? {};
  return activity === 'idle' ? Number.POSITIVE_INFINITY : 0;
}

function recipientStatus(
  data: UnitOfWork,
  { to, from, chain, channel, purpose, handedOver }: Envelope,
): Omit<RecipientStatus, 'behind'> {
  const { directory } = data;
  const known = directory.identities.get(to);
  const recipientType = known?.type === 'agent' ? typeOfAgent(known) : 'person';
  const recipient = directory.member(to);
  if (!recipient || hasLeft(recipient)) return { recipientType, refusal: 'left', hold: null, until: null };

  const mayRead = mayReadChannel(directory, to, channel);
  if (recipient.type === 'person')
    return { recipientType, refusal: null, hold: mayRead ? null : 'not_member', until: null };

  // An open channel is enough for the result of an agent's own ask. Work comes only from channels that it was put in.
  const place = directory.channel(channel);
  const belongs =
    purpose === 'result' ? mayRead : place?.members[to] !== undefined || (handedOver && place?.type === 'dm');
  const allowed = purpose !== 'ask' || mayWake(directory, recipient, { from, ...chain });
  const presence = presenceOf(recipient, liveLeases(data));
  const { until, resets } = presence;
  const hold = presence.hold ?? (purpose !== 'fyi' && isOutOfReach(directory, recipient, presence) ? 'autonomy' : null);
  return {
    recipientType,
    refusal: allowed ? null : 'not_allowed',
    hold: belongs ? hold : 'not_member',
    until: resets ? until : null,
  };
}

/** The ledger's books, kept in a batch's facts. */
export function ledgerStore(data: UnitOfWork): LedgerStore {
  const { deliveries, budgets } = data;
  return {
    get: (id) => deliveries.get(id),
    put: (delivery) => deliveries.put(delivery),
    openTo: (recipient) => inOrder(deliveries.where('open_to', recipient)),
    causedBy: (id) => inOrder(deliveries.where('cause', id)),
    heldFor: (budget) => deliveries.where('held_for', budget),
    budget: (id) => budgets.get(id),
    putBudget: (budget) => budgets.put(budget),
    recipientStatus: (delivery) => recipientStatus(data, delivery),
    capacity: (agent) => ({
      slots: slotsOf(data, data.directory.agent(agent)),
      closedTurnThreads: liveLeases(data).flatMap(({ closedTurns }) =>
        closedTurns.flatMap((turn) => (turn.agent === agent ? [turn.thread] : [])),
      ),
    }),
    isAgent: (pubkey) => data.directory.identities.get(pubkey)?.type === 'agent',
    mergedInto: (pubkey) => data.directory.agent(pubkey)?.chat?.mergedInto,
    head: () => data.head,
  };
}
