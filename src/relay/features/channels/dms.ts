// Opening, widening and hiding DMs.

import type { Channel } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { channelOf, type HandlerResult, type IncomingEvent, type KindHandlers, pubkeysOf } from '../../core/handler.ts';
import { takeQuota } from '../../core/quotas.ts';
import type { Transaction } from '../../core/transaction.ts';
import { createChannel, derivedChannelId } from './changes.ts';

/** Returns the DM between these members, and creates it if there is none. */
export function getOrCreateDm(tx: Transaction, creator: string, others: string[], seed: string): Channel {
  const members = Object.fromEntries([creator, ...others].map((pubkey) => [pubkey, 'member' as const]));
  const dm = { id: derivedChannelId(seed), name: 'dm', type: 'dm' as const, private: true, creator, members };
  return tx.directory.dm(Object.keys(members)) ?? createChannel(tx, dm);
}

function setHidden(tx: Transaction, channel: Channel, viewer: string, hidden: boolean): void {
  if (channel.hiddenBy.includes(viewer) === hidden) return;
  tx.putChannel({
    ...channel,
    hiddenBy: hidden ? [...channel.hiddenBy, viewer] : channel.hiddenBy.filter((key) => key !== viewer),
  });
  appendHiddenDmsEvent(tx, viewer);
}

export function appendHiddenDmsEvent(tx: Transaction, viewer: string): void {
  const hiddenDms = tx.directory.findChannels(`hiddenBy:${viewer}`).map(({ id }) => ['h', id]);
  tx.appendRelayEvent(
    { kind: Kind.hiddenDms, tags: [['d', viewer], ['p', viewer], ...hiddenDms], content: '' },
    { audience: viewer },
  );
}

function openDm({ tx, event, actor, saveEvent }: IncomingEvent, others: string[]): HandlerResult {
  const pubkeys = [...new Set([actor, ...others])];
  const nonMember = pubkeys.find((pubkey) => !tx.directory.member(pubkey));
  if (nonMember) throw new Refusal('invalid', `${nonMember} is not a relay member`);
  if (pubkeys.length < 2 || pubkeys.length > limits.dmMembers) {
    throw new Refusal('invalid', `a DM is between you and 1 to ${limits.dmMembers - 1} others`);
  }
  const existing = tx.directory.dm(pubkeys);
  if (!existing) takeQuota(tx, actor, 'dm');
  const { id } = getOrCreateDm(tx, actor, others, `${event.sig}:${tx.now}`);
  saveEvent({ channel: id });
  if (existing) setHidden(tx, existing, actor, false);
  return { reply: `response:${JSON.stringify({ channel_id: id, created: !existing })}` };
}

export const dmKinds: KindHandlers = {
  [Kind.openDm]: (incoming) => {
    const others = pubkeysOf(incoming.tx.directory, incoming.event, 1, limits.dmMembers);
    return { act: { type: 'openDm', others }, apply: () => openDm(incoming, others) };
  },
  [Kind.widenDm]: (incoming) => {
    const channel = channelOf(incoming.event);
    const added = pubkeysOf(incoming.tx.directory, incoming.event, 1, limits.dmMembers);
    return {
      act: { type: 'widenDm', channel, added },
      apply: () => openDm(incoming, [...Object.keys(incoming.tx.channel(channel).members), ...added]),
    };
  },
  [Kind.hideDm]: ({ tx, event, actor, saveEvent }) => {
    const channel = channelOf(event);
    return {
      act: { type: 'hideDm', channel },
      apply() {
        saveEvent({ audience: actor });
        setHidden(tx, tx.channel(channel), actor, true);
        return undefined;
      },
    };
  },
};
