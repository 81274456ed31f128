// What is waiting for one person. `inbox` and `needs` present this in two ways.
import type { Delivery } from '../../../ledger/delivery.ts';
import { whomToNotify } from '../../../ledger/notices.ts';
import { needsOwner, presenceOf } from '../../../ledger/presence.ts';
import type { ApprovalView } from '../../../protocol/approvals.ts';
import type { Agent } from '../../../protocol/directory.ts';
import type { QuestionView } from '../../../protocol/questions.ts';
import type { Queue } from '../../../store/delivery-queries.ts';
import type { Concerned, Sample } from '../../../store/stuck-queries.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { Call } from '../../core/operation.ts';
import { firstThatFit } from '../../core/reply-size.ts';
import type { Transaction } from '../../core/transaction.ts';
import { approvalsFor } from '../commands/operations.ts';
import { maySeeDelivery } from '../deliveries/views.ts';
import { questionsFor } from '../questions/operations.ts';

export const MAX_PER_SECTION = 100;
const MAX_ESCALATED_SHOWN = 5;

export interface Escalation {
  agent: string;
  count: number;
  since: number;
  /** The oldest few that the viewer may read. */
  deliveries: Delivery[];
}

export interface WaitingItems {
  /** The escalated deliveries that the viewer was notified of. */
  escalated: Sample[];
  approvals: ApprovalView[];
  runtimeQuestions: QuestionView[];
  /** The viewer's agents that have crashed or need a login. */
  agents: Agent[];
}

/** An owner who cannot read the channel still learns that their agent's work is stuck, because they can fix that. */
function wasNotified(tx: Transaction, viewer: string, delivery: Delivery): boolean {
  const owner = tx.directory.agent(delivery.to)?.owner;
  return (
    whomToNotify('escalated', delivery, owner).includes(viewer) &&
    (viewer === owner || maySeeDelivery(tx, viewer, delivery))
  );
}

export const concernedAs = ({ node, caller }: Call): Concerned => ({
  origin: caller,
  agents: node.store.directory.agentsOf(caller).map(({ pubkey }) => pubkey),
});

/** The caller's escalations, and the queues of the agents that may be shown with them. */
export async function loadEscalated(call: Call): Promise<{ samples: Sample[]; queues: Map<string, Queue> }> {
  const { stuck, deliveries } = call.node.store.query(call.caller, { type: 'readOwn' });
  const concerned = concernedAs(call);
  const samples = await stuck.escalated(concerned, MAX_ESCALATED_SHOWN);
  const agents = new Set([...concerned.agents, ...samples.map(({ delivery }) => delivery.to)]);
  return { samples, queues: await deliveries.queues([...agents]) };
}

export function findWaitingItems({ caller }: Call, tx: Transaction, escalated: Sample[]): WaitingItems {
  const own = tx.directory.agentsOf(caller);
  return {
    escalated: escalated.filter(({ delivery }) => wasNotified(tx, caller, delivery)),
    approvals: firstThatFit(approvalsFor(tx, caller)),
    runtimeQuestions: firstThatFit(questionsFor(tx, caller)),
    agents: own.filter((agent) => needsOwner(presenceOf(agent, liveLeases(tx.data)).hold)),
  };
}

export function groupByAgent(tx: Transaction, viewer: string, escalated: Sample[]): Escalation[] {
  const byAgent = new Map<string, Escalation>();
  for (const { delivery, count } of escalated) {
    const since = delivery.stuckSince ?? delivery.since;
    const group = byAgent.get(delivery.to) ?? { agent: delivery.to, count: 0, since, deliveries: [] };
    group.count += count;
    group.since = Math.min(group.since, since);
    if (group.deliveries.length < MAX_ESCALATED_SHOWN && maySeeDelivery(tx, viewer, delivery))
      group.deliveries.push(delivery);
    byAgent.set(delivery.to, group);
  }
  return [...byAgent.values()].slice(0, MAX_PER_SECTION);
}
