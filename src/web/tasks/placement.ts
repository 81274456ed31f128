// Where each row stands while its task changes under the reader.
import type { Output } from '../../protocol/operations/index.ts';
import type { ListedTask } from '../../protocol/operations/task-lists.ts';
import { groupOf, type TaskGroup } from '../../protocol/task-groups.ts';

export interface PlacedTask {
  task: ListedTask;
  group: TaskGroup;
  /** It was open, and the relay lists it no more, so what the row says may be out of date. */
  isGone: boolean;
}

type Overview = Output<'tasks.overview'>;

/** Whether newer tasks may have pushed it past the end of its group, so that its absence means nothing. */
function isPastLimit(task: ListedTask, { tasks, truncated }: Overview, viewer: string): boolean {
  const group = groupOf(task, viewer);
  const last = tasks.findLast((it) => groupOf(it, viewer) === group);
  return truncated.includes(group) && last !== undefined && task.updatedAt <= last.updatedAt;
}

const isFinished = (group: TaskGroup): boolean => group === 'finished' || group === 'seen';

/**
 * No row disappears, and a new or moved one goes last in its group. A task that has been seen keeps its place. So does
 * a `held` one when it stops needing the viewer, so that the next one down is still the next to deal with.
 */
export function placeTasks(shown: PlacedTask[], overview: Overview, viewer: string, held: string[] = []): PlacedTask[] {
  const { tasks } = overview;
  const listed = new Map(tasks.map((task) => [task.id, task]));
  const kept = shown.flatMap((row): PlacedTask[] => {
    const { task: before, group } = row;
    const task = listed.get(before.id);
    if (!task) {
      if (isPastLimit(before, overview, viewer)) return [row];
      const hadFinished = isFinished(groupOf(before, viewer));
      return [{ task: { ...before, isSeen: hadFinished }, group, isGone: !hadFinished }];
    }
    const next = groupOf(task, viewer);
    const stays =
      next === group || (group === 'finished' && next === 'seen') || (group === 'needsMe' && held.includes(task.id));
    return stays ? [{ task, group, isGone: false }] : [];
  });
  const placed = new Set(kept.map(({ task }) => task.id));
  const added = tasks.filter(({ id }) => !placed.has(id));
  return [...kept, ...added.map((task) => ({ task, group: groupOf(task, viewer), isGone: false }))];
}
