// Follows a task's check, and tells on standard error what the task has changed.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Wilco } from '../client/wilco.ts';
import { type DeliveryView, isOpen } from '../protocol/delivery.ts';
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
import { pullRequestLines } from './text/pull-requests.ts';
import { adviceLines, checkOutputLines, formatChanges } from './text/tasks.ts';

const hasCheck = (task: TaskView, status: Check['status']): boolean =>
  openBranchesOf(task).some(({ revision }) => revision.check?.status === status);

interface CheckProgress {
  task: TaskWithRevisions;
  /** Whether the check's result may still change. */
  isPending: boolean;
}

/** No result is final while an agent is at work: a failure goes back for a fix, and any turn can make a new revision. */
export async function loadCheckProgress(wilco: Wilco, id: string): Promise<CheckProgress> {
  const task = await wilco.call('tasks.get', { id });
  return { task, isPending: hasCheck(task, 'running') || task.state === 'working' };
}

/** An agent's own turn keeps its task working, so it waits only for the checks and fixes that follow its ask. */
async function loadCheckProgressOfAsk(wilco: Wilco, ask: DeliveryView): Promise<CheckProgress> {
  const { deliveries } = await wilco.call('deliveries', { id: ask.message });
  const task = await wilco.call('tasks.get', { id: ask.task });
  const isFixing = deliveries.some(({ automatic, state }) => automatic && isOpen(state));
  return { task, isPending: hasCheck(task, 'running') || isFixing };
}

const isChecking = ({ task, isPending }: CheckProgress): boolean =>
  isPending && (hasCheck(task, 'running') || hasCheck(task, 'failed'));

function describeChecking(task: TaskView): string {
  if (task.state === 'blocked')
    return `The check has not finished, and the task waits for ${task.waitsFor.join(' and ')}. Run \`wilco inbox\`.`;
  if (hasCheck(task, 'running')) return 'The check is running…';
  return `${hasCheck(task, 'failed') ? 'The check failed, and an' : 'An'} agent is working on the task…`;
}

/** Returns once the task's checks have a final result, or `signal` aborts. */
export async function waitForCheck(load: () => Promise<CheckProgress>, signal: AbortSignal): Promise<CheckProgress> {
  let said = '';
  for (let pause = 50; ; pause = Math.min(2 * pause, SECOND)) {
    const progress = await keepTrying(load, signal);
    if (!progress.isPending || signal.aborted) return progress;
    const text = describeChecking(progress.task);
    if (text !== said && !isJson()) note(text);
    said = text;
    await sleep(pause);
  }
}

export function exitCodeOfCheck({ task, isPending }: CheckProgress): number | undefined {
  if (isPending) return EXIT_STILL_OPEN;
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
  ...pullRequestLines(task),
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
  const load = (): Promise<CheckProgress> =>
    host ? loadCheckProgressOfAsk(wilco, ask) : loadCheckProgress(wilco, ask.task);
  let progress = await load().catch(ignoreNotFound);
  if (!progress || !(check || progress.task.revisions.some(({ at }) => at >= ask.createdAt))) return;
  const isAtTerminal = !host && process.stderr.isTTY && process.stdout.isTTY;
  const isWatched = isAtTerminal && progress.task.state === 'working' && isChecking(progress);
  if (isWatched) note('Ctrl-C stops the waiting, and not the check.');
  if (check || isWatched) progress = await waitForCheck(load, signal);
  if (check) process.exitCode ??= exitCodeOfCheck(progress);
  if (isJson()) return;
  const viewer = await handleOf(wilco);
  showProgress(progress.task, (safe) => changeLines(safe, viewer));
  if (isChecking(progress) && !host) note(`Run \`wilco wait ${shortId(ask.message)} --check\` to wait for the check.`);
}
