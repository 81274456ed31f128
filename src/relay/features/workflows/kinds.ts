// Saving a workflow, and running one by hand.

import { inheritedCause } from '../../../ledger/inference.ts';
import { checkSeesWebhookSecrets } from '../../../policy/keys.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { personBehind } from '../../../policy/workflows.ts';
import { firstIssue, Refusal, WilcoError } from '../../../protocol/errors.ts';
import { jsonOf, tagValue } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { namesIn, nextScheduledTime, type Step } from '../../../protocol/workflow/definition.ts';
import { MAX_WARNINGS, type ParsedWorkflow } from '../../../protocol/workflow/parse.ts';
import { mentionsIn, valuesInBody } from '../../../protocol/workflow/values.ts';
import { hookBodySchema } from '../../../protocol/workflows.ts';
import type { Workflow } from '../../../store/workflow-records.ts';
import { channelOf, type KindHandler, type KindHandlers } from '../../core/handler.ts';
import { checkJsonSize } from '../../core/size-limits.ts';
import type { Transaction } from '../../core/transaction.ts';
import { UUID } from '../channels/kinds.ts';
import { recipientsOfStep } from './actions.ts';
import { findOverdraft, overdraftRefusal } from './allowance.ts';
import { workflowAuthor } from './author.ts';
import { parsedFileOf } from './files.ts';
import { cancelRuns, partiesServedBy, startRun } from './runs.ts';
import { triggeredBy } from './triggers.ts';
import { webhookSecret } from './views.ts';

/** Warns of what would go wrong in a step now. These are not errors, since the author's rights may change by then. */
function findStepWarnings(tx: Transaction, workflow: Workflow, step: Step): Array<[key: string, warning: string]> {
  if (step.action !== 'send_message') return [];
  const author = tx.member(workflowAuthor(tx, workflow));
  try {
    const { warnings, unmentioned } = recipientsOfStep(tx, author, workflow.channel, step);
    const unasked = unmentioned.filter(({ type }) => type === 'agent' && step.notify);
    const asksItself = author.type === 'agent' && mentionsIn(step.text).words.includes(author.name);
    return [
      ...warnings,
      ...unasked.map(({ name }) => `a workflow asks an agent only by name. Write @${name} to ask it.`),
      ...(asksItself ? ['an agent cannot ask itself.'] : []),
    ].map((warning) => ['text', warning]);
  } catch (error) {
    if (!(error instanceof WilcoError)) throw error;
    return [['channel', `it would fail now: ${error.message}`]];
  }
}

function findWarnings(tx: Transaction, workflow: Workflow, { definition, at }: ParsedWorkflow): string[] {
  const warnings: string[] = [];
  for (const [index, step] of definition.steps.entries()) {
    if (warnings.length >= MAX_WARNINGS) break;
    for (const [key, warning] of findStepWarnings(tx, workflow, step))
      warnings.push(at(['steps', index, key], warning));
  }
  return warnings;
}

function checkCanSave(tx: Transaction, actor: string, channel: string, before: Workflow | undefined): void {
  if (before && before.channel !== channel)
    throw new Refusal('invalid', 'a workflow cannot be moved to another channel');
  if (before) return;

  const authors = tx.data.workflows.where('state', 'saved').map((it) => workflowAuthor(tx, it));
  if (authors.filter((author) => author === actor).length >= limits.workflows)
    throw new Refusal('invalid', `a member has at most ${limits.workflows} workflows`, 'Delete one first.');
  const person = personBehind(tx.directory, actor);
  if (authors.filter((author) => personBehind(tx.directory, author) === person).length >= limits.workflowsPerPerson) {
    const limit = `a person and their agents have at most ${limits.workflowsPerPerson} workflows`;
    throw new Refusal('invalid', limit, 'Delete one first.');
  }
}

const handleSave: KindHandler = ({ tx, event, actor, saveEvent }) => {
  const channel = channelOf(event);
  const id = tagValue(event, 'd') ?? '';
  const before = tx.data.workflows.get(id);
  return {
    act: {
      type: 'saveWorkflow',
      channel,
      author: before && workflowAuthor(tx, before),
      workingFor: partiesServedBy(tx, actor),
    },
    apply() {
      if (!UUID.test(id)) throw new Refusal('invalid', "a workflow's d tag is a lowercase UUID");
      checkCanSave(tx, actor, channel, before);
      const parsed = parsedFileOf(event);
      const { definition } = parsed;
      const { enabled, trigger } = definition;
      const keepsSchedule = before?.enabled && JSON.stringify(before.definition.trigger) === JSON.stringify(trigger);
      const dueAt = !enabled ? null : keepsSchedule ? before.dueAt : nextScheduledTime(trigger, tx.now);
      const workflow = {
        id,
        event,
        definition,
        channel,
        enabled,
        dueAt,
        seed: before?.seed ?? event.id,
        // A webhook that is added later gets a secret that no earlier copy of the database leads to.
        secretSeed: before?.definition.trigger.on === 'webhook' ? before.secretSeed : event.id,
        lastRun: null,
      };
      saveEvent({ channel });
      if (!enabled) cancelRuns(tx, id, 'the workflow was switched off');
      tx.data.workflows.put(workflow);
      const isWebhook = trigger.on === 'webhook';
      const refusal = isWebhook && checkSeesWebhookSecrets(tx.directory, personBehind(tx.directory, actor));
      const secret = isWebhook && !refusal ? webhookSecret(tx, workflow) : undefined;
      const hidden = refusal ? [`The webhook's secret is not shown. ${refusal.message}`] : [];
      return {
        reply: `response:${JSON.stringify({ workflow_id: id, webhook_secret: secret })}`,
        warnings: [...parsed.warnings, ...findWarnings(tx, workflow, parsed), ...hidden],
      };
    },
  };
};

const handleRun: KindHandler = ({ tx, event, actor, saveEvent }) => {
  const id = tagValue(event, 'd');
  const workflow = id === undefined ? undefined : tx.data.workflows.get(id);
  if (!workflow || !mayReadChannel(tx.directory, actor, workflow.channel))
    throw new Refusal('invalid', 'workflow not found');
  const { channel } = workflow;
  return {
    act: { type: 'runWorkflow', channel, author: workflowAuthor(tx, workflow) },
    apply() {
      const overdraft = findOverdraft(tx, workflowAuthor(tx, workflow));
      if (overdraft) throw overdraftRefusal(tx, overdraft);
      checkJsonSize(event.content);
      const body = jsonOf(hookBodySchema).safeParse(event.content || '{}');
      if (!body.success) throw new Refusal('invalid', firstIssue(body.error));
      // The steps read the values from the event. This only refuses a body whose values are too long.
      valuesInBody(body.data, namesIn(workflow.definition));
      const cause = inheritedCause(tx.ledger, actor, { channel, thread: '' });
      const start = triggeredBy(tx, saveEvent({ channel }), { cause });
      if (start.chain.workflows?.includes(workflow.id))
        throw new Refusal('restricted', 'a workflow cannot be run from work that it started');
      startRun(tx, workflow, event.id, { trigger: 'manual', ...start });
      return { reply: `response:${JSON.stringify({ run_id: event.id })}` };
    },
  };
};

export const workflowKinds: KindHandlers = { [Kind.workflow]: handleSave, [Kind.runWorkflow]: handleRun };
