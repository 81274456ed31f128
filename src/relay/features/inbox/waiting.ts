// What is waiting for one person. `inbox` and `needs` present this in two ways.
import type { Delivery } from '../../../ledger/delivery.ts';
import { whomToNotify } from '../../../ledger/notices.ts';
import { needsOwner, presenceOf } from '../../../ledger/presence.ts';
import type { ApprovalView } from '../../../protocol/approvals.ts';
import type { Agent } from '../../../protocol/directory.ts';
import type { QuestionView } from '../../../protocol/questions.ts';
import type { WorkflowView } from '../../../protocol/workflows.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { Call } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { approvalsFor } from '../commands/operations.ts';
import { maySeeDelivery } from '../deliveries/views.ts';
import { questionsFor } from '../questions/operations.ts';
import { failingWorkflows } from '../workflows/views.ts';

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
  workflows: WorkflowView[];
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
export function findWaitingItems({ node, caller }: Call, tx: Transaction, escalated: Delivery[]): WaitingItems {
  const own = tx.directory.agents().filter(({ owner }) => owner === caller);
  return {
    escalated: escalated.filter((delivery) => wasNotified(tx, caller, delivery)),
    approvals: approvalsFor(tx, caller),
    runtimeQuestions: questionsFor(tx, caller),
    agents: own.filter((agent) => needsOwner(presenceOf(agent, liveLeases(tx.data)).hold)),
    workflows: failingWorkflows(node, tx, caller),
  };
}

export function groupByAgent(tx: Transaction, viewer: string, escalated: Delivery[]): Escalation[] {
  return [...new Set(escalated.map(({ to }) => to))].map((agent) => {
    const stuck = escalated.filter(({ to }) => to === agent);
    return {
      agent,
      count: stuck.length,
      since: Math.min(...stuck.map(({ stuckSince, since }) => stuckSince ?? since)),
      deliveries: stuck.filter((delivery) => maySeeDelivery(tx, viewer, delivery)).slice(0, MAX_ESCALATED_SHOWN),
    };
  });
}
