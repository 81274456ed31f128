// Events that are passed on and never stored. They meet the gate like any other write.
import { isShown, showsWork } from '../../ledger/inference.ts';
import type { Act } from '../../policy/act.ts';
import { gate } from '../../policy/gate.ts';
import { Refusal } from '../../protocol/errors.ts';
import { type NostrEvent, tagValue } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import { readReply } from '../../protocol/message-tags.ts';
import { commit } from '../commit.ts';
import type { Desk } from '../desk.ts';
import type { RelayNode } from '../node.ts';
import { type PresenceStatus, presenceStatuses } from '../presences.ts';
import { channelOf, peopleOf, personOf } from './handler.ts';

function statusIn({ content }: NostrEvent): PresenceStatus {
  const status = presenceStatuses.find((known) => known === content.trim());
  if (!status) throw new Refusal('invalid', `presence must be one of ${presenceStatuses.join(', ')}`);
  return status;
}

/** Typing in a thread is about that thread. Without one, it is about what the agent has in the channel. */
function inferWork(desk: Desk, event: NostrEvent, channel: string): void {
  const reply = readReply(event);
  const thread = reply && desk.facts.events.get(reply.parent)?.thread;
  const open = desk.ledger.books
    .openTo(event.pubkey)
    .filter((it) => it.channel === channel && isShown(it) && it.state !== 'held');
  const there = open.filter((delivery) => !thread || delivery.thread === thread);
  const working = there.filter(({ state }) => state === 'working');
  for (const delivery of working.length > 0 ? working : there.slice(0, 1)) showsWork(desk.ledger, delivery);
}

export async function relayEphemeral(node: RelayNode, event: NostrEvent): Promise<void> {
  const { kind, pubkey } = event;
  const channel = kind === Kind.typing || tagValue(event, 'h') !== undefined ? channelOf(event) : null;
  const audience = kind === Kind.observerFrame ? personOf(event) : null;
  const subjects = kind === Kind.agentsPresence ? peopleOf(event, 1, 256) : null;
  const others = subjects ?? (audience === null ? null : [audience]);
  const acts: Act[] = [channel === null ? { type: 'publish' } : { type: 'post', channel }];
  if (others) acts.push({ type: 'confide', others });
  for (const act of acts) {
    const refusal = gate(node.store.directory, pubkey, act);
    if (refusal) throw refusal;
  }

  if (kind === Kind.presence) node.presences.say(pubkey, statusIn(event));
  for (const agent of subjects ?? []) if (node.store.directory.agent(agent)) node.presences.say(agent, statusIn(event));
  if (!subjects) node.feed.pass({ event, channel, audience });
  if (kind === Kind.typing && channel !== null && node.store.directory.agent(pubkey)?.hosts.length === 0) {
    await commit(node, (desk) => inferWork(desk, event, channel));
  }
}
