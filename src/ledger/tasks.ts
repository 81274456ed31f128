// The records of a task, and the rules for its state.
import type { OwnerVerdict } from '../protocol/approvals.ts';
import { isBad, isOpen } from '../protocol/delivery.ts';
import type { DiffScope, DiffStat } from '../protocol/diffs.ts';
import { digest, type NostrEvent } from '../protocol/event.ts';
import type { BranchOrigin } from '../protocol/host-task-operations.ts';
import { needsOwner, type PullRequest } from '../protocol/pull-requests.ts';
import type { ApprovalKind } from '../protocol/rules.ts';
import { type AutomaticTurn, type Check, type TaskState, taskLimits } from '../protocol/tasks.ts';
import { isAgentWork } from './deadlines.ts';
import type { Delivery } from './delivery.ts';
import { isBlocked } from './stuck.ts';

/** What a person asked for, and all that followed. Its id is that of its thread's first message. */
export interface Task {
  id: string;
  channel: string;
  /** The first message that asked an agent. */
  request: string;
  /** By branch, for one that began after another had ended: the message that asked for it. */
  laterRequests?: Record<string, string>;
  by: string;
  /** Set if it was their token that asked. */
  token?: string;
  agents: string[];
  /** The ids of its open deliveries that someone must act on. */
  open: string[];
  /** Whether the last of the person's own asks to end, ended without an answer. */
  hasFailed: boolean;
  /** That ask's delivery. */
  lastAsk?: string;
  /** How the last of its branches to end, ended. */
  lastOutcome?: 'landed' | 'discarded';
  /** How many revisions it has, and the id of the newest. */
  revisions: number;
  newestRevision: string | null;
  /** The owners of its branches, and those of them who have one to land. */
  owners: string[];
  reviewers: string[];
  costUsd: number | null;
  /** How many turns that leaves out. */
  turnsWithoutCost?: number;
  /** Each agent and thread to which a pull request's feedback has gone, as `agent:thread`. */
  feedbackSessions?: string[];
  /** The newest decisions, oldest first, and how many came before them. */
  decisions?: TaskDecision[];
  earlierDecisions?: number;
  createdAt: number;
  updatedAt: number;
}

/** An owner's decision on a request for approval. `channel` and `origin` are those of the turn that made it. */
export interface TaskDecision {
  request: string;
  agent: string;
  channel: string;
  origin: string;
  kind: ApprovalKind;
  command: string;
  by: string;
  verdict: OwnerVerdict;
  always: boolean;
  at: number;
}

/** A task's work in one repository, from its first revision until it is landed or discarded. */
export interface TaskBranch extends BranchOrigin {
  task: string;
  /** The host that made its first revision, and lands it. */
  host: string;
  owner: string;
  /** The agents that made its revisions. */
  agents: string[];
  /** The newest revision's id. */
  revision: string;
  /** Whether that differs from its base. */
  hasChanges: boolean;
  /** The delivery of the last turn whose agent has a check. */
  checker: string | null;
  /** That of its newest check. */
  fixesLeft?: number;
  conflict: { with: 'base' | 'agent'; agent: string; files: string[] } | null;
  /** As its host last reported it. */
  pullRequest?: PullRequest;
  /** The keys of the newest feedback that has gone to an agent. Its host remembers the rest. */
  heard?: string[];
  outcome: {
    type: 'landed' | 'discarded';
    by: string | null;
    at: number;
    commit: string | null;
    command: NostrEvent | null;
  } | null;
  createdAt: number;
}

/** `file` is a stored file, with the list of changed files and then the patch. */
export interface StoredDiff extends DiffStat {
  file: string;
  listBytes: number;
}

export interface Revision {
  id: string;
  task: string;
  number: number;
  branch: string | null;
  commit: string;
  /** The commit that its task's diff starts from. */
  base: string;
  agent: string;
  /** The owner of the host that made it. */
  owner: string;
  /** The delivery that identifies its turn. */
  delivery: string;
  message: string;
  at: number;
  diffs: Record<DiffScope, StoredDiff>;
  /** A stored file. Only a branch's newest revision has one. */
  pack: string | null;
  check: Check | null;
}

export const revisionId = (task: string, commit: string): string => digest(`revision:${task}:${commit}`);

/** Only an ask to an agent begins a task. */
export function newTask({ task, channel, message, chain, createdAt }: Delivery): Task {
  const lists = { agents: [], open: [], owners: [], reviewers: [] };
  const progress = { hasFailed: false, revisions: 0, newestRevision: null, costUsd: null };
  return {
    id: task,
    channel,
    request: message,
    by: chain.origin,
    ...(chain.token && { token: chain.token }),
    ...lists,
    ...progress,
    createdAt,
    updatedAt: createdAt,
  };
}

/** Whether a task waits for this delivery. A mention of a person counts only if it is a question. */
export const countsForTask = (delivery: Delivery): boolean => isAgentWork(delivery) || delivery.awaited;

/** The task after one of its deliveries has opened or closed. Any other change returns the same object. */
export function withDelivery(task: Task, delivery: Delivery, now: number): Task {
  const { id, state, to, cause, purpose } = delivery;
  const isNewAgent = isAgentWork(delivery) && !task.agents.includes(to);
  if (isOpen(state) && task.open.includes(id) && !isNewAgent) return task;
  const others = task.open.filter((it) => it !== id);
  const isOwnAsk = purpose === 'ask' && cause === null && isAgentWork(delivery);
  const hasEnded = isOwnAsk && !isOpen(state) && delivery.reason !== 'handed_over';
  return {
    ...task,
    agents: isNewAgent ? [...task.agents, to] : task.agents,
    open: isOpen(state) ? [...others, id] : others,
    ...(hasEnded && { hasFailed: isBad(state), lastAsk: id }),
    updatedAt: now,
  };
}

export const isUnlanded = ({ outcome, hasChanges }: TaskBranch): boolean => outcome === null && hasChanges;

export const awaitsOwner = (branch: TaskBranch): boolean =>
  isUnlanded(branch) || (branch.conflict !== null && branch.outcome === null);

export const lastOutcomeOf = (branches: TaskBranch[]): Task['lastOutcome'] =>
  branches
    .flatMap(({ outcome }) => outcome ?? [])
    .sort((a, b) => a.at - b.at)
    .at(-1)?.type;

/** The state of a task that waits for nothing. */
export const finishedStateOf = ({ hasFailed, lastOutcome }: Pick<Task, 'hasFailed' | 'lastOutcome'>): TaskState =>
  lastOutcome ?? (hasFailed ? 'failed' : 'done');

export interface TaskFacts {
  hasFailed: boolean;
  open: Delivery[];
  /** Oldest first. */
  branches: TaskBranch[];
  ownerOf(agent: string): string;
}

/** The people who can move a delivery on, if it waits for one. */
export function peopleFor(delivery: Delivery, ownerOf: TaskFacts['ownerOf']): string[] {
  const { recipientType, reason, to, chain } = delivery;
  if (recipientType === 'person') return [to];
  if (!isBlocked(delivery)) return [];
  return [reason === 'question' || reason === 'budget' ? chain.origin : ownerOf(to)];
}

/** A task's state, and the people whose move it is. */
export function taskStateOf({ hasFailed, open, branches, ownerOf }: TaskFacts): {
  state: TaskState;
  waitsFor: string[];
} {
  const waiting = (state: TaskState, people: string[] = []): ReturnType<typeof taskStateOf> => ({
    state,
    waitsFor: [...new Set(people)],
  });
  const needed = open.flatMap((delivery) => peopleFor(delivery, ownerOf));
  if (needed.length > 0) return waiting('blocked', needed);
  if (open.length > 0) return waiting('working');
  const toFix = branches.flatMap(({ outcome, conflict, pullRequest, owner }) => {
    if (outcome) return [];
    if (conflict?.with === 'agent') return ownerOf(conflict.agent);
    return pullRequest?.problem && needsOwner(pullRequest.problem) ? owner : [];
  });
  if (toFix.length > 0) return waiting('blocked', toFix);
  const reviewers = branches.filter(isUnlanded).map(({ owner }) => owner);
  if (reviewers.length > 0) return waiting('review', reviewers);
  return waiting(finishedStateOf({ hasFailed, lastOutcome: lastOutcomeOf(branches) }));
}

/** Whether an open delivery may yet change its task's files. A check does so only once it has failed. */
export function mayChangeFiles(delivery: Delivery, check: Check | null | undefined): boolean {
  const { state, automatic } = delivery;
  if (!isAgentWork(delivery) || (state === 'held' && delivery.reason !== 'delegated')) return false;
  return automatic?.type !== 'check' || (check?.status === 'failed' && automatic.fixesLeft > 0);
}

export type CheckCounts = Pick<AutomaticTurn, 'fixesLeft' | 'earlierChecks'>;

/**
 * The counts for the check of a turn's revision. `check` is the one that the turn follows. Background work goes on
 * counting, since nobody has asked for it, and cancelled work is not taken up again.
 */
export function checkCountsAfter(
  { state, followUp, automatic }: Delivery,
  branch: TaskBranch,
  check: Check | null | undefined,
): CheckCounts {
  if (state === 'cancelled') return { fixesLeft: 0 };
  if (followUp === undefined || (automatic && automatic.type !== 'check')) return { fixesLeft: taskLimits.fixes };
  const { fixesLeft = taskLimits.fixes } = automatic ?? branch;
  return {
    fixesLeft: check?.status === 'failed' ? Math.max(0, fixesLeft - 1) : fixesLeft,
    earlierChecks: automatic ? (automatic.earlierChecks ?? 0) + 1 : 0,
  };
}
