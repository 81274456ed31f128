// Asking the ledger how things stand.

import { type Delivery, deliveryId } from '../../../ledger/delivery.ts';
import { isShown } from '../../../ledger/inference.ts';
import { tells } from '../../../ledger/notices.ts';
import { presenceOf } from '../../../ledger/presence.ts';
import type { Receipt, TraceEntry } from '../../../protocol/delivery.ts';
import type { Output } from '../../../protocol/operations/index.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import { commit, consult } from '../../core/gated-store.ts';
import type { Desk } from '../../core/transaction.ts';
import { deliveriesOf, deliveryView, deliveryViews, maySee } from './views.ts';
import { agentView } from '../members/views.ts';
import { failingWorkflows } from '../workflows/views.ts';
import { approvalsFor } from '../commands/operations.ts';
import { type Found, findId } from '../../core/lookup.ts';
import { quoting } from '../../core/quotes.ts';
import type { Serve } from '../../core/operation.ts';

const INBOX_LENGTH = 1000;
const ESCALATIONS_SHOWN = 5;

/** The one delivery that an id names, or all of a message's. */
export const deliveriesFound = (desk: Desk, { message, delivery }: Found): Delivery[] =>
  delivery === null ? deliveriesOf(desk, message) : [desk.facts.deliveries.get(delivery) ?? []].flat();

/** An owner who cannot read the channel learns only that their agent has work stuck somewhere, which they can mend. */
export function isToldOf(desk: Desk, viewer: string, delivery: Delivery): boolean {
  const owner = desk.directory.agent(delivery.to)?.owner;
  return tells('escalated', delivery, owner).includes(viewer) && (viewer === owner || maySee(desk, viewer, delivery));
}

function escalationsFor(desk: Desk, viewer: string, escalated: Delivery[]): Output<'inbox'>['escalations'] {
  const mine = escalated.filter((delivery) => isToldOf(desk, viewer, delivery));
  return [...new Set(mine.map(({ to }) => to))].map((agent) => {
    const stuck = mine.filter(({ to }) => to === agent);
    const shown = stuck.filter((delivery) => maySee(desk, viewer, delivery)).slice(0, ESCALATIONS_SHOWN);
    const since = Math.min(...stuck.map((delivery) => delivery.stuckSince ?? delivery.since));
    return {
      agent: desk.directory.nameOf(agent),
      count: stuck.length,
      since,
      deliveries: deliveryViews(desk, shown, viewer),
    };
  });
}

export const deliveryOperations: Serve<'deliveries' | 'why' | 'inbox' | 'sent' | 'seen'> = {
  async deliveries(call, { id }) {
    const found = await findId(call, id);
    return consult(call.node, (desk) => ({
      id: found.id,
      head: desk.facts.head,
      deliveries: deliveryViews(desk, deliveriesFound(desk, found), call.caller),
    }));
  },

  async why(call, { id }) {
    const { node, caller } = call;
    const found = await findId(call, id);
    const stories = await consult(node, (desk) =>
      deliveriesFound(desk, found)
        .filter((delivery) => maySee(desk, caller, delivery))
        .map((delivery) => ({
          ...deliveryView(desk, delivery, caller),
          caused: deliveryViews(
            desk,
            desk.ledger.books.causedBy(delivery.id).filter(({ awaited }) => awaited),
            caller,
          ),
          unreadResults: desk.ledger.books
            .openTo(caller)
            .flatMap(({ id, about, state }) => (about?.ask === delivery.id && state !== 'working' ? [id] : [])),
          kept:
            desk.directory.agent(delivery.to)?.owner === caller
              ? (desk.facts.keptAnswers.get(delivery.id)?.text ?? null)
              : null,
        })),
    );
    const receipts = (await node.store.messages.receipts([found.message])).map(
      ({ event }): Receipt => JSON.parse(event.content),
    );
    const traceOf = ({ id, revision }: { id: string; revision: number }): TraceEntry[] =>
      receipts
        .filter((it) => it.id === id && it.revision <= revision)
        .map(({ at, state, reason, attempt, notice }) => ({ at, state, reason, attempt, notice }));
    return { id: found.id, now: Date.now(), deliveries: stories.map((story) => ({ ...story, trace: traceOf(story) })) };
  },

  async inbox({ node, caller }) {
    const escalated = await node.store.deliveries.escalated();
    const { open, ...needs } = await consult(node, (desk) => ({
      open: deliveryViews(desk, desk.ledger.books.openTo(caller).filter(isShown).slice(0, INBOX_LENGTH), caller),
      escalations: escalationsFor(desk, caller, escalated),
      approvals: approvalsFor(desk, caller),
      workflows: failingWorkflows(node, desk, caller),
      agents: desk.directory
        .agents()
        .filter(
          (agent) =>
            agent.owner === caller &&
            ['crashed', 'login'].includes(presenceOf(agent, liveLeases(desk.facts)).hold ?? ''),
        )
        .map((agent) => agentView(desk, agent, caller)),
    }));
    return { deliveries: open.map(await quoting(node, open)), ...needs };
  },

  async sent({ node, caller }, { limit }) {
    const { deliveries, ...counts } = await node.store.deliveries.sentBy(caller, limit);
    return { deliveries: await consult(node, (desk) => deliveryViews(desk, deliveries, caller)), ...counts };
  },

  async seen({ node, caller }, { messages }) {
    const unseen = (desk: Desk): Delivery[] =>
      messages
        .flatMap((message) => desk.facts.deliveries.get(deliveryId(message, caller)) ?? [])
        .filter(({ taker, state, awaited }) => taker === 'person' && state === 'queued' && !awaited);
    // Most reads find nothing new, and need not wait for the writer.
    if ((await consult(node, unseen)).length === 0) return {};
    await commit(node, (desk) => {
      for (const delivery of unseen(desk)) {
        desk.allow(caller, { type: 'steer', verb: 'ack', delivery });
        desk.ledger.apply(delivery.id, { type: 'ack' });
      }
    });
    return {};
  },
};
