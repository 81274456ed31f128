// Ephemeral events, which are forwarded and never stored. They pass the gate like any other write.
import type { Delivery } from '../../../ledger/delivery.ts';
import { recordWorking } from '../../../ledger/inference.ts';
import type { Act } from '../../../policy/act.ts';
import { gate } from '../../../policy/gate.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { type NostrEvent, tagValue, tagValues } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { readReply } from '../../../protocol/message-tags.ts';
import { type PresenceStatus, presenceStatuses } from '../../cluster/presence-table.ts';
import { channelOf, pubkeyOf, pubkeysOf } from '../../core/handler.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';

function parseStatus({ content }: NostrEvent): PresenceStatus {
  const status = presenceStatuses.find((known) => known === content.trim());
  if (!status) throw new Refusal('invalid', `presence must be one of ${presenceStatuses.join(', ')}`);
  return status;
}

/** The deliveries that typing refers to: those it names, else those in its thread, else those in its channel. */
function findTypedDeliveries(tx: Transaction, event: NostrEvent, channel: string | null): Delivery[] {
  const open = tx.ledger.store.openTo(event.pubkey).filter(({ state }) => state !== 'held');
  const named = tagValues(event, 'delivery');
  if (named.length > 0) return open.filter(({ id }) => named.includes(id));

  const reply = readReply(event);
  const thread = reply && tx.data.events.get(reply.parent)?.thread;
  const inPlace = open.filter((delivery) => delivery.channel === channel && (!thread || delivery.thread === thread));
  const working = inPlace.filter(({ state }) => state === 'working');
  return working.length > 0 ? working : inPlace.slice(0, 1);
}

export async function relayEphemeral(node: RelayNode, event: NostrEvent): Promise<void> {
  const [{ kind }, pubkey] = [event, node.store.directory.accountOf(event.pubkey)];
  // An agent may not type in a DM with anyone but its owner, so it may name only its delivery. Such an event updates
  // the ledger and is not forwarded.
  const needsChannel = kind === Kind.typing && tagValue(event, 'delivery') === undefined;
  const channel = needsChannel || tagValue(event, 'h') !== undefined ? channelOf(event) : null;
  const audience = kind === Kind.observerFrame ? pubkeyOf(node.store.directory, event) : null;
  const subjects = kind === Kind.agentsPresence ? pubkeysOf(node.store.directory, event, 1, 256) : null;
  const others = subjects ?? (audience === null ? null : [audience]);
  const sendAct: Act = channel === null ? { type: 'publishOutsideChannel' } : { type: 'post', channel };
  const acts: Act[] = [sendAct];
  if (others) acts.push({ type: 'ownerPrivate', others });
  for (const act of acts) {
    const refusal = gate(node.store.directory, pubkey, act);
    if (refusal) throw refusal;
  }

  if (kind === Kind.presence) node.presences.setStatus(pubkey, parseStatus(event));
  for (const agent of subjects ?? [])
    if (node.store.directory.agent(agent)) node.presences.setStatus(agent, parseStatus(event));
  if (!subjects && (kind !== Kind.typing || channel !== null)) node.feed.publish({ event, channel, audience });
  if (kind === Kind.typing && node.store.directory.agent(pubkey)?.hosts.length === 0) {
    await node.store.write(pubkey, sendAct, (tx) => {
      for (const delivery of findTypedDeliveries(tx, event, channel)) recordWorking(tx.ledger, delivery);
    });
  }
}
