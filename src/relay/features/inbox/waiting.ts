// What is waiting for one person. `inbox` and `needs` present this in two ways.
import type { Delivery } from '../../../ledger/delivery.ts';
import { whomToNotify } from '../../../ledger/notices.ts';
import { needsOwner, presenceOf } from '../../../ledger/presence.ts';
import type { ApprovalView } from '../../../protocol/approvals.ts';
import type { Agent } from '../../../protocol/directory.ts';
import type { QuestionView } from '../../../protocol/questions.ts';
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
  escalated: Delivery[];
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

/** `escalated` is every escalated delivery in the workspace. */
export function findWaitingItems({ caller }: Call, tx: Transaction, escalated: Delivery[]): WaitingItems {
  const own = tx.directory.agentsOf(caller);
  return {
    escalated: escalated.filter((delivery) => wasNotified(tx, caller, delivery)),
    approvals: firstThatFit(approvalsFor(tx, caller)),
    runtimeQuestions: firstThatFit(questionsFor(tx, caller)),
    agents: own.filter((agent) => needsOwner(presenceOf(agent, liveLeases(tx.data)).hold)),
  };
}

export function groupByAgent(tx: Transaction, viewer: string, escalated: Delivery[]): Escalation[] {
  const byAgent = new Map<string, Delivery[]>();
  for (const delivery of escalated) {
    const stuck = byAgent.get(delivery.to) ?? [];
    stuck.push(delivery);
    byAgent.set(delivery.to, stuck);
  }
  return [...byAgent].slice(0, MAX_PER_SECTION).map(([agent, stuck]) => ({
    agent,
    count: stuck.length,
    since: Math.min(...stuck.map(({ stuckSince, since }) => stuckSince ?? since)),
    deliveries: stuck.filter((delivery) => maySeeDelivery(tx, viewer, delivery)).slice(0, MAX_ESCALATED_SHOWN),
  }));
}
