// Workflows as one viewer may see them.

import { findExternalWork } from '../../../ledger/external.ts';
import { checkSeesWebhookSecrets } from '../../../policy/keys.ts';
import { managesWorkflow, personBehind, worksForOthers } from '../../../policy/workflows.ts';
import { formatSpan, SECOND } from '../../../protocol/time.ts';
import type { Trigger } from '../../../protocol/workflow/definition.ts';
import { HOOKS_PATH, type WorkflowView } from '../../../protocol/workflows.ts';
import type { Workflow } from '../../../store/workflow-records.ts';
import { channelView } from '../../core/channel-view.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Call } from '../../core/operation.ts';
import { firstThatFit } from '../../core/reply-size.ts';
import type { Transaction } from '../../core/transaction.ts';
import { workflowAuthor } from './author.ts';
import { visibleWorkflows } from './find.ts';
import { partiesServedBy } from './runs.ts';

export const webhookSecret = (tx: Transaction, { seed, secretSeed = seed }: Workflow): string =>
  tx.secretFor(`webhook:${secretSeed}`);

function describeTrigger(trigger: Trigger): string {
  if (trigger.on === 'schedule')
    return trigger.cron ? `${trigger.cron} (${trigger.timezone})` : `every ${formatSpan(trigger.interval ?? 0)}`;
  if (trigger.on === 'reaction_added') return trigger.emoji ? `reaction ${trigger.emoji}` : 'reaction';
  return trigger.on === 'webhook' ? 'webhook' : 'message';
}

export function workflowView(node: RelayNode, tx: Transaction, workflow: Workflow, viewer: string): WorkflowView {
  const { id, event, definition, channel, enabled, dueAt, lastRun } = workflow;
  const hasSecret =
    definition.trigger.on === 'webhook' &&
    managesWorkflow(tx.directory, viewer, workflowAuthor(tx, workflow)) &&
    !checkSeesWebhookSecrets(tx.directory, personBehind(tx.directory, viewer));
  const url = `${node.addresses.url}${HOOKS_PATH}/${id}`;
  return {
    id,
    name: definition.name,
    description: definition.description ?? null,
    channel,
    enabled,
    lastRun,
    channelName: channelView(tx.directory, tx.channel(channel), viewer).name,
    author: tx.directory.nameOf(event.pubkey),
    trigger: describeTrigger(definition.trigger),
    nextAt: dueAt,
    webhook:
      hasSecret &&
      !worksForOthers(tx.directory, viewer, partiesServedBy(tx, viewer)) &&
      !findExternalWork(tx.ledger.store, viewer)
        ? { url, secret: webhookSecret(tx, workflow) }
        : null,
    source: event.content,
    event: event.id,
    savedAt: event.created_at * SECOND,
  };
}

/** The workflows that the caller manages and whose last run failed. Nobody else's are loaded. */
export async function loadFailingWorkflows({ node, caller }: Call): Promise<WorkflowView[]> {
  const [{ store }, act] = [node, { type: 'readOwn' } as const];
  const failing = await store.query(caller, act).scheduled.failingWorkflows();
  const own = failing.filter(({ key }) => managesWorkflow(store.directory, caller, store.directory.accountOf(key)));
  return store.read(caller, act, (tx) =>
    firstThatFit(visibleWorkflows(tx, caller, own).map((it) => workflowView(node, tx, it, caller))),
  );
}
