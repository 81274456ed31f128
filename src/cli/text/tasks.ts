// Tasks as lines for a terminal.

import { shortCommit } from '../../protocol/commits.ts';
import { escapeControlCharacters } from '../../protocol/control.ts';
import type { DiffStat } from '../../protocol/diffs.ts';
import { type Clock, shortId } from '../../protocol/explain.ts';
import type { Output } from '../../protocol/operations/index.ts';
import type { DecisionView } from '../../protocol/operations/task-history.ts';
import { describePullRequestWait, takesPushes, waitingBranchesOf } from '../../protocol/pull-request-lines.ts';
import {
  formatBranch,
  formatRevision,
  formatStat,
  formatTaskState,
  openBranchesOf,
  resolveCommand,
  type TaskWithRevisions,
} from '../../protocol/task-lines.ts';
import { formatTaskCost } from '../../protocol/task-status.ts';
import type { Check, TaskBranchView, TaskState, TaskView } from '../../protocol/tasks.ts';
import { paint, type Style } from '../output.ts';
import { excerpt, indent, pluralize, table } from './layout.ts';
import { pullRequestAdvice, pullRequestLines, pullRequestRows } from './pull-requests.ts';

export type TaskHistory = TaskWithRevisions & Output<'tasks.decisions'>;

const MAX_CHECK_LINES = 20;

const styles: Record<TaskState | Check['status'], Style> = {
  working: 'cyan',
  running: 'cyan',
  blocked: 'yellow',
  review: 'yellow',
  done: 'dim',
  discarded: 'dim',
  landed: 'green',
  passed: 'green',
  failed: 'red',
};

export const paintState = (state: TaskState): string => paint(styles[state], state);
export const paintCheck = (check: Check | null): string => (check ? paint(styles[check.status], check.status) : '');
const titleOf = ({ title }: TaskView, length: number): string => excerpt(title, length) || '(no title)';

export const formatChanges = (task: DiffStat & Pick<TaskView, 'check'>): string =>
  formatStat(task) + (task.check ? `; check ${paintCheck(task.check)}` : '');

export function branchAdvice(task: TaskView, branch: TaskBranchView, viewer: string): string {
  const { revision, conflict, owner, repository, pullRequest } = branch;
  const hasSeveral = openBranchesOf(task).length > 1;
  const pinned = `${shortId(task.id)} --revision ${shortCommit(revision.commit)}`;
  const target = hasSeveral ? pinned : shortId(task.id);
  const review = `Review ${hasSeveral ? repository : 'it'} with \`wilco diff ${target}${revision.mayReadPatch ? '' : ' --stat'}\`.`;
  if (task.state === 'working') return review;
  if (conflict) return `${review} To have the conflict resolved, run: ${resolveCommand(task, conflict.agent)}`;
  if (owner !== viewer) return takesPushes(pullRequest) ? review : `${review} ${owner} can land it.`;
  const advice = pullRequestAdvice(branch, target, pinned);
  if (advice) return advice;
  const land = `wilco land ${target}${pullRequest ? ' --pr' : ''}`;
  if (revision.check?.status === 'failed')
    return `${review} Ask for a fix, run \`wilco check ${target}\` to check again, or \`${land} --force\`.`;
  if (pullRequest) return `${review} Push it with \`${land}\`.`;
  return `${review} Land it with \`${land}\`. For a pull request, add --pr.`;
}

/** What the viewer can do next with a task's changes. */
export function adviceLines(task: TaskView, viewer: string): string[] {
  if (task.branches.length === 0 && task.files > 0) return [`See the changes with \`wilco diff ${shortId(task.id)}\`.`];
  return waitingBranchesOf(task).map((branch) => branchAdvice(task, branch, viewer));
}

/** The end of the output. Each line is marked, so that none can pass for a line of Wilco's. */
export function checkOutputLines(check: Check | null, limit = MAX_CHECK_LINES): string[] {
  if (!check?.output) return [];
  const lines = check.output.split('\n');
  const earlier = lines.length - limit;
  return [
    ...(earlier > 0
      ? [paint('dim', `(${pluralize(earlier, 'earlier line')}, which \`wilco tasks ID --json\` has)`)]
      : []),
    ...lines.slice(-limit).map((line) => `${paint('dim', '|')} ${line}`),
  ];
}

function formatDecision({ by, verdict, always, agent, kind, command }: DecisionView): string {
  const what = { command: 'command', network: 'connection', tool: 'tool call' }[kind];
  const shown = command === null ? '' : `: ${escapeControlCharacters(command).replaceAll('\n', '\\n')}`;
  return `${by} ${verdict} ${agent}'s ${what}${always ? ', from then on' : ''}${shown}`;
}

/** `original` has its control codes, so that each command is shown exactly. */
function historyRows(task: TaskHistory, original: TaskHistory, clock: Clock): string[][] {
  const events = [
    { at: task.createdAt, text: `${task.by} asked` },
    ...original.decisions.map((it) => ({ at: it.at, text: formatDecision(it) })),
    ...task.revisions.map((it) => ({ at: it.at, text: formatRevision(it) })),
    ...task.branches.flatMap((it) => (it.outcome ? { at: it.outcome.at, text: formatBranch(it) } : [])),
  ];
  return events.sort((a, b) => a.at - b.at).map(({ at, text }) => [paint('dim', clock.format(at)), text]);
}

function countDecisions({ decisions, earlierDecisions }: TaskHistory): string {
  const counts = ['approved', 'denied'].flatMap((verdict) => {
    const { length } = decisions.filter((it) => it.verdict === verdict);
    return length > 0 ? `${length} ${verdict}` : [];
  });
  return (
    [...counts, ...(earlierDecisions > 0 ? [`and ${earlierDecisions} earlier, not kept`] : [])].join(', ') || 'none'
  );
}

export function taskCard(task: TaskHistory, original: TaskHistory, viewer: string, clock: Clock): string[] {
  const { id, state, by, agents, check } = task;
  const rows = [
    ['state', paint(styles[state], formatTaskState(task))],
    ['asked by', by],
    ['agents', agents.join(', ')],
    ['changes', formatStat(task)],
    ...task.branches.flatMap((it) => [...(it.outcome ? [] : [['branch', formatBranch(it)]]), ...pullRequestRows(it)]),
    ['approvals', countDecisions(task)],
    ['cost', formatTaskCost(task)],
    ...(task.files > 0 ? [['check', paintCheck(check) || 'none']] : []),
  ];
  const showsCause = openBranchesOf(task).some(({ pullRequest }) => pullRequest?.problem);
  const stuck =
    (state === 'blocked' && !showsCause) || state === 'failed'
      ? [`Run \`wilco why ${shortId(id)}\` for the cause.`]
      : [];
  const advice = [...stuck, ...adviceLines(task, viewer)];
  return [
    `${paint('bold', `Task ${shortId(id)}`)}  ${titleOf(task, 120)}`,
    ...indent([
      ...table(rows),
      ...indent(checkOutputLines(check, check?.status === 'passed' ? 3 : MAX_CHECK_LINES)),
      '',
      ...table(historyRows(task, original, clock)),
      ...(advice.length > 0 ? ['', ...advice] : []),
    ]),
  ];
}

const describeWait = (task: TaskView): string =>
  describePullRequestWait(task) ??
  (waitingBranchesOf(task).some(({ conflict }) => !conflict) ? 'your review' : 'a conflict to be resolved');

export const waitingTaskLines = (tasks: TaskView[], viewer: string): string[] =>
  tasks.flatMap((task) => [
    `${paint('dim', shortId(task.id))}  ${paint('bold', titleOf(task, 80))} waits for ${describeWait(task)}`,
    ...indent([
      `By ${task.agents.join(' and ')}: ${formatChanges(task)}.`,
      ...pullRequestLines(task),
      ...adviceLines(task, viewer),
    ]),
  ]);
