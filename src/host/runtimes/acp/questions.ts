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

const END_WITH_PLAN =
  'Do not carry it out, and do not ask for approval again in this turn. End with a final message that gives the plan';

function promptAfterRefusal(answer: QuestionAnswer | null): string {
  if (answer === null) return `Nobody approved your plan. ${END_WITH_PLAN}.`;
  return answer.changes === undefined
    ? `Your plan was not approved. ${END_WITH_PLAN}, and asks what should change.`
    : `Your plan was not approved. Revise it as follows, then ask for approval again.\n\n${answer.changes}`;
}

/**
 * The plans of one turn. Refusing a plan ends the runtime's prompt, since in a terminal the person would now type what
 * to change. So that is sent as a further prompt.
 */
export class PlanReview {
  readonly #control: Pick<TurnControl, 'ask'>;
  #nextPrompt: string | undefined;
  /** Set by a refusal that asks for no changes. Nobody is asked again in this turn. */
  #isClosed = false;

  constructor(control: Pick<TurnControl, 'ask'>) {
    this.#control = control;
  }

  /** Undefined unless the call asks to approve a plan. Otherwise, whether a person approved it. */
  async decide(call: ToolCallUpdate): Promise<boolean | undefined> {
    const plan = planIn(call);
    if (plan === undefined) return undefined;
    if (this.#isClosed) return false;
    const answer = await this.#control.ask(planQuestion(plan));
    const isApproved = approvesPlan(answer);
    this.#nextPrompt = isApproved ? undefined : promptAfterRefusal(answer);
    this.#isClosed = !isApproved && answer?.changes === undefined;
    return isApproved;
  }

  /** Takes the end of a prompt, and sends a further prompt for each plan that is refused. */
  async followRefusals(first: TurnEnd, send: (text: string) => Promise<TurnEnd>): Promise<TurnEnd> {
    let end = first;
    while (this.#nextPrompt !== undefined && end.type !== 'released') {
      const text = this.#nextPrompt;
      this.#nextPrompt = undefined;
      end = await send(text);
    }
    // Another attempt would only ask about the same plan again.
    return this.#isClosed && end.type === 'error'
      ? { type: 'error', detail: 'it gave no answer after its plan was not approved', retry: false }
      : end;
  }
}
