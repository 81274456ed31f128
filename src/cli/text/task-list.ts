// The list that `wilco tasks` prints.
import { type Clock, shortId } from '../../protocol/explain.ts';
import type { Output } from '../../protocol/operations/index.ts';
import type { ListedTask } from '../../protocol/operations/task-lists.ts';
import { formatPullRequest } from '../../protocol/pull-request-lines.ts';
import { GROUP_TITLES, groupTasks, type TaskGroup } from '../../protocol/task-groups.ts';
import { formatStat } from '../../protocol/task-lines.ts';
import {
  branchRemarksOn,
  currentTitleOf,
  explainStuck,
  formatTaskCost,
  formatTotalCost,
  type NextStep,
  nextStepOf,
} from '../../protocol/task-status.ts';
import { formatSpan } from '../../protocol/time.ts';
import { paint } from '../output.ts';
import { excerpt, headings, indent, table } from './layout.ts';
import { branchAdvice, paintCheck, paintState } from './tasks.ts';

const MAX_NOTE_LENGTH = 300;

function adviceFor(task: ListedTask, step: NextStep, viewer: string): string | undefined {
  if ('branch' in step) return branchAdvice(task, step.branch, viewer);
  if ('url' in step) return step.type === 'viewPullRequest' ? step.url : `Create the pull request at ${step.url}`;
  // A delivery's explanation has its own fix.
  return step.type === 'inbox' ? 'Run `wilco inbox` to see what it waits for.' : undefined;
}

/** A cause can hold a forge's or a runtime's words, so each stays on one line, where it cannot pass for a row. */
function notesOn(task: ListedTask, viewer: string, clock: Clock): string[] {
  const step = nextStepOf(task, viewer);
  const advice = step && adviceFor(task, step, viewer);
  const remarks = [...(task.stuckOn ? [explainStuck(task.stuckOn, viewer, clock)] : []), ...branchRemarksOn(task)];
  return [
    ...remarks.flatMap(({ cause, fix }) => [
      excerpt(cause, MAX_NOTE_LENGTH),
      ...(fix ? [paint('dim', excerpt(fix, MAX_NOTE_LENGTH))] : []),
    ]),
    ...(advice ? [paint('dim', advice)] : []),
  ];
}

/** The heading, and each task's line. Columns that are empty for every task are left out. */
function tableOf(tasks: ListedTask[], viewer: string, { now }: Clock): string[] {
  const columns = Object.entries<(task: ListedTask) => string>({
    TASK: ({ id }) => shortId(id),
    STATE: ({ state }) => paintState(state),
    REQUEST: (task) => excerpt(currentTitleOf(task), 44) || '(no title)',
    BY: ({ by }) => (by === viewer ? '' : by),
    AGENTS: ({ agents }) => excerpt(agents.join(', '), 24),
    'WAITS FOR': ({ waitsFor }) => (waitsFor.every((it) => it === viewer) ? '' : waitsFor.join(', ')),
    AGE: ({ updatedAt }) => formatSpan(now - updatedAt),
    COST: formatTaskCost,
    CHANGES: (task) => (task.files > 0 ? formatStat(task) : ''),
    CHECK: ({ check }) => paintCheck(check),
    'PULL REQUEST': ({ pullRequest }) => (pullRequest ? formatPullRequest(pullRequest) : ''),
  }).filter(([, cell]) => tasks.some((task) => cell(task) !== ''));
  return table([
    headings(...columns.map(([heading]) => heading)),
    ...tasks.map((task) => columns.map(([, cell]) => cell(task))),
  ]);
}

const groupHeading = (group: TaskGroup, tasks: ListedTask[], hasMore: boolean): string =>
  `${paint('bold', GROUP_TITLES[group])} (${tasks.length}${hasMore ? '+' : ''}): ${formatTotalCost(tasks, hasMore)}`;

export function taskListLines({ tasks, truncated }: Output<'tasks.overview'>, viewer: string, clock: Clock): string[] {
  const [heading = '', ...lines] = tableOf(tasks, viewer, clock);
  return groupTasks(tasks, viewer).flatMap(([group, members], index) => [
    ...(index > 0 ? [''] : []),
    groupHeading(group, members, truncated.includes(group)),
    ...indent([
      ...(index === 0 ? [heading] : []),
      ...members.flatMap((task) => [lines[tasks.indexOf(task)] ?? '', ...indent(notesOn(task, viewer, clock))]),
    ]),
  ]);
}
