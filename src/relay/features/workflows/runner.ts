// Executes the steps of runs. A step commits together with its run's progress, so it happens once, on any node.
import { messageOf, WilcoError } from '../../../protocol/errors.ts';
import { tagValue } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { conditionIsMet } from '../../../protocol/workflow/condition.ts';
import type { Step } from '../../../protocol/workflow/definition.ts';
import type { DueWork } from '../../../store/due-queries.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import { isActiveRun, type Run, triggerKey } from '../../../store/workflow-records.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { addReaction, type RunContext, sendMessage, setTopic } from './actions.ts';
import { workflowAuthor } from './author.ts';
import { endRun, removeWorkflow, valuesOf } from './runs.ts';
import { triggerSchedule } from './triggers.ts';

function executeAction(context: RunContext, step: Step): Partial<Run> {
  const { tx, run } = context;
  switch (step.action) {
    case 'send_message': {
      const id = sendMessage(context, step);
      return { messages: [...run.messages, id], values: { ...run.values, [`steps.${step.id}.output.message_id`]: id } };
    }
    case 'add_reaction':
      addReaction(context, step);
      return {};
    case 'set_channel_topic':
      setTopic(context, step);
      return {};
    case 'delay':
      return { state: 'waiting', dueAt: tx.now + step.duration };
  }
}

/** Returns null if the event that triggered the run has been deleted. */
function loadRunContext(tx: Transaction, run: Run): RunContext | null {
  const { events } = tx.data;
  const cause = run.cause ? events.get(run.cause.event) : undefined;
  const target = cause?.target ? events.get(cause.target) : cause;
  if (run.cause && (!cause || !target || cause.erased || target.erased)) return null;
  const subject = target?.event.kind === Kind.message ? target : undefined;
  return { tx, run, subject, values: valuesOf(run, cause) };
}

const TRIGGER_DELETED = 'the event that triggered it was deleted';

/** Removes the workflow that a deleted event defined, or cancels the runs that the event triggered. */
export function updateWorkflowsOnDeletion(tx: Transaction, { event, channel }: LogEntry): void {
  const { workflows, runs } = tx.data;
  const workflowId = event.kind === Kind.workflow ? tagValue(event, 'd') : undefined;
  if (workflowId !== undefined) removeWorkflow(tx, workflowId);
  if (channel === null) return;
  const watchers = (['message_posted', 'reaction_added'] as const).flatMap((on) =>
    workflows.where('watches', triggerKey(channel, on)),
  );
  for (const run of watchers.flatMap(({ id }) => runs.where('under_way_in', id)))
    if (!loadRunContext(tx, run)) endRun(tx, run, 'cancelled', TRIGGER_DELETED);
}

function executeStep(tx: Transaction, run: Run, step: Step): void {
  const context = loadRunContext(tx, run);
  if (!context) {
    endRun(tx, run, 'cancelled', TRIGGER_DELETED);
    return;
  }
  // Checked even if the step posts elsewhere, as an author who has lost this channel cannot delete the workflow.
  tx.authorize(workflowAuthor(tx, run), { type: 'post', channel: run.channel });
  const changes = conditionIsMet(step.if, context.values) ? executeAction(context, step) : {};
  // The run keeps its `dueAt`, and so its place in the queue.
  const next: Run = { ...run, state: 'pending', step: run.step + 1, ...changes };
  if (next.step < run.definition.steps.length) tx.data.runs.put(next);
  else endRun(tx, next, 'done');
}

function advanceRun(tx: Transaction, id: string): void {
  const run = tx.data.runs.get(id);
  if (!run || run.dueAt > tx.now) return;
  const step = run.definition.steps[run.step];
  if (!step || !isActiveRun(run)) {
    tx.data.runs.remove(id);
    return;
  }
  try {
    // An action is refused before it reaches the ledger, so only the changes to `data` need undoing.
    tx.data.attempt(() => executeStep(tx, run, step));
  } catch (error) {
    if (!(error instanceof WilcoError)) throw error;
    endRun(tx, run, 'failed', `step ${step.id}: ${messageOf(error)}`);
  }
}

/**
 * Starts the scheduled runs that are due, and takes one step of each due run. Each is a separate write, so that one
 * cannot harm another, but they commit in one batch.
 */
export async function runDueWorkflows(node: RelayNode, { schedules, runs }: DueWork): Promise<void> {
  await Promise.all([
    ...schedules.map((id) => node.store.writeAsRelay((tx) => triggerSchedule(tx, id))),
    ...runs.map((id) => node.store.writeAsRelay((tx) => advanceRun(tx, id))),
  ]);
}
