// Parses the workflow files that members send, outside the writer's lock and within their rate limit.
import { personBehind } from '../../../policy/workflows.ts';
import { Refusal } from '../../../protocol/errors.ts';
import type { NostrEvent } from '../../../protocol/event.ts';
import { limits } from '../../../protocol/limits.ts';
import { type ParsedWorkflow, parseWorkflow } from '../../../protocol/workflow/parse.ts';
import type { RelayNode } from '../../core/node.ts';

const CHARACTERS_PER_CHECK = 2048;

const outcomes = new WeakMap<NostrEvent, ParsedWorkflow | Refusal>();

/** A long file counts as several checks. It is let through on one, and the next file waits for the rest. */
export function takeFileCheck({ rates, store }: RelayNode, member: string, source: string): void {
  const [bucket, pubkey] = ['workflow check', personBehind(store.directory, member)] as const;
  rates.take(bucket, pubkey);
  rates.debit([
    { bucket, pubkey, count: Math.floor(Math.min(source.length, limits.workflowBytes) / CHARACTERS_PER_CHECK) },
  ]);
}

/** Keeps a mistake for later, so that the gate's refusal comes first. */
export function prepareFile(node: RelayNode, actor: string, event: NostrEvent): void {
  takeFileCheck(node, actor, event.content);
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
