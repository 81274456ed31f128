// What a list says about a task: why it stands where it does, what moves it on, and what it cost.
import type { SteerableDelivery } from './operations/deliveries.ts';
import type { ListedTask } from './operations/task-lists.ts';
import { hasUnpushedRevision } from './pull-request-lines.ts';
import { needsOwner } from './pull-requests.ts';
import { pendingBranchesOf, waitsForForge } from './task-groups.ts';
import type { TaskBranchView, TaskView } from './tasks.ts';
import { addCosts } from './usage.ts';
import { formatCost } from './usage-text.ts';

type DeliveryStep = 'approve' | 'answer' | 'resume' | 'start' | 'retry' | 'inspect';
type BranchStep = 'land' | 'push' | 'pushAgain' | 'resolve' | 'review';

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
  if (state === 'opening' && problem && needsOwner(problem)) return { type: 'pushAgain', branch };
  if (url && state === 'open') return { type: 'viewPullRequest', url };
  return url && state === 'pushed' ? { type: 'createPullRequest', url } : { type: 'review', branch };
}

/** The one thing that the viewer can do to move a task on. Null if it is not their move. */
export function nextStepOf(task: ListedTask, viewer: string): NextStep | null {
  const { state, stuckOn, waitsFor } = task;
  if (state !== 'failed' && !waitsFor.includes(viewer)) return null;
  if (stuckOn) return { type: deliveryStep(stuckOn, viewer), delivery: stuckOn };
  const own = pendingBranchesOf(task).filter(
    ({ owner, conflict }) => owner === viewer || (state === 'blocked' && conflict?.with === 'agent'),
  );
  const branch = own.find(({ conflict }) => conflict) ?? own.find((it) => !waitsForForge(it)) ?? own[0];
  if (branch) return branchStep(branch);
  return state === 'blocked' ? { type: 'inbox' } : null;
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
export const branchRemarksOn = (task: TaskView): Remark[] => pendingBranchesOf(task).flatMap(branchRemarks);

/** After a landing, a task's new branch is for a follow-up, and has its title. */
export const currentTitleOf = (task: TaskView): string => pendingBranchesOf(task).at(-1)?.title || task.title;

export const formatTaskCost = (costUsd: number | null): string => (costUsd === null ? 'unknown' : formatCost(costUsd));

export function formatTotalCost(tasks: Array<Pick<TaskView, 'costUsd'>>): string {
  const costs = tasks.map(({ costUsd }) => costUsd);
  const total = costs.reduce(addCosts, null);
  if (total === null) return 'cost unknown';
  return costs.includes(null) ? `at least ${formatCost(total)}` : formatCost(total);
}
