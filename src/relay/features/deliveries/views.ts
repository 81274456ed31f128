// Deliveries as one viewer may see them: with handles for keys, and without what is not theirs to know.
import { type Delivery, inOrder, waitingApprovals } from '../../../ledger/delivery.ts';
import { tells } from '../../../ledger/notices.ts';
import { presenceOf } from '../../../ledger/presence.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { harnessTitles } from '../../../protocol/terminal-chats.ts';
import type { Circumstances, DeliveryView } from '../../../protocol/delivery.ts';
import { type Chat, type Directory, isChat } from '../../../protocol/directory.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { Desk } from '../../core/transaction.ts';
import { hostViews } from '../members/host-views.ts';

export const maySee = ({ directory }: Desk, viewer: string, { channel }: Delivery): boolean =>
  mayReadChannel(directory, viewer, channel);

/** Details that the relay wrote itself. The others are a runtime's words, and may hold anything. */
const hasPublicDetail = ({ reason }: Delivery): boolean =>
  reason === 'publish_refused' || reason === 'by_request' || reason === 'handed_over';

/** The first delivery that a delegated one waits for, however far down, which is held or awaits approval. */
function stuckUnder(desk: Desk, { id, hold }: Delivery): Delivery | undefined {
  const needsHelp = ({ state, reason }: Delivery): boolean =>
    (state === 'held' && reason !== 'delegated') || reason === 'approval';
  for (const waited of hold === 'delegated' ? desk.ledger.outstanding(id) : []) {
    const found = needsHelp(waited) ? waited : stuckUnder(desk, waited);
    if (found) return found;
  }
  return undefined;
}

function terminalOf(directory: Directory, { chat: { harness, repo }, hosts: [host = ''] }: Chat): string {
  return `${harness ? harnessTitles[harness] : 'its terminal'} (${repo}, on ${directory.nameOf(host)})`;
}

function circumstances(desk: Desk, delivery: Delivery, viewer: string | null): Circumstances {
  const { directory } = desk;
  const agent = directory.agent(delivery.to);
  const presence = agent && delivery.state === 'held' ? presenceOf(agent, liveLeases(desk.facts)) : undefined;
  const isOwner = agent !== undefined && viewer === agent.owner;
  const stated = presence?.hold === delivery.reason ? presence.detail : delivery.detail;
  const detail = delivery.reason === 'approval' ? (waitingApprovals(delivery)[0]?.command ?? null) : stated;
  const awaited =
    delivery.hold === 'delegated'
      ? desk.ledger.outstanding(delivery.id).filter(({ purpose }) => purpose === 'ask')
      : [];
  const stuck = stuckUnder(desk, delivery);
  const isVisible = (ask: Delivery): boolean =>
    ask.channel === delivery.channel || (viewer !== null && maySee(desk, viewer, ask));
  const visibleName = (ask: Delivery): string => (isVisible(ask) ? directory.nameOf(ask.to) : 'another agent');
  // A budget is the whole chain's, so it can be resumed from here when the ask that it holds is out of sight.
  const handle = stuck && (isVisible(stuck) ? stuck : stuck.reason === 'budget' && delivery);
  return {
    type: delivery.taker,
    owner: agent ? directory.nameOf(agent.owner) : null,
    channelName: directory.channels.get(delivery.channel)?.name ?? delivery.channel,
    hiddenFromOwner: agent !== undefined && !maySee(desk, agent.owner, delivery),
    host: (agent && hostViews(desk, agent.hosts)[0]) ?? null,
    terminal: isChat(agent) ? terminalOf(directory, agent) : null,
    until: presence?.until ?? null,
    progressAt: delivery.grip?.progressAt ?? null,
    tool: isOwner ? (delivery.grip?.tool ?? null) : null,
    detail: isOwner || hasPublicDetail(delivery) ? detail : null,
    waitsFor: [...new Set(awaited.map(visibleName))],
    stuckOn: stuck && handle ? { id: handle.id, to: visibleName(stuck), reason: stuck.reason ?? stuck.state } : null,
    tells: tells('escalated', delivery, agent?.owner).map((pubkey) => directory.nameOf(pubkey)),
  };
}

/** A null viewer is anyone in the delivery's channel. */
export function deliveryView(desk: Desk, delivery: Delivery, viewer: string | null): DeliveryView {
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
  const [to, from, origin] = [delivery.to, delivery.from, delivery.chain.origin].map((key) =>
    desk.directory.nameOf(key),
  ) as [string, string, string];
  return {
    ...{ id, message, to, purpose, state, reason, attempt, revision, from, origin, channel, thread },
    chain: delivery.chain.id,
    cause,
    about: about && { ask: about.ask, state: about.state, reason: about.reason },
    ...{ answer, createdAt, since, next },
    circumstances: circumstances(desk, delivery, viewer),
  };
}

export const deliveryViews = (desk: Desk, deliveries: Delivery[], viewer: string): DeliveryView[] =>
  deliveries
    .filter((delivery) => maySee(desk, viewer, delivery))
    .map((delivery) => deliveryView(desk, delivery, viewer));

/** A message's deliveries. A result that merely reports on one of them is filed under the message, but is not its own. */
export function deliveriesOf({ facts, directory }: Desk, message: string): Delivery[] {
  const own = inOrder(facts.deliveries.where('message', message)).filter(
    ({ about }) => about === null || about.answer !== null,
  );
  return own.toSorted((a, b) => a.seq - b.seq || directory.nameOf(a.to).localeCompare(directory.nameOf(b.to)));
}
