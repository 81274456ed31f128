// The list that `wilco tasks` prints.
import { shortCommit } from '../../protocol/commits.ts';
import { type Clock, explain, shortId } from '../../protocol/explain.ts';
import type { Output } from '../../protocol/operations/index.ts';
import type { ListedTask } from '../../protocol/operations/task-lists.ts';
import { formatPullRequest } from '../../protocol/pull-request-lines.ts';
import { GROUP_TITLES, groupTasks } from '../../protocol/task-groups.ts';
import { formatStat, openBranchesOf, resolveCommand } from '../../protocol/task-lines.ts';
import {
  branchRemarksOn,
  currentTitleOf,
  formatTaskCost,
  formatTotalCost,
  type NextStep,
  nextStepOf,
} from '../../protocol/task-status.ts';
import { formatSpan } from '../../protocol/time.ts';
import { paint } from '../output.ts';
import { excerpt, headings, indent, table } from './layout.ts';
import { paintCheck, paintState } from './tasks.ts';

const MAX_NOTE_LENGTH = 300;

function adviceFor(task: ListedTask, step: Exclude<NextStep, { delivery: unknown }>): string {
  const id = shortId(task.id);
  // A task with several branches to land needs the revision too.
  const target =
    'branch' in step && openBranchesOf(task).length > 1
      ? `${id} --revision ${shortCommit(step.branch.revision.commit)}`
      : id;
  switch (step.type) {
    case 'land':
    case 'push':
      return `Review it with \`wilco diff ${target}\`, and ${step.type} it with \`wilco land ${target}\`.`;
    case 'pushAgain':
      return `To try again, run \`wilco land ${target} --pr\`.`;
    case 'resolve':
      return `Run: ${resolveCommand(task, step.branch.conflict?.agent ?? step.branch.revision.agent)}`;
    case 'review':
      return `Run \`wilco tasks ${id}\` for the details.`;
    case 'inbox':
      return 'Run `wilco inbox` to see what it waits for.';
    case 'viewPullRequest':
      return step.url;
    case 'createPullRequest':
      return `Create the pull request at ${step.url}`;
  }
}

/** A cause can hold a forge's or a runtime's words, so each stays on one line, where it cannot pass for a row. */
function notesOn(task: ListedTask, viewer: string, clock: Clock): string[] {
  const step = nextStepOf(task, viewer);
  const remarks = [...(task.stuckOn ? [explain(task.stuckOn, clock)] : []), ...branchRemarksOn(task)];
  return [
    ...remarks.flatMap(({ cause, fix }) => [
      excerpt(cause, MAX_NOTE_LENGTH),
      ...(fix ? [paint('dim', excerpt(fix, MAX_NOTE_LENGTH))] : []),
    ]),
    // A delivery's explanation has its own fix.
    ...(step && !('delivery' in step) ? [paint('dim', adviceFor(task, step))] : []),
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
    COST: ({ costUsd }) => formatTaskCost(costUsd),
    CHANGES: (task) => (task.files > 0 ? formatStat(task) : ''),
    CHECK: ({ check }) => paintCheck(check),
    'PULL REQUEST': ({ pullRequest }) => (pullRequest ? formatPullRequest(pullRequest) : ''),
  }).filter(([, cell]) => tasks.some((task) => cell(task) !== ''));
  return table([
    headings(...columns.map(([heading]) => heading)),
    ...tasks.map((task) => columns.map(([, cell]) => cell(task))),
  ]);
}

export function taskListLines({ tasks, truncated }: Output<'tasks.overview'>, viewer: string, clock: Clock): string[] {
  const [heading = '', ...lines] = tableOf(tasks, viewer, clock);
  return groupTasks(tasks, viewer).flatMap(([group, members], index) => [
    ...(index > 0 ? [''] : []),
    `${paint('bold', GROUP_TITLES[group])} (${members.length}${truncated.includes(group) ? '+' : ''}): ${formatTotalCost(members)}`,
    ...indent([
      ...(index === 0 ? [heading] : []),
      ...members.flatMap((task) => [lines[tasks.indexOf(task)] ?? '', ...indent(notesOn(task, viewer, clock))]),
    ]),
  ]);
}
