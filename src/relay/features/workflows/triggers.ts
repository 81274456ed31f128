// What sets a workflow off.
import type { Delivery } from '../../../ledger/delivery.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { toSeconds } from '../../../protocol/time.ts';
import { fires, nextTime } from '../../../protocol/workflow/definition.ts';
import type { Entry } from '../../../store/log-entry.ts';
import { type Run, watching } from '../../../store/workflow-records.ts';
import type { Desk } from '../../core/transaction.ts';
import { beginRun, dropWorkflow, partiesAtWork, personBehind, runId, valuesOf } from './runs.ts';

/** A run continues the chain of the event that set it off. `work` is what that event's author was working on. */
export function setOffBy(desk: Desk, { event }: Entry, work: Delivery | undefined): Pick<Run, 'cause' | 'chain'> {
  const origin = personBehind(desk, event.pubkey);
  const fresh = { origin, event: event.id, ...(origin !== event.pubkey && { budget: event.pubkey }) };
  // Only a message is stamped with its turn. Anything else may be from any of them.
  const parties = event.kind === Kind.message ? work?.chain.parties : partiesAtWork(desk, event.pubkey);
  return { cause: { event: event.id, author: event.pubkey }, chain: { ...(work?.chain ?? fresh), parties } };
}

/** For what members write. What the relay signs never comes here, so one workflow cannot set off another. */
export function noteEvent(
  desk: Desk,
  trigger: 'message_posted' | 'reaction_added',
  entry: Entry,
  work: () => Delivery | undefined,
): void {
  const { directory, facts } = desk;
  for (const workflow of facts.workflows.where('watches', watching(entry.channel ?? '', trigger))) {
    if (!mayReadChannel(directory, workflow.event.pubkey, workflow.channel)) continue;
    const values = { 'trigger.author': directory.nameOf(entry.event.pubkey) };
    if (fires(workflow.definition.trigger, valuesOf({ ...workflow, values }, entry)))
      beginRun(desk, workflow, runId(workflow, entry.event.id), { trigger, values, ...setOffBy(desk, entry, work()) });
  }
}

/** The next time is counted from now, so any number of missed ones make one run. */
export function noteTime(desk: Desk, id: string): void {
  const { facts, directory, now } = desk;
  const workflow = facts.workflows.get(id);
  if (!workflow || workflow.dueAt === null || workflow.dueAt > now) return;
  if (!directory.channel(workflow.channel) || !directory.member(workflow.event.pubkey)) {
    dropWorkflow(desk, id);
    return;
  }
  facts.workflows.put({ ...workflow, dueAt: nextTime(workflow.definition.trigger, now) });
  const values = { 'trigger.timestamp': String(toSeconds(workflow.dueAt)) };
  beginRun(desk, workflow, runId(workflow, String(workflow.dueAt)), { trigger: 'schedule', values });
}
