// Limits how often one key edits a message or reacts to it. Whoever reads the message has to look through all of that.
import { Refusal } from '../../../protocol/errors.ts';
import { type NostrEvent, tagValues } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import type { Statement } from '../../../store/statements.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';

/** Every run of a write must pass the same query. */
const queries = new WeakMap<NostrEvent, Statement>();

export function prepareChangeLimit({ store }: RelayNode, _actor: string, event: NostrEvent): void {
  const target = tagValues(event, 'e').at(event.kind === Kind.edit ? 0 : -1) ?? '';
  queries.set(event, store.queryAsRelay().posts.nthAbout(target, event, limits.edits));
}

/** Call it once the event's target is known to exist. */
export function checkChangeLimit({ data }: Transaction, event: NostrEvent): void {
  const query = queries.get(event);
  if (!query || data.select(query).length === 0) return;
  throw event.kind === Kind.edit
    ? new Refusal('invalid', `a member can edit one message at most ${limits.edits} times`, 'Send a new message.')
    : new Refusal('invalid', `a member can react to one message at most ${limits.edits} times`);
}
