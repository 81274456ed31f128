// Executes the steps of runs. A step commits together with its run's progress, so it happens once, on any node.
import { messageOf, WilcoError } from '../../../protocol/errors.ts';
import { byteLength, tagValue } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { conditionIsMet } from '../../../protocol/workflow/condition.ts';
import { bytesForReading, charactersReadBy, EVENT_BYTES } from '../../../protocol/workflow/costs.ts';
import { filterOf, type Step, templateOf, triggerMatches } from '../../../protocol/workflow/definition.ts';
import { render } from '../../../protocol/workflow/values.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import { isActiveRun, type Run, triggerKey } from '../../../store/workflow-records.ts';
import type { Transaction } from '../../core/transaction.ts';
import { addReaction, type RunContext, sendMessage, setTopic } from './actions.ts';
import { removeRun } from './active-runs.ts';
import { charge, findOverdraft } from './allowance.ts';
import { workflowAuthor } from './author.ts';
import { endRun, failOverdrawnRun, removeWorkflow, saveRun, valuesOf } from './runs.ts';

function executeAction(context: RunContext, step: Step): Partial<Run> {
  const { tx, run, values } = context;
  const text = render(templateOf(step), values);
  charge(tx, workflowAuthor(tx, run), byteLength(text));
  switch (step.action) {
    case 'send_message': {
      const id = sendMessage(context, step, text);
      return { messages: [...run.messages, id], values: { ...run.values, [`steps.${step.id}.output.message_id`]: id } };
    }
    case 'add_reaction':
      addReaction(context, step);
      return {};
    case 'set_channel_topic':
      setTopic(context, text);
      return {};
    case 'delay':
      return { state: 'waiting', dueAt: tx.now + step.duration };
  }
}

/** The event that triggered a run, and what that event was about. Null if either has been deleted. */
function loadTrigger(
  { data: { events } }: Transaction,
  run: Run,
): Partial<Record<'cause' | 'target', LogEntry>> | null {
  if (!run.cause) return {};
  const cause = events.get(run.cause.event);
  const target = cause?.target ? events.get(cause.target) : cause;
  return cause && target && !cause.erased && !target.erased ? { cause, target } : null;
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
  // Only a reaction's run depends on a second event, so the other runs' events need not be loaded.
  const mayDepend = ({ cause, trigger }: Run): boolean => cause?.event === event.id || trigger === 'reaction_added';
  for (const run of watchers.flatMap(({ id }) => runs.where('under_way_in', id)))
    if (mayDepend(run) && !loadTrigger(tx, run)) endRun(tx, run, 'cancelled', TRIGGER_DELETED);
}

function executeStep(tx: Transaction, { awaitsFilter, ...run }: Run, step: Step): void {
  const trigger = loadTrigger(tx, run);
  if (!trigger) {
    endRun(tx, run, 'cancelled', TRIGGER_DELETED);
    return;
  }
  const { cause, target } = trigger;
  const [author, values] = [workflowAuthor(tx, run), valuesOf(run, cause)];
  const filter = awaitsFilter && filterOf(run.definition.trigger);
  // A manual run's body is parsed again at each step.
  const bodyLength = run.trigger === 'manual' ? (cause?.event.content.length ?? 0) : 0;
  charge(
    tx,
    author,
    bytesForReading(bodyLength + charactersReadBy(filter, values) + charactersReadBy(step.if, values)),
  );
  if (awaitsFilter && !triggerMatches(run.definition.trigger, values)) {
    removeRun(tx, run);
    return;
  }
  // Checked even if the step posts elsewhere, as an author who has lost this channel cannot delete the workflow.
  tx.authorize(author, { type: 'post', channel: run.channel });
  const subject = target?.event.kind === Kind.message ? target : undefined;
  const changes = conditionIsMet(step.if, values) ? executeAction({ tx, run, subject, values }, step) : {};
  // The run keeps its `dueAt`, and so its place in the queue.
  const next: Run = { ...run, state: 'pending', step: run.step + 1, ...changes };
  if (next.step < run.definition.steps.length) saveRun(tx, next);
  else endRun(tx, next, 'done');
}

/** Takes a due run's next step, or deletes a run that is past its retention. */
export function advanceRun(tx: Transaction, id: string): void {
  const run = tx.data.runs.get(id);
  if (!run || run.dueAt > tx.now) return;
  const step = run.definition.steps[run.step];
  if (!step || !isActiveRun(run)) {
    removeRun(tx, run);
    return;
  }
  const author = workflowAuthor(tx, run);
  const overdraft = findOverdraft(tx, author);
  if (overdraft) {
    failOverdrawnRun(tx, run, overdraft);
    return;
  }
  const { head } = tx.data;
  try {
    // An action is refused before it reaches the ledger, so only the changes to `data` need undoing.
    tx.data.attempt(() => executeStep(tx, run, step));
  } catch (error) {
    if (!(error instanceof WilcoError)) throw error;
    endRun(tx, run, 'failed', `step ${step.id}: ${messageOf(error)}`);
  }
  // This adds the receipts and notices that the step causes, which count too.
  tx.flushLedger();
  charge(tx, author, EVENT_BYTES * (tx.data.head - head));
}
