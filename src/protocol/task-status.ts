// What a list says about a task: why it stands where it does, what moves it on, and what it cost.
import { type Clock, type Explanation, explain } from './explain.ts';
import type { SteerableDelivery } from './operations/deliveries.ts';
import type { ListedTask } from './operations/task-lists.ts';
import { hasUnpushedRevision, waitingBranchesOf } from './pull-request-lines.ts';
import { needsOwner } from './pull-requests.ts';
import { waitsForForge } from './task-groups.ts';
import type { TaskBranchView, TaskView } from './tasks.ts';
import { addCosts, NO_USAGE } from './usage.ts';
import { formatCost, formatMeasure } from './usage-text.ts';

type DeliveryStep = 'approve' | 'answer' | 'resume' | 'start' | 'retry' | 'inspect';
type BranchStep = 'land' | 'push' | 'fix' | 'resolve' | 'review';

export type NextStep =
  | { type: DeliveryStep; delivery: SteerableDelivery }
  | { type: BranchStep; branch: TaskBranchView }
  | { type: 'viewPullRequest' | 'createPullRequest'; url: string }
  /** It waits for the viewer's agent, in a channel that the viewer cannot read. */
  | { type: 'inbox' };

function deliveryStep({ state, reason, may, circumstances }: SteerableDelivery, viewer: string): DeliveryStep {
  if (reason === 'approval' && circumstances.type === 'hosted') return 'approve';
  if (reason === 'question' || circumstances.type === 'person') return 'answer';
  if (may.includes('resume')) return 'resume';
  if (state === 'held' && reason === 'stopped' && circumstances.owner === viewer) return 'start';
  // A retry of a declined ask is consent to its text, which a list does not show.
  return may.includes('retry') && reason !== 'not_allowed' ? 'retry' : 'inspect';
}

function branchStep(branch: TaskBranchView): NextStep {
  const { conflict, pullRequest, revision } = branch;
  const hasFailedCheck = revision.check?.status === 'failed';
  if (conflict) return { type: 'resolve', branch };
  if (!pullRequest) return { type: hasFailedCheck ? 'review' : 'land', branch };
  const { state, problem, url } = pullRequest;
  if (hasUnpushedRevision(branch) || problem?.code === 'needs_review')
    return { type: hasFailedCheck ? 'review' : 'push', branch };
  if (problem && needsOwner(problem)) return { type: 'fix', branch };
  if (url && state === 'open') return { type: 'viewPullRequest', url };
  return url && state === 'pushed' ? { type: 'createPullRequest', url } : { type: 'review', branch };
}

/** The one thing that the viewer can do to move a task on. Null if it is not their move. */
export function nextStepOf(task: ListedTask, viewer: string): NextStep | null {
  const { state, stuckOn, waitsFor } = task;
  if (state !== 'failed' && !waitsFor.includes(viewer)) return null;
  if (stuckOn) return { type: deliveryStep(stuckOn, viewer), delivery: stuckOn };
  const own = waitingBranchesOf(task).filter(
    ({ owner, conflict }) => owner === viewer || (state === 'blocked' && conflict?.with === 'agent'),
  );
  const branch = own.find(({ conflict }) => conflict) ?? own.find((it) => !waitsForForge(it)) ?? own[0];
  if (branch) return branchStep(branch);
  return state === 'blocked' ? { type: 'inbox' } : null;
}

/** Why a delivery holds up its task. One to a person does so only if it is a question. */
export function explainStuck(delivery: SteerableDelivery, viewer: string, clock: Clock): Explanation {
  const { from, to, circumstances } = delivery;
  if (circumstances.type !== 'person') return explain(delivery, clock);
  return to === viewer
    ? { cause: `${from} has a question for you`, fix: 'Run `wilco inbox` to read it.' }
    : { cause: `${from} has a question for ${to}`, fix: null };
}

interface Remark {
  cause: string;
  fix?: string;
}

function branchRemarks(branch: TaskBranchView): Remark[] {
  const { conflict, baseBranch, pullRequest, revision } = branch;
  const other = conflict?.with === 'base' ? baseBranch : `${conflict?.agent}'s work`;
  return [
    ...(conflict ? [{ cause: `It conflicts with ${other}.` }] : []),
    ...(pullRequest?.problem ? [pullRequest.problem] : []),
    ...(hasUnpushedRevision(branch) ? [{ cause: `Revision ${revision.number} waits to be pushed.` }] : []),
  ];
}

/** What holds up a task's branches. */
export const branchRemarksOn = (task: TaskView): Remark[] => waitingBranchesOf(task).flatMap(branchRemarks);

/** After a landing, a task's new branch is for a follow-up, and has its title. */
export const currentTitleOf = (task: TaskView): string => waitingBranchesOf(task).at(-1)?.title || task.title;

type TaskCost = Pick<TaskView, 'costUsd' | 'turnsWithoutCost'>;

export const formatTaskCost = ({ costUsd, turnsWithoutCost }: TaskCost): string =>
  formatMeasure({ ...NO_USAGE, costUsd, turnsWithoutCost }, 'costUsd');

/** `hasMore` says that there are more tasks than these. */
export function formatTotalCost(tasks: TaskCost[], hasMore = false): string {
  const total = tasks.map(({ costUsd }) => costUsd).reduce(addCosts, null);
  if (total === null) return 'cost unknown';
  const isPartial = hasMore || tasks.some(({ costUsd, turnsWithoutCost }) => costUsd === null || turnsWithoutCost > 0);
  return isPartial ? `at least ${formatCost(total)}` : formatCost(total);
}
