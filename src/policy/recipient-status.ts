// Whether a recipient may take work now, how much, and if not, why.

import type { Envelope, RecipientStatus, RecipientType } from '../ledger/delivery.ts';
import { type Lease, type Presence, presenceOf } from '../ledger/presence.ts';
import { type Agent, type Directory, hasLeft, isChat } from '../protocol/directory.ts';
import { FULL_AUTONOMY } from '../protocol/terminal-chats.ts';
import { autonomyOf } from './autonomy.ts';
import { awaitsConfirmation } from './keys.ts';
import { mayReadChannel } from './read.ts';
import { mayWake } from './wake.ts';

export const typeOfAgent = (agent: Agent): Exclude<RecipientType, 'person'> =>
  isChat(agent) ? 'chat' : agent.hosts.length > 0 ? 'hosted' : 'outside';

/** Whether the agent is an idle chat that its host is unable, or not allowed, to wake. */
export const cannotBeWoken = (directory: Directory, agent: Agent, { runtime }: Presence): boolean =>
  isChat(agent) &&
  runtime?.chat?.activity === 'idle' &&
  !(runtime.chat.wakes && autonomyOf(directory, agent) === FULL_AUTONOMY);

/** How many turns an agent can run at once. An idle chat takes everything that waits, and a busy chat takes nothing. */
export function slotsOf(agent: Agent | undefined, leases: Lease[]): number {
  if (!isChat(agent)) return agent?.parallel ?? 1;
  const { activity = 'idle' } = presenceOf(agent, leases).runtime?.chat ?? {};
  return activity === 'idle' ? Number.POSITIVE_INFINITY : 0;
}

/** `liveLeases` is called only for an agent, so that a message to a person needs no look-up. */
export function recipientStatus(
  directory: Directory,
  liveLeases: () => Lease[],
  { to, from, chain, channel, purpose, handedOver, about }: Envelope,
): Omit<RecipientStatus, 'behind'> {
  const known = directory.identities.get(to);
  const recipientType = known?.type === 'agent' ? typeOfAgent(known) : 'person';
  const recipient = directory.member(to);
  if (!recipient || hasLeft(recipient)) return { recipientType, refusal: 'left', hold: null, until: null };

  const mayRead = mayReadChannel(directory, to, channel);
  if (recipient.type === 'person')
    return { recipientType, refusal: null, hold: mayRead ? null : 'not_member', until: null };

  // An agent gets the result of its own ask from any channel that it can read, but new work only from channels that it
  // is a member of.
  const place = directory.channel(channel);
  const belongs =
    (handedOver && place?.type === 'dm') || (purpose === 'result' ? mayRead : place?.members[to] !== undefined);
  // An answer wakes an agent too, and it would take this one for its owner's.
  const isUnconfirmedAnswer = about?.answer && from === recipient.owner && awaitsConfirmation(directory, recipient);
  const allowed = purpose === 'ask' ? mayWake(directory, recipient, { from, ...chain }) : !isUnconfirmedAnswer;
  const presence = presenceOf(recipient, liveLeases());
  const { until, resets } = presence;
  const hold =
    presence.hold ?? (purpose !== 'fyi' && cannotBeWoken(directory, recipient, presence) ? 'autonomy' : null);
  return {
    recipientType,
    refusal: allowed ? null : 'not_allowed',
    hold: belongs ? hold : 'not_member',
    until: resets ? until : null,
  };
}
