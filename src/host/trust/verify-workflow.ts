// A workflow's message has only the relay's signature. So the host writes the text again from what the author signed.
import { messageOf } from '../../protocol/errors.ts';
import { hex64, type NostrEvent, tagValue } from '../../protocol/event.ts';
import { toHandle } from '../../protocol/handles.ts';
import type { Scripted } from '../../protocol/host-operations.ts';
import { verifyEvent } from '../../protocol/keys.ts';
import { Kind } from '../../protocol/kinds.ts';
import { holds } from '../../protocol/workflow/condition.ts';
import { type Definition, fires, namesIn } from '../../protocol/workflow/definition.ts';
import { parseWorkflow } from '../../protocol/workflow/parse.ts';
import { mentionsIn, render, valuesInEvent } from '../../protocol/workflow/values.ts';

export interface WorkflowMessage extends Scripted {
  text: string;
  /** The workflow, then what set it off. */
  events: NostrEvent[];
  /** The handle of the agent that is asked. */
  agent: string;
}

/** Nobody signs a handle, a schedule's time or the id of an earlier step's message, and none can hold a sentence. */
const isHarmless = ([name, value]: [string, string]): boolean =>
  (name === 'trigger.author' && toHandle(value, '') === value) ||
  (name === 'trigger.timestamp' && /^\d+$/.test(value)) ||
  (name.startsWith('steps.') && hex64.safeParse(value).success);

function isSetOffBy({ trigger: { on } }: Definition, workflow: NostrEvent, cause: NostrEvent | undefined): boolean {
  if (!cause) return on === 'schedule' || on === 'webhook';
  if (cause.kind === Kind.runWorkflow) return tagValue(cause, 'd') === tagValue(workflow, 'd');
  if (cause.kind === Kind.reaction) return on === 'reaction_added';
  return cause.kind === Kind.message && on === 'message_posted' && tagValue(cause, 'h') === tagValue(workflow, 'h');
}

function faultOfStep(
  definition: Definition,
  workflow: NostrEvent,
  cause: NostrEvent | undefined,
  claim: WorkflowMessage,
): string | null {
  const signed = cause && valuesInEvent(cause, () => namesIn(definition));
  const values = { 'trigger.channel_id': tagValue(workflow, 'h') ?? '', ...claim.values, ...signed };
  const isByHand = cause?.kind === Kind.runWorkflow;
  if (
    !isSetOffBy(definition, workflow, cause) ||
    !(isByHand || (definition.enabled && fires(definition.trigger, values)))
  )
    return 'nothing signed shows what set the workflow off';
  const step = definition.steps.find(({ id }) => id === claim.step);
  if (step?.action !== 'send_message' || !holds(step.if, values) || render(step.text, values) !== claim.text)
    return 'the request is not what its workflow says';

  if (Object.entries(claim.values).every(isHarmless)) return null;
  if (cause || definition.trigger.on !== 'webhook') return 'the request holds text that nobody signed';
  // A webhook's body is signed by nobody. The author has let it reach those whom the step names, and no others.
  const isNamed = step.notify && mentionsIn(step.text).words.includes(claim.agent);
  return isNamed ? null : `the request holds a webhook's text, and its workflow does not name @${claim.agent}`;
}

/** Why a text is not provably a workflow's, or null if it is. Whether its signers are admitted is for the caller. */
export function faultOfWorkflow(claim: WorkflowMessage): string | null {
  const [workflow, cause] = claim.events;
  if (!workflow) return 'what set its workflow off has been deleted';
  if (workflow.kind !== Kind.workflow || !claim.events.every(verifyEvent))
    return 'the request is not from a signed workflow';
  try {
    return faultOfStep(parseWorkflow(workflow.content).definition, workflow, cause, claim);
  } catch (error) {
    return `its host cannot read the workflow (${messageOf(error)})`;
  }
}
