import { mayReadChannel } from '../../../policy/read.ts';
import { formatSpan, SECOND } from '../../../protocol/time.ts';
import type { Trigger } from '../../../protocol/workflow/definition.ts';
import { HOOKS_PATH, type WorkflowView } from '../../../protocol/workflows.ts';
import type { Workflow } from '../../../store/workflow-records.ts';
import type { Desk } from '../../core/transaction.ts';
import type { RelayNode } from '../../core/node.ts';
import { channelView } from '../../core/channel-view.ts';
import { partiesAtWork, personBehind } from './runs.ts';

export const hookSecret = (desk: Desk, { seed }: Workflow): string => desk.secretFor(`webhook:${seed}`);

/** A schedule or a webhook would give those others the owner's say. */
export const worksForOthers = (desk: Desk, pubkey: string): boolean =>
  partiesAtWork(desk, pubkey).some((party) => personBehind(desk, party) !== personBehind(desk, pubkey));

export const answersFor = (desk: Desk, viewer: string, { event }: Workflow): boolean =>
  viewer === event.pubkey || viewer === personBehind(desk, event.pubkey);

/** A person sees their own even in a channel that they have lost, since that is why it has stopped. */
export const visibleWorkflows = (desk: Desk, viewer: string): Workflow[] =>
  desk.facts.workflows
    .where('state', 'saved')
    .filter(({ channel, event }) => desk.directory.channel(channel) && desk.directory.member(event.pubkey))
    .filter(
      (it) => mayReadChannel(desk.directory, viewer, it.channel) || viewer === personBehind(desk, it.event.pubkey),
    )
    .toSorted((a, b) => a.definition.name.localeCompare(b.definition.name) || a.id.localeCompare(b.id));

function inWords(trigger: Trigger): string {
  if (trigger.on === 'schedule')
    return trigger.cron ? `${trigger.cron} (${trigger.timezone})` : `every ${formatSpan(trigger.interval ?? 0)}`;
  if (trigger.on === 'reaction_added') return trigger.emoji ? `reaction ${trigger.emoji}` : 'reaction';
  return trigger.on === 'webhook' ? 'webhook' : 'message';
}

export function workflowView(node: RelayNode, desk: Desk, workflow: Workflow, viewer: string): WorkflowView {
  const { id, event, definition, channel, enabled, dueAt, lastRun } = workflow;
  const hasSecret = definition.trigger.on === 'webhook' && answersFor(desk, viewer, workflow);
  const url = `${node.addresses.url}${HOOKS_PATH}/${id}`;
  return {
    ...{ id, name: definition.name, description: definition.description ?? null, channel, enabled, lastRun },
    channelName: channelView(desk.directory, desk.channel(channel), viewer).name,
    author: desk.directory.nameOf(event.pubkey),
    trigger: inWords(definition.trigger),
    nextAt: dueAt,
    webhook: hasSecret && !worksForOthers(desk, viewer) ? { url, secret: hookSecret(desk, workflow) } : null,
    source: event.content,
    event: event.id,
    savedAt: event.created_at * SECOND,
  };
}

/** Those that the viewer answers for, and whose last run failed. */
export const failingWorkflows = (node: RelayNode, desk: Desk, viewer: string): WorkflowView[] =>
  visibleWorkflows(desk, viewer)
    .filter((workflow) => workflow.lastRun?.state === 'failed' && answersFor(desk, viewer, workflow))
    .map((workflow) => workflowView(node, desk, workflow, viewer));
