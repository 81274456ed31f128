// Starts the runs that messages, reactions and schedules trigger.

import type { Delivery } from '../../../ledger/delivery.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { withResetKeyOf } from '../../../policy/reset-keys.ts';
import { personBehind } from '../../../policy/workflows.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { toSeconds } from '../../../protocol/time.ts';
import { nextScheduledTime, triggerMatches } from '../../../protocol/workflow/definition.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import { type Run, triggerKey } from '../../../store/workflow-records.ts';
import type { Transaction } from '../../core/transaction.ts';
import { workflowAuthor } from './author.ts';
import { partiesServedBy, removeWorkflow, runId, startRun, valuesOf } from './runs.ts';

/** A run continues the chain of the event that triggered it. `work` is what that event's author was working on. */
export function triggeredBy(
  tx: Transaction,
  { event }: LogEntry,
  work: Delivery | undefined,
): Pick<Run, 'cause' | 'chain'> {
  const author = tx.directory.accountOf(event.pubkey);
  const origin = personBehind(tx.directory, author);
  const resetKeys = withResetKeyOf(tx.directory, event.pubkey);
  const newChain = { origin, event: event.id, resetKeys, ...(origin !== author && { budget: author }) };
  // Only a message is tagged with its turn. Any other event may come from any of its author's turns.
  const parties = event.kind === Kind.message ? work?.chain.parties : partiesServedBy(tx, author);
  return { cause: { event: event.id, author }, chain: { ...(work?.chain ?? newChain), parties } };
}

/** Called only for members' events, never for those that the relay signs, so one workflow cannot trigger another. */
export function triggerWorkflows(
  tx: Transaction,
  trigger: 'message_posted' | 'reaction_added',
  entry: LogEntry,
  work: () => Delivery | undefined,
): void {
  const { directory, data } = tx;
  if (entry.channel === null) return;
  for (const workflow of data.workflows.where('watches', triggerKey(entry.channel, trigger))) {
    if (!mayReadChannel(directory, workflowAuthor(tx, workflow), workflow.channel)) continue;
    const values = { 'trigger.author': directory.nameOf(entry.event.pubkey) };
    if (triggerMatches(workflow.definition.trigger, valuesOf({ ...workflow, values }, entry)))
      startRun(tx, workflow, runId(workflow, entry.event.id), { trigger, values, ...triggeredBy(tx, entry, work()) });
  }
}

/** The next time is counted from now, so any number of missed times cause only one run. */
export function triggerSchedule(tx: Transaction, id: string): void {
  const { data, directory, now } = tx;
  const workflow = data.workflows.get(id);
  if (!workflow || workflow.dueAt === null || workflow.dueAt > now) return;
  if (!directory.channel(workflow.channel) || !directory.member(workflowAuthor(tx, workflow))) {
    removeWorkflow(tx, id);
    return;
  }
  data.workflows.put({ ...workflow, dueAt: nextScheduledTime(workflow.definition.trigger, now) });
  const values = { 'trigger.timestamp': String(toSeconds(workflow.dueAt)) };
  startRun(tx, workflow, runId(workflow, String(workflow.dueAt)), { trigger: 'schedule', values });
}
