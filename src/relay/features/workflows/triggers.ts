// Starts the runs that messages, reactions and schedules trigger.

import type { Delivery } from '../../../ledger/delivery.ts';
import { workUnderWay } from '../../../ledger/external.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { withResetKeyOf } from '../../../policy/reset-keys.ts';
import { personBehind } from '../../../policy/workflows.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { readReply } from '../../../protocol/message-tags.ts';
import { toSeconds } from '../../../protocol/time.ts';
import { bytesForReading, charactersReadBy, FREE_CHARACTERS } from '../../../protocol/workflow/costs.ts';
import { filterOf, nextScheduledTime, triggerMatches } from '../../../protocol/workflow/definition.ts';
import { valuesInEvent } from '../../../protocol/workflow/values.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import { type Run, triggerKey } from '../../../store/workflow-records.ts';
import type { Transaction } from '../../core/transaction.ts';
import { recentWorkflowsOf, workflowsBehindLateEvent, workflowsOf } from '../deliveries/ancestry.ts';
import { charge, findOverdraft } from './allowance.ts';
import { workflowAuthor } from './author.ts';
import { partiesServedBy, removeWorkflow, runId, startRun } from './runs.ts';

/** What the author of an event was working on. */
export interface TriggerWork {
  cause: Delivery | undefined;
  /** The asks that a message answers. */
  answers?: Delivery[];
  /** The thread of a message, or of the message that a reaction is on. */
  thread?: string;
}

/** A person's event is their own decision, so only an agent's follows from a workflow. */
function workflowsBehind(tx: Transaction, author: string, { event, target }: LogEntry, work: TriggerWork): string[] {
  if (!tx.ledger.store.isAgent(author)) return [];
  const { cause, answers = [], thread } = work;
  const isMessage = event.kind === Kind.message;
  if (cause && (isMessage || cause.session.thread === thread)) return workflowsOf([cause, ...answers]);
  const respondsTo = isMessage ? readReply(event)?.parent : (target ?? undefined);
  const earlier =
    thread === undefined ? recentWorkflowsOf(tx, author) : workflowsBehindLateEvent(tx, author, thread, respondsTo);
  return [...new Set([...earlier, ...workflowsOf([cause, ...workUnderWay(tx.ledger.store, author)])])];
}

/** A run continues the chain of the event that triggered it. */
export function triggeredBy(tx: Transaction, entry: LogEntry, work: TriggerWork): Pick<Run, 'cause' | 'chain'> {
  const { event } = entry;
  const author = tx.directory.accountOf(event.pubkey);
  const origin = personBehind(tx.directory, author);
  const resetKeys = withResetKeyOf(tx.directory, event.pubkey);
  const newChain = { origin, event: event.id, resetKeys, ...(origin !== author && { budget: author }) };
  // Only a message is tagged with its turn. Any other event may come from any of its author's turns.
  const parties = event.kind === Kind.message ? work.cause?.chain.parties : partiesServedBy(tx, author);
  const workflows = workflowsBehind(tx, author, entry, work);
  return { cause: { event: event.id, author }, chain: { ...(work.cause?.chain ?? newChain), parties, workflows } };
}

/**
 * Called only for members' events, never for those that the relay signs, so one workflow cannot trigger another. The
 * event waits for this, so each person's filters may read only so much. The others are left to their runs.
 */
export function triggerWorkflows(
  tx: Transaction,
  trigger: 'message_posted' | 'reaction_added',
  entry: LogEntry,
  findWork: () => TriggerWork,
): void {
  const { directory, data } = tx;
  const { channel, event } = entry;
  const watchers = channel === null ? [] : data.workflows.where('watches', triggerKey(channel, trigger));
  if (channel === null || watchers.length === 0) return;
  const start = {
    trigger,
    values: { 'trigger.author': directory.nameOf(event.pubkey) },
    ...triggeredBy(tx, entry, findWork()),
  };
  const values = { 'trigger.channel_id': channel, ...start.values, ...valuesInEvent(event, () => []) };
  const readByPerson = new Map<string, number>();

  for (const workflow of watchers) {
    const author = workflowAuthor(tx, workflow);
    if (start.chain.workflows?.includes(workflow.id) || !mayReadChannel(directory, author, channel)) continue;
    const person = personBehind(directory, author);
    const before = readByPerson.get(person) ?? 0;
    const after = before + charactersReadBy(filterOf(workflow.definition.trigger), values);
    const isFiltered =
      after === before || after < FREE_CHARACTERS || (after <= limits.filterCharacters && !findOverdraft(tx, author));
    if (isFiltered) {
      readByPerson.set(person, after);
      charge(tx, author, bytesForReading(after) - bytesForReading(before));
      if (!triggerMatches(workflow.definition.trigger, values)) continue;
    }
    startRun(tx, workflow, runId(workflow, event.id), { ...start, ...(!isFiltered && { awaitsFilter: true }) });
  }
}

/**
 * The next time is counted from now, so any number of missed times cause only one run. A schedule whose author has used
 * up their allowance waits for it.
 */
export function triggerSchedule(tx: Transaction, id: string): void {
  const { data, directory, now } = tx;
  const workflow = data.workflows.get(id);
  if (!workflow || workflow.dueAt === null || workflow.dueAt > now) return;
  const author = workflowAuthor(tx, workflow);
  if (!directory.channel(workflow.channel) || !directory.member(author)) {
    removeWorkflow(tx, id);
    return;
  }
  const dueAt = findOverdraft(tx, author)?.renewsAt ?? nextScheduledTime(workflow.definition.trigger, now);
  const rescheduled = { ...workflow, dueAt };
  data.workflows.put(rescheduled);
  const values = { 'trigger.timestamp': String(toSeconds(workflow.dueAt)) };
  const run = runId(workflow, String(workflow.dueAt));
  // A clock that is set back comes to the same time twice.
  if (!data.runs.get(run)) startRun(tx, rescheduled, run, { trigger: 'schedule', values });
}
