// Parses the workflow files that members send, outside the writer's lock and within their rate limit.
import { personBehind } from '../../../policy/workflows.ts';
import { Refusal } from '../../../protocol/errors.ts';
import type { NostrEvent } from '../../../protocol/event.ts';
import { type ParsedWorkflow, parseWorkflow } from '../../../protocol/workflow/parse.ts';
import type { RelayNode } from '../../core/node.ts';

const outcomes = new WeakMap<NostrEvent, ParsedWorkflow | Refusal>();

export function takeFileCheck({ rates, store }: RelayNode, member: string): void {
  rates.take('workflow check', personBehind(store.directory, member));
}

/** Keeps a mistake for later, so that the gate's refusal comes first. */
export function prepareFile(node: RelayNode, actor: string, event: NostrEvent): void {
  takeFileCheck(node, actor);
  try {
    outcomes.set(event, parseWorkflow(event.content));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    outcomes.set(event, error);
  }
}

export function parsedFileOf(event: NostrEvent): ParsedWorkflow {
  const outcome = outcomes.get(event) ?? parseWorkflow(event.content);
  if (outcome instanceof Refusal) throw outcome;
  return outcome;
}
