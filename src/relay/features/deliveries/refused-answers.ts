// An outside agent's client may never show anyone that its answer was refused, so the relay does.
import type { Delivery } from '../../../ledger/delivery.ts';
import { takesAnswer } from '../../../ledger/transitions.ts';
import type { Agent } from '../../../protocol/directory.ts';
import type { Refusal } from '../../../protocol/errors.ts';
import { type NostrEvent, tagValue } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { readMarks, readReply } from '../../../protocol/message-tags.ts';
import { clockFault } from '../../auth/authenticator.ts';
import { commit } from '../../core/gated-store.ts';
import type { RelayNode } from '../../core/node.ts';
import { refuseSize } from '../../core/size-limits.ts';
import type { Transaction } from '../../core/transaction.ts';
import { inferredAsks, keepRefusedAnswer, nearby } from './answers.ts';

function askBehind(tx: Transaction, agent: Agent, event: NostrEvent): Delivery | undefined {
  const named = tx.data.deliveries.get(readMarks(event).answers ?? '');
  if (named?.to === agent.pubkey) return named;
  const parent = tx.data.events.get(readReply(event)?.parent ?? '');
  const setting = { channel: tagValue(event, 'h') ?? '', thread: parent?.thread ?? event.id, parent };
  // The ask may be held, even for the very reason of this refusal, and so be out of sight of the usual inference.
  const isBehind = ({ purpose, attempt, reason }: Delivery): boolean =>
    purpose === 'ask' && (attempt > 0 || reason === 'not_member' || reason === 'offline');
  return inferredAsks(tx, agent, setting)[0] ?? nearby(tx, agent.pubkey, setting).find(isBehind);
}

/** Whether the same event could ever be taken: once rights are given, the channel reopens, or its time is excused. */
function mayBeLifted(tx: Transaction, event: NostrEvent, { prefix }: Refusal): boolean {
  const isArchived = tx.directory.channel(tagValue(event, 'h') ?? '')?.archived === true;
  const isMistimed = clockFault(event, tx.now, limits.eventClockSeconds) !== null;
  return refuseSize(event) === null && (prefix === 'restricted' || isArchived || isMistimed);
}

/** `event` has a valid signature. Nothing happens unless it would have answered an ask. */
export async function noteRefusedAnswer(node: RelayNode, event: NostrEvent, refusal: Refusal): Promise<void> {
  const agent = node.store.directory.agent(event.pubkey);
  if (event.kind !== Kind.message || agent?.hosts.length !== 0 || refusal.retryable || refusal.prefix === 'duplicate')
    return;
  await commit(node, (tx) => {
    const ask = askBehind(tx, agent, event);
    if (ask?.purpose !== 'ask' || !takesAnswer(ask)) return;
    // Without the event, `retry` asks the agent again.
    const postable = mayBeLifted(tx, event, refusal) ? event : null;
    keepRefusedAnswer(tx, [ask], { why: refusal.message, text: event.content, event: postable });
  });
}
