// A workflow's message is signed by the relay, which a host does not take on trust. This is what it gets instead.
import type { NostrEvent } from '../../../protocol/event.ts';
import type { Scripted } from '../../../protocol/host-operations.ts';
import { readByline } from '../../../protocol/workflows.ts';
import type { RelayNode } from '../../core/node.ts';

export interface Evidence {
  /** The author's workflow, then what set it off. Empty if either is gone. */
  events: NostrEvent[];
  workflow: Scripted;
}

/** Null for any message but a workflow's. */
export async function evidenceFor({ store, pubkey }: RelayNode, message: NostrEvent): Promise<Evidence | null> {
  const byline = readByline(message, pubkey);
  if (!byline) return null;
  const { name, step } = byline;
  const run = await store.readAsRelay(({ data }) => data.runs.get(byline.run));
  const causes = run?.cause ? await store.queryAsRelay().log.byIds([run.cause.event]) : [];
  const isWhole = run !== undefined && causes.every(({ erased }) => !erased);
  // Only what the step knew then: a placeholder for a later step's message has stayed as it was.
  const steps = run?.definition.steps.map(({ id }) => id) ?? [];
  const later = steps.slice(steps.indexOf(step)).map((id) => `steps.${id}.output.message_id`);
  const values = Object.fromEntries(Object.entries(run?.values ?? {}).filter(([key]) => !later.includes(key)));
  return { events: isWhole ? [run.event, ...causes.map(({ event }) => event)] : [], workflow: { name, step, values } };
}
