// Only the relay signs a workflow's message, so the host verifies the text by rendering it again from the signed
// workflow.
import { messageOf } from '../../protocol/errors.ts';
import { hex64, type NostrEvent, tagValue } from '../../protocol/event.ts';
import { type ExternalSource, externalSourceOfWorkflow } from '../../protocol/external.ts';
import { toHandle } from '../../protocol/handles.ts';
import type { WorkflowStepInfo } from '../../protocol/host-operations.ts';
import { verifyEvent } from '../../protocol/keys.ts';
import { Kind } from '../../protocol/kinds.ts';
import { conditionIsMet } from '../../protocol/workflow/condition.ts';
import { type Definition, namesIn, triggerMatches } from '../../protocol/workflow/definition.ts';
import { parseWorkflow } from '../../protocol/workflow/parse.ts';
import { mentionsIn, render, valuesInEvent } from '../../protocol/workflow/values.ts';

export interface WorkflowMessage extends WorkflowStepInfo {
  text: string;
  /** The workflow, then the event that triggered it. */
  events: NostrEvent[];
  /** The handle of the agent that is asked. */
  agent: string;
}

/** A handle, a schedule's time and an earlier step's message id are unsigned, but none of them can hold a sentence. */
const isHarmless = ([name, value]: [string, string]): boolean =>
  (name === 'trigger.author' && toHandle(value, '') === value) ||
  (name === 'trigger.timestamp' && /^\d+$/.test(value)) ||
  (name.startsWith('steps.') && hex64.safeParse(value).success);

function isTriggeredBy({ trigger: { on } }: Definition, workflow: NostrEvent, cause: NostrEvent | undefined): boolean {
  if (!cause) return on === 'schedule' || on === 'webhook';
  if (cause.kind === Kind.runWorkflow) return tagValue(cause, 'd') === tagValue(workflow, 'd');
  if (cause.kind === Kind.reaction) return on === 'reaction_added';
  return cause.kind === Kind.message && on === 'message_posted' && tagValue(cause, 'h') === tagValue(workflow, 'h');
}

function findProblemWithStep(
  definition: Definition,
  workflow: NostrEvent,
  cause: NostrEvent | undefined,
  message: WorkflowMessage,
): string | null {
  const signed = cause && valuesInEvent(cause, () => namesIn(definition));
  const values = { 'trigger.channel_id': tagValue(workflow, 'h') ?? '', ...message.values, ...signed };
  const isManualRun = cause?.kind === Kind.runWorkflow;
  if (
    !isTriggeredBy(definition, workflow, cause) ||
    !(isManualRun || (definition.enabled && triggerMatches(definition.trigger, values)))
  )
    return 'no signed event shows what triggered the workflow';
  const step = definition.steps.find(({ id }) => id === message.step);
  if (step?.action !== 'send_message' || !conditionIsMet(step.if, values) || render(step.text, values) !== message.text)
    return 'the request does not match its workflow';

  if (Object.entries(message.values).every(isHarmless)) return null;
  if (cause || definition.trigger.on !== 'webhook') return 'the request contains text that nobody signed';
  // A webhook's body is unsigned. The author has allowed it to reach only the agents that the step mentions.
  const isNamed = step.notify && mentionsIn(step.text).words.includes(message.agent);
  return isNamed ? null : `the request contains a webhook's text, and its workflow does not mention @${message.agent}`;
}

/** Whether an event is a workflow whose runs are external. One that this host cannot read counts as a webhook's. */
export function externalSourceOfProof({ kind, content }: NostrEvent): ExternalSource | undefined {
  if (kind !== Kind.workflow) return undefined;
  try {
    return externalSourceOfWorkflow(parseWorkflow(content).definition);
  } catch {
    return 'webhook';
  }
}

/** Why a text cannot be proven to come from its workflow, or null if it can. The caller checks the signers' access. */
export function findProblemWithWorkflow(message: WorkflowMessage): string | null {
  const [workflow, cause] = message.events;
  if (!workflow) return 'the event that triggered its workflow has been deleted';
  if (workflow.kind !== Kind.workflow || !message.events.every(verifyEvent))
    return 'the request is not from a signed workflow';
  try {
    return findProblemWithStep(parseWorkflow(workflow.content).definition, workflow, cause, message);
  } catch (error) {
    return `its host cannot read the workflow (${messageOf(error)})`;
  }
}
