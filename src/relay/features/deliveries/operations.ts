// Asking the ledger how things stand.

import { type Delivery, deliveryId } from '../../../ledger/delivery.ts';
import { isShown } from '../../../ledger/inference.ts';
import { tells } from '../../../ledger/notices.ts';
import { presenceOf } from '../../../ledger/presence.ts';
import type { Receipt, TraceEntry } from '../../../protocol/delivery.ts';
import type { Output } from '../../../protocol/operations/index.ts';
import { commit, consult } from '../../core/gated-store.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import { type FoundId, findId } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { loadQuotes } from '../../core/quotes.ts';
import type { Transaction } from '../../core/transaction.ts';
import { approvalsFor } from '../commands/operations.ts';
import { agentView } from '../members/views.ts';
import { failingWorkflows } from '../workflows/views.ts';
import { deliveriesOf, deliveryView, deliveryViews, maySee } from './views.ts';

const INBOX_LENGTH = 1000;
const ESCALATIONS_SHOWN = 5;

/** The one delivery that an id names, or all of a message's. */
export const deliveriesFound = (tx: Transaction, { message, delivery }: FoundId): Delivery[] =>
  delivery === null ? deliveriesOf(tx, message) : [tx.data.deliveries.get(delivery) ?? []].flat();

/** An owner who cannot read the channel learns only that their agent has work stuck somewhere, which they can mend. */
export function isToldOf(tx: Transaction, viewer: string, delivery: Delivery): boolean {
  const owner = tx.directory.agent(delivery.to)?.owner;
  return tells('escalated', delivery, owner).includes(viewer) && (viewer === owner || maySee(tx, viewer, delivery));
}

function escalationsFor(tx: Transaction, viewer: string, escalated: Delivery[]): Output<'inbox'>['escalations'] {
  const mine = escalated.filter((delivery) => isToldOf(tx, viewer, delivery));
  return [...new Set(mine.map(({ to }) => to))].map((agent) => {
    const stuck = mine.filter(({ to }) => to === agent);
    const shown = stuck.filter((delivery) => maySee(tx, viewer, delivery)).slice(0, ESCALATIONS_SHOWN);
    const since = Math.min(...stuck.map((delivery) => delivery.stuckSince ?? delivery.since));
    return {
      agent: tx.directory.nameOf(agent),
      count: stuck.length,
      since,
      deliveries: deliveryViews(tx, shown, viewer),
    };
  });
}

export const deliveryOperations: OperationHandlers<'deliveries' | 'why' | 'inbox' | 'sent' | 'seen'> = {
  async deliveries(call, { id }) {
    const found = await findId(call, id);
    return consult(call.node, (tx) => ({
      id: found.id,
      head: tx.data.head,
      deliveries: deliveryViews(tx, deliveriesFound(tx, found), call.caller),
    }));
  },

  async why(call, { id }) {
    const { node, caller } = call;
    const found = await findId(call, id);
    const stories = await consult(node, (tx) =>
      deliveriesFound(tx, found)
        .filter((delivery) => maySee(tx, caller, delivery))
        .map((delivery) => ({
          ...deliveryView(tx, delivery, caller),
          caused: deliveryViews(
            tx,
            tx.ledger.store.causedBy(delivery.id).filter(({ awaited }) => awaited),
            caller,
          ),
          unreadResults: tx.ledger.store
            .openTo(caller)
            .flatMap(({ id, about, state }) => (about?.ask === delivery.id && state !== 'working' ? [id] : [])),
          kept:
            tx.directory.agent(delivery.to)?.owner === caller
              ? (tx.data.keptAnswers.get(delivery.id)?.text ?? null)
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
    const { open, ...needs } = await consult(node, (tx) => ({
      open: deliveryViews(tx, tx.ledger.store.openTo(caller).filter(isShown).slice(0, INBOX_LENGTH), caller),
      escalations: escalationsFor(tx, caller, escalated),
      approvals: approvalsFor(tx, caller),
      workflows: failingWorkflows(node, tx, caller),
      agents: tx.directory
        .agents()
        .filter(
          (agent) =>
            agent.owner === caller && ['crashed', 'login'].includes(presenceOf(agent, liveLeases(tx.data)).hold ?? ''),
        )
        .map((agent) => agentView(tx, agent, caller)),
    }));
    return { deliveries: open.map(await loadQuotes(node, open)), ...needs };
  },

  async sent({ node, caller }, { limit }) {
    const { deliveries, ...counts } = await node.store.deliveries.sentBy(caller, limit);
    return { deliveries: await consult(node, (tx) => deliveryViews(tx, deliveries, caller)), ...counts };
  },

  async seen({ node, caller }, { messages }) {
    const unseen = (tx: Transaction): Delivery[] =>
      messages
        .flatMap((message) => tx.data.deliveries.get(deliveryId(message, caller)) ?? [])
        .filter(({ recipientType, state, awaited }) => recipientType === 'person' && state === 'queued' && !awaited);
    // Most reads find nothing new, and need not wait for the writer.
    if ((await consult(node, unseen)).length === 0) return {};
    await commit(node, (tx) => {
      for (const delivery of unseen(tx)) {
        tx.authorize(caller, { type: 'steer', verb: 'ack', delivery });
        tx.ledger.apply(delivery.id, { type: 'ack' });
      }
    });
    return {};
  },
};
