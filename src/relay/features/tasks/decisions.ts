// Keeps with each task what was approved and denied in it. A request itself ends with its attempt.
import type { Approval, Delivery } from '../../../ledger/delivery.ts';
import type { TaskDecision } from '../../../ledger/tasks.ts';
import { gate } from '../../../policy/gate.ts';
import { maySeeSteps, stepAccessOf } from '../../../policy/steps.ts';
import type { Directory } from '../../../protocol/directory.ts';
import { namesOf } from '../../../protocol/display-names.ts';
import type { DecisionView } from '../../../protocol/operations/task-history.ts';
import type { Transaction } from '../../core/transaction.ts';

const MAX_DECISIONS = 100;
const MAX_COMMAND_LENGTH = 300;

const shorten = (command: string): string =>
  command.length > MAX_COMMAND_LENGTH
    ? `${command.slice(0, MAX_COMMAND_LENGTH).replace(/[\ud800-\udbff]$/, '')}…`
    : command;

export function saveDecision(
  { data, now }: Transaction,
  { task: taskId, to: agent, channel, chain }: Delivery,
  { id: request, command, details }: Approval,
  choice: Pick<TaskDecision, 'by' | 'verdict' | 'always'>,
): void {
  const task = data.tasks.get(taskId);
  if (!task) return;
  const asked = { request, agent, channel, origin: chain.origin, kind: details?.kind ?? 'command' };
  const all = [...(task.decisions ?? []), { ...asked, ...choice, command: shorten(command), at: now }];
  const decisions = all.slice(-MAX_DECISIONS);
  data.tasks.put({
    ...task,
    decisions,
    earlierDecisions: (task.earlierDecisions ?? 0) + all.length - decisions.length,
  });
}

/** For a decision that the host refused, so that it had no effect. */
export function forgetDecision({ data }: Transaction, delivery: Delivery, request: string): void {
  const task = data.tasks.get(delivery.task);
  const isRefused = (it: TaskDecision): boolean => it.agent === delivery.to && it.request === request;
  if (task?.decisions?.some(isRefused))
    data.tasks.put({ ...task, decisions: task.decisions.filter((it) => !isRefused(it)) });
}

/** A command is for the person who decided on it, and for those who may see it among the turn's steps. */
export function decisionView(directory: Directory, viewer: string, decision: TaskDecision): DecisionView {
  const { agent, by, verdict, always, kind, command, at, channel, origin } = decision;
  const couldPost = gate(directory, agent, { type: 'post', channel }) === null;
  const maySee = viewer === by || maySeeSteps(stepAccessOf(directory, viewer, { agent, channel, origin, couldPost }));
  return { ...namesOf(directory, { agent, by }), verdict, always, kind, command: maySee ? command : null, at };
}
