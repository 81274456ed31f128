// Sorts tasks by whose move it is, for the Tasks page and `wilco tasks`.
import { hasUnpushedRevision } from './pull-request-lines.ts';
import { needsOwner } from './pull-requests.ts';
import type { TaskBranchView, TaskState, TaskView } from './tasks.ts';

/** In the order in which they are shown. */
export const taskGroups = ['needsMe', 'working', 'waiting', 'finished', 'seen'] as const;
export type TaskGroup = (typeof taskGroups)[number];

export const GROUP_TITLES: Record<TaskGroup, string> = {
  needsMe: 'Needs you',
  working: 'Working',
  waiting: 'Waiting for someone else',
  finished: 'Finished since you last looked',
  seen: 'Finished earlier',
};

export const isFinishedState = (state: TaskState): boolean => !['working', 'blocked', 'review'].includes(state);

export const isUnseen = ({ state, isSeen }: { state: TaskState; isSeen: boolean }): boolean =>
  isFinishedState(state) && !isSeen;

/** The branches that wait to land, or for a fix. */
export const pendingBranchesOf = ({ branches }: Pick<TaskView, 'branches'>): TaskBranchView[] =>
  branches.filter(({ outcome, revision, conflict, pullRequest }) =>
    Boolean(!outcome && (revision.files > 0 || conflict || pullRequest?.problem)),
  );

/** Its owner can do nothing until CI has ended, or a problem that ends by itself has. */
export function waitsForForge(branch: TaskBranchView): boolean {
  const { pullRequest, conflict } = branch;
  if (!pullRequest || conflict) return false;
  const { state, problem, checks } = pullRequest;
  // Nothing follows a pull request until the owner starts its host again.
  if (problem && (needsOwner(problem) || problem.code === 'offline')) return false;
  if (state === 'opening') return problem !== null;
  return state === 'open' && checks?.status === 'running' && !hasUnpushedRevision(branch);
}

type Grouped = Pick<TaskView, 'state' | 'waitsFor' | 'branches'> & { isSeen: boolean };

/** `viewer` is a handle. */
export function groupOf(task: Grouped, viewer: string): TaskGroup {
  const { state, waitsFor, isSeen } = task;
  if (isFinishedState(state)) return isSeen ? 'seen' : 'finished';
  if (state === 'working') return 'working';
  if (!waitsFor.includes(viewer)) return 'waiting';
  const own = pendingBranchesOf(task).filter(({ owner }) => owner === viewer);
  return state === 'review' && own.every(waitsForForge) ? 'waiting' : 'needsMe';
}

/** Leaves out the empty groups, and keeps the order within each. */
export const groupTasks = <Task extends Grouped>(tasks: Task[], viewer: string): Array<[TaskGroup, Task[]]> =>
  taskGroups
    .map((group): [TaskGroup, Task[]] => [group, tasks.filter((task) => groupOf(task, viewer) === group)])
    .filter(([, members]) => members.length > 0);
