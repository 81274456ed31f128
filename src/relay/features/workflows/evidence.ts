// A host does not trust the relay's signature on a workflow's message, so it gets the events behind that message.
import type { NostrEvent } from '../../../protocol/event.ts';
import type { WorkflowStepInfo } from '../../../protocol/host-operations.ts';
import { readByline } from '../../../protocol/workflows.ts';
import type { RelayNode } from '../../core/node.ts';

export interface Evidence {
  /** The author's workflow event, then the event that triggered the run. Empty if either is gone. */
  events: NostrEvent[];
  workflow: WorkflowStepInfo;
}

/** Returns null if the message is not from a workflow. */
export async function loadEvidence({ store, pubkey }: RelayNode, message: NostrEvent): Promise<Evidence | null> {
  const byline = readByline(message, pubkey);
  if (!byline) return null;
  const { name, step } = byline;
  const run = await store.readAsRelay(({ data }) => data.runs.get(byline.run));
  const causes = run?.cause ? await store.queryAsRelay().log.byIds([run.cause.event]) : [];
  const isComplete = run !== undefined && (!run.cause || causes.some(({ erased }) => !erased));
  // Only the values that the step had when it ran: a placeholder for a later step's message was left unfilled.
  const steps = run?.definition.steps.map(({ id }) => id) ?? [];
  const later = steps.slice(steps.indexOf(step)).map((id) => `steps.${id}.output.message_id`);
  const values = Object.fromEntries(Object.entries(run?.values ?? {}).filter(([key]) => !later.includes(key)));
  return {
    events: isComplete ? [run.event, ...causes.map(({ event }) => event)] : [],
    workflow: { name, step, values },
  };
}
