// Follows a task's check, and tells on standard error what the task has changed.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Wilco } from '../client/wilco.ts';
import type { DeliveryView } from '../protocol/delivery.ts';
import { shortId } from '../protocol/explain.ts';
import { openBranchesOf, type TaskWithRevisions, unlandedBranchesOf } from '../protocol/task-lines.ts';
import type { Check, TaskView } from '../protocol/tasks.ts';
import { SECOND } from '../protocol/time.ts';
import { EXIT_BAD_OUTCOME, EXIT_STILL_OPEN } from './failure.ts';
import { isJson, note, showProgress } from './output.ts';
import { keepTrying } from './retry.ts';
import { ignoreNotFound, type Session } from './session.ts';
import { handleOf } from './task-lookup.ts';
import { indent } from './text/layout.ts';
import { adviceLines, checkOutputLines, formatChanges } from './text/tasks.ts';

const hasCheck = (task: TaskView, status: Check['status']): boolean =>
  openBranchesOf(task).some(({ revision }) => revision.check?.status === status);

/** A failed check is not final while an agent is at work, because it goes back for a fix. */
const isChecking = (task: TaskView): boolean =>
  hasCheck(task, 'running') || (hasCheck(task, 'failed') && task.state === 'working');

function describeChecking(task: TaskView): string {
  if (task.state === 'blocked')
    return `The check has not finished, and the task waits for ${task.waitsFor.join(' and ')}. Run \`wilco inbox\`.`;
  return hasCheck(task, 'running') ? 'The check is running…' : 'The check failed, and an agent is working on the task…';
}

/** Returns the task once its checks have a result, or `signal` aborts. */
export async function waitForCheck(wilco: Wilco, id: string, signal: AbortSignal): Promise<TaskWithRevisions> {
  let said = '';
  for (let pause = 50; ; pause = Math.min(2 * pause, SECOND)) {
    const task = await keepTrying(() => wilco.call('tasks.get', { id }), signal);
    if (!isChecking(task) || signal.aborted) return task;
    const progress = describeChecking(task);
    if (progress !== said && !isJson()) note(progress);
    said = progress;
    await sleep(pause);
  }
}

export function exitCodeOfCheck(task: TaskView): number | undefined {
  if (isChecking(task)) return EXIT_STILL_OPEN;
  return hasCheck(task, 'failed') ? EXIT_BAD_OUTCOME : undefined;
}

/** A line for each repository that has changes to land, with the output of a check that failed there. */
function summaryLines(task: TaskView): string[] {
  const branches = unlandedBranchesOf(task);
  const parts =
    branches.length > 1
      ? branches.map((it) => ({ ...it.revision, where: ` in ${it.repository}` }))
      : [{ ...task, where: '' }];
  return parts.flatMap((part) => [
    `Task ${shortId(task.id)}${part.where}: ${formatChanges(part)}.`,
    ...indent(part.check?.status === 'failed' ? checkOutputLines(part.check) : []),
  ]);
}

export const changeLines = (task: TaskView, viewer: string): string[] => [
  ...summaryLines(task),
  ...adviceLines(task, viewer),
];

/**
 * For `ask` and `wait`, once they have printed the answers. A person at a terminal stays for the check, but a script
 * gets control back at once unless it sets `check`. Only then does the check decide the exit code.
 */
export async function reportChanges(
  { wilco, host }: Session,
  [ask]: DeliveryView[],
  { signal, check = false }: { signal: AbortSignal; check?: boolean },
): Promise<void> {
  if (!ask || (isJson() && !check)) return;
  let task = await wilco.call('tasks.get', { id: ask.task }).catch(ignoreNotFound);
  if (!task || !(check || task.revisions.some(({ at }) => at >= ask.createdAt))) return;
  const isWatched = !host && process.stderr.isTTY && process.stdout.isTTY && task.state === 'working';
  if (isWatched && isChecking(task)) note('Ctrl-C stops the waiting, and not the check.');
  if (check || isWatched) task = await waitForCheck(wilco, task.id, signal);
  if (check) process.exitCode ??= exitCodeOfCheck(task);
  if (isJson()) return;
  const viewer = await handleOf(wilco);
  showProgress(task, (safe) => changeLines(safe, viewer));
  if (isChecking(task) && !host) note(`Run \`wilco wait ${shortId(ask.message)} --check\` to wait for the check.`);
}
