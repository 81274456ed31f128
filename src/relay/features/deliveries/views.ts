// Deliveries as one viewer may see them: with handles instead of keys, and without details that are private.

import { type Delivery, sortBySeq, waitingApprovals } from '../../../ledger/delivery.ts';
import { whomToNotify } from '../../../ledger/notices.ts';
import { presenceOf } from '../../../ledger/presence.ts';
import { findBlockingRequest } from '../../../ledger/queue.ts';
import { blockerOf } from '../../../ledger/stuck.ts';
import { answerersOf } from '../../../policy/questions.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { acceptsAllAskers, accessOf, refusedSandboxedAskers } from '../../../policy/wake.ts';
import type { Circumstances, DeliveryView } from '../../../protocol/delivery.ts';
import { type Agent, type Chat, type Directory, isChat } from '../../../protocol/directory.ts';
import { namesOf } from '../../../protocol/display-names.ts';
import { harnessTitles } from '../../../protocol/terminal-chats.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { Transaction } from '../../core/transaction.ts';
import { hostViews } from '../members/host-views.ts';
import { findResetRefusal } from './reset-refusal.ts';

export const maySeeDelivery = ({ directory }: Transaction, viewer: string, { channel }: Delivery): boolean =>
  mayReadChannel(directory, viewer, channel);

/** Whether the relay wrote the detail itself. Other details come from a runtime, and may contain anything. */
const hasPublicDetail = ({ reason }: Delivery): boolean =>
  reason === 'publish_refused' || reason === 'by_request' || reason === 'handed_over';

function describeTerminal(directory: Directory, { chat: { harness, repo }, hosts: [host] }: Chat): string {
  const hostName = host === undefined ? '' : directory.nameOf(host);
  return `${harness ? harnessTitles[harness] : 'its terminal'} (${repo}, on ${hostName})`;
}

function findSandboxRefusal(
  directory: Directory,
  agent: Agent,
  { from, chain }: Delivery,
): Circumstances['sandboxRefusal'] {
  const ask = { from, ...chain };
  const askers = acceptsAllAskers(directory, agent, ask) ? refusedSandboxedAskers(directory, agent, ask) : [];
  if (askers.length === 0) return undefined;
  const handlesOf = (pubkeys: string[]): string[] => pubkeys.flatMap((pubkey) => directory.member(pubkey)?.name ?? []);
  const { respondTo } = accessOf(directory, agent);
  const listed = Array.isArray(respondTo) ? respondTo : [];
  return {
    askers: handlesOf(askers),
    respondTo: agent.respondTo === 'anyone' ? null : handlesOf([...listed, ...askers]),
  };
}

function findRefusedToken(directory: Directory, { to, reason, chain }: Delivery): Pick<Circumstances, 'refusedToken'> {
  const token = reason === 'not_allowed' && chain.token ? directory.token(chain.token) : undefined;
  return token && (token.removed || !(to in token.channels)) ? { refusedToken: directory.nameOf(token.pubkey) } : {};
}

function circumstances(tx: Transaction, delivery: Delivery, viewer: string | null): Circumstances {
  const { directory } = tx;
  const agent = directory.agent(delivery.to);
  const presence = agent && delivery.state === 'held' ? presenceOf(agent, liveLeases(tx.data)) : undefined;
  const isOwner = agent !== undefined && viewer === agent.owner;
  const reportedDetail = presence?.hold === delivery.reason ? presence.detail : delivery.detail;
  const [approval] = delivery.reason === 'approval' ? waitingApprovals(delivery) : [];
  const detail = delivery.reason === 'approval' ? (approval?.command ?? null) : reportedDetail;
  const awaited =
    delivery.hold === 'delegated' ? tx.ledger.outstanding(delivery.id).filter(({ purpose }) => purpose === 'ask') : [];
  const blocker = blockerOf(tx.ledger, delivery);
  const isVisible = (ask: Delivery): boolean =>
    ask.channel === delivery.channel || (viewer !== null && maySeeDelivery(tx, viewer, ask));
  const visibleName = (ask: Delivery): string => (isVisible(ask) ? directory.nameOf(ask.to) : 'another agent');
  // A budget belongs to the whole chain, so if the held ask is hidden, the viewer can resume from this delivery.
  const steerTarget = blocker && (isVisible(blocker) ? blocker : blocker.reason === 'budget' && delivery);
  return {
    type: delivery.recipientType,
    viewer: viewer && directory.nameOf(viewer),
    owner: agent ? directory.nameOf(agent.owner) : null,
    channelName: directory.channels.get(delivery.channel)?.name ?? delivery.channel,
    hiddenFromOwner: agent !== undefined && !maySeeDelivery(tx, agent.owner, delivery),
    host: (agent && hostViews(tx, agent.hosts)[0]) ?? null,
    terminal: isChat(agent) ? describeTerminal(directory, agent) : null,
    until: presence?.until ?? null,
    progressAt: delivery.claim?.progressAt ?? null,
    tool: isOwner ? (delivery.claim?.tool ?? null) : null,
    detail: isOwner || hasPublicDetail(delivery) ? detail : null,
    refusalReason: (delivery.reason === 'publish_refused' && delivery.refusalReason) || null,
    waitsFor: [...new Set(awaited.map(visibleName))],
    stuckOn:
      blocker && steerTarget
        ? { id: steerTarget.id, to: visibleName(blocker), reason: blocker.reason ?? blocker.state }
        : null,
    ...namesOf(directory, {
      tells: whomToNotify('escalated', delivery, agent?.owner),
      ...(delivery.reason === 'question' && { answerers: answerersOf(directory, delivery) }),
    }),
    ...(agent &&
      delivery.state === 'working' &&
      delivery.claim?.isDenied && { deniedBy: directory.nameOf(agent.owner) }),
    ...(approval?.details && { approvalKind: approval.details.kind }),
    ...(delivery.reason === 'crashed' && presence?.sandboxFailed && { sandboxFailed: true }),
    ...(agent &&
      delivery.reason === 'not_allowed' && {
        sandboxRefusal: findSandboxRefusal(directory, agent, delivery),
        resetRefusal: findResetRefusal(directory, agent, delivery),
      }),
    ...findRefusedToken(directory, delivery),
    ...(delivery.reason === 'busy' && {
      blockedBy: findBlockingRequest(delivery, tx.data.deliveries.where('working_for', delivery.to)),
    }),
  };
}

/** A null viewer means anyone in the delivery's channel. */
export function deliveryView(tx: Transaction, delivery: Delivery, viewer: string | null): DeliveryView {
  const {
    id,
    message,
    purpose,
    state,
    reason,
    attempt,
    revision,
    channel,
    thread,
    cause,
    about,
    answer,
    createdAt,
    since,
    next,
  } = delivery;
  return {
    id,
    message,
    ...namesOf(tx.directory, { to: delivery.to, from: delivery.from, origin: delivery.chain.origin }),
    purpose,
    state,
    reason,
    attempt,
    revision,
    channel,
    thread,
    chain: delivery.chain.id,
    task: delivery.task,
    ...(delivery.automatic && { automatic: delivery.automatic.type }),
    external: delivery.chain.external ?? null,
    cause,
    about: about && { ask: about.ask, state: about.state, reason: about.reason },
    answer,
    createdAt,
    since,
    next,
    circumstances: circumstances(tx, delivery, viewer),
  };
}

export const deliveryViews = (tx: Transaction, deliveries: Delivery[], viewer: string): DeliveryView[] =>
  deliveries
    .filter((delivery) => maySeeDelivery(tx, viewer, delivery))
    .map((delivery) => deliveryView(tx, delivery, viewer));

/** A message's deliveries, without the results that are filed under the message only to report on one of them. */
export function deliveriesOf({ data, directory }: Transaction, message: string): Delivery[] {
  const own = sortBySeq(data.deliveries.where('message', message)).filter(
    ({ about }) => about === null || about.answer !== null,
  );
  return own.toSorted((a, b) => a.seq - b.seq || directory.nameOf(a.to).localeCompare(directory.nameOf(b.to)));
}
