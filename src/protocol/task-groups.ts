// Sorts tasks by whose move it is, for the Tasks page and `wilco tasks`.

import { withDisplayNames } from './display-names.ts';
import { hasUnpushedRevision, waitingBranchesOf } from './pull-request-lines.ts';
import { needsOwner } from './pull-requests.ts';
import type { TaskBranchView, TaskState, TaskView } from './tasks.ts';

/** In the order in which they are shown. */
export const taskGroups = ['needsMe', 'working', 'waiting', 'finished', 'seen'] as const;
export type TaskGroup = (typeof taskGroups)[number];

export const GROUP_TITLES: Record<TaskGroup, string> = {
  needsMe: 'Needs you',
  working: 'Working',
  waiting: 'Waiting for CI or someone else',
  finished: 'Finished since you last looked',
  seen: 'Finished earlier',
};

export const isFinishedState = (state: TaskState): boolean => !['working', 'blocked', 'review'].includes(state);

export const isUnseen = ({ state, isSeen }: { state: TaskState; isSeen: boolean }): boolean =>
  isFinishedState(state) && !isSeen;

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

type Progress = Pick<TaskView, 'state' | 'waitsFor' | 'branches'>;
type Grouped = Progress & { isSeen: boolean };

/** Whether a task waits for this handle, who can do something about it now. */
export function isMoveOf(task: Progress, viewer: string): boolean {
  // The viewer may have the handle of a removed member whom the task waits for.
  const marked = withDisplayNames(task);
  const own = waitingBranchesOf(marked).filter(({ owner }) => owner === viewer);
  return marked.waitsFor.includes(viewer) && !(task.state === 'review' && own.every(waitsForForge));
}

export function groupOf(task: Grouped, viewer: string): TaskGroup {
  const { state, isSeen } = task;
  if (isFinishedState(state)) return isSeen ? 'seen' : 'finished';
  if (state === 'working') return 'working';
  return isMoveOf(task, viewer) ? 'needsMe' : 'waiting';
}

/** Leaves out the empty groups, and keeps the order within each. */
export const groupTasks = <Task extends Grouped>(tasks: Task[], viewer: string): Array<[TaskGroup, Task[]]> =>
  taskGroups
    .map((group): [TaskGroup, Task[]] => [group, tasks.filter((task) => groupOf(task, viewer) === group)])
    .filter(([, members]) => members.length > 0);
