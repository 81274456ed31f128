// Puts a runtime's questions, and its plans, to a person.
import type { CreateElicitationRequest, CreateElicitationResponse, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { TurnControl } from '../runtime.ts';

export async function askElicitation(
  _request: CreateElicitationRequest,
  _control: Pick<TurnControl, 'ask'>,
): Promise<CreateElicitationResponse> {
  return { action: 'decline' };
}

/** Undefined unless the call asks to approve a plan. Otherwise, whether a person approved it. */
export function askToApprovePlan(
  _call: ToolCallUpdate,
  _control: Pick<TurnControl, 'ask'>,
): Promise<boolean> | undefined {
  return undefined;
}
