// Puts a runtime's questions, and its plans, to a person.
import type { CreateElicitationRequest, CreateElicitationResponse, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { randomHex } from '../../../protocol/keys.ts';
import { approvesPlan, planQuestion, type QuestionAnswer } from '../../../protocol/questions.ts';
import type { TurnControl, TurnEnd } from '../runtime.ts';
import { readForm } from './elicitation-form.ts';

/** `withdrawn` aborts if the runtime stops waiting for the answer. */
export async function askElicitation(
  request: CreateElicitationRequest,
  control: Pick<TurnControl, 'ask' | 'onStep' | 'signal'>,
  withdrawn?: AbortSignal,
): Promise<CreateElicitationResponse> {
  const form =
    request.mode === 'form' && 'requestedSchema' in request
      ? readForm(request.requestedSchema)
      : { problem: 'it is not a form' };
  if ('problem' in form) {
    const title = `A question was skipped, as ${form.problem}`;
    control.onStep({ id: `question-${randomHex(8)}`, kind: 'notice', title, status: 'failed' });
    return { action: 'decline' };
  }
  const content = await control.ask({ kind: 'form', text: request.message, fields: form.fields }, withdrawn);
  if (content) return { action: 'accept', content };
  return { action: control.signal.aborted ? 'cancel' : 'decline' };
}

const planInputSchema = z.object({ plan: z.string() });

/** The plan that a call asks to carry out. Claude and Codex both send it with a switch of mode. */
function planIn({ kind, rawInput, content }: ToolCallUpdate): string | undefined {
  if (kind !== 'switch_mode') return undefined;
  const texts = (content ?? []).flatMap((item) =>
    item.type === 'content' && item.content.type === 'text' ? item.content.text : [],
  );
  return (planInputSchema.safeParse(rawInput).data?.plan ?? texts.join('\n\n')).trim() || undefined;
}

export const lacksPlan = (call: ToolCallUpdate): boolean => call.kind === 'switch_mode' && planIn(call) === undefined;

const END_WITH_PLAN =
  'Do not carry it out, and do not ask for approval again in this turn. End with a final message that gives the plan';

function promptAfterRefusal(answer: QuestionAnswer | null): string {
  if (answer === null) return `Nobody approved your plan. ${END_WITH_PLAN}.`;
  return answer.changes === undefined
    ? `Your plan was not approved. ${END_WITH_PLAN}, and asks what should change.`
    : `Your plan was not approved. Revise it as follows, then ask for approval again.\n\n${answer.changes}`;
}

type Asker = Pick<TurnControl, 'ask'>;

interface PlanRefusal {
  /** Undefined once it is sent. */
  prompt: string | undefined;
  /** It asks for no changes, so nobody is asked again in this turn. */
  isFinal: boolean;
}

/** By turn: the refusal of its last plan. */
const refusals = new WeakMap<Asker, PlanRefusal>();

/** Undefined unless the call asks to approve a plan. Otherwise, whether a person approved it. */
export async function askToApprovePlan(call: ToolCallUpdate, control: Asker): Promise<boolean | undefined> {
  const plan = planIn(call);
  if (plan === undefined) return undefined;
  if (refusals.get(control)?.isFinal) return false;
  const answer = await control.ask(planQuestion(plan));
  const isApproved = approvesPlan(answer);
  if (isApproved) refusals.delete(control);
  else refusals.set(control, { prompt: promptAfterRefusal(answer), isFinal: answer?.changes === undefined });
  return isApproved;
}

/**
 * Refusing a plan ends the runtime's prompt, since in a terminal the person would now type what to change. So this takes
 * the end of a prompt, and sends a further prompt for each plan that is refused.
 */
export async function followRefusedPlans(
  control: Asker,
  end: TurnEnd,
  send: (text: string) => Promise<TurnEnd>,
): Promise<TurnEnd> {
  const refusal = refusals.get(control);
  if (!refusal || end.type === 'released') return end;
  if (refusal.prompt !== undefined) {
    refusals.set(control, { ...refusal, prompt: undefined });
    return followRefusedPlans(control, await send(refusal.prompt), send);
  }
  // Another attempt would only ask about the same plan again.
  return refusal.isFinal && end.type === 'error'
    ? { type: 'error', detail: 'it gave no answer after its plan was not approved', retry: false }
    : end;
}
