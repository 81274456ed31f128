// An outside agent's client may never show anyone that its answer was refused, so the relay does.

import { askBehindRefusal, type MessagePlace } from '../../../ledger/answers.ts';
import type { Refusal } from '../../../protocol/errors.ts';
import { type NostrEvent, tagValue } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { readMarks, readReply } from '../../../protocol/message-tags.ts';
import { clockFault } from '../../auth/authenticator.ts';
import type { RelayNode } from '../../core/node.ts';
import { refuseSize } from '../../core/size-limits.ts';
import type { Transaction } from '../../core/transaction.ts';
import { keepRefusedAnswer } from './answers.ts';

function placeOf({ data }: Transaction, event: NostrEvent): MessagePlace {
  const reply = readReply(event);
  const parent = reply ? data.events.get(reply.parent) : undefined;
  return { channel: tagValue(event, 'h') ?? '', thread: parent?.thread ?? event.id, parent };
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
  await node.store.writeAsRelay((tx) => {
    const ask = askBehindRefusal(tx, agent, readMarks(event), placeOf(tx, event));
    if (!ask) return;
    // Without the event, `retry` asks the agent again.
    const postable = mayBeLifted(tx, event, refusal) ? event : null;
    keepRefusedAnswer(tx, [ask], {
      why: refusal.message,
      reason: refusal.reason,
      text: event.content,
      event: postable,
    });
  });
}
