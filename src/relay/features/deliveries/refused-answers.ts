// Reports an outside agent's refused answer, because the agent's own client may never show the refusal to anyone.

import { findAskForRefusedMessage, type MessagePlace } from '../../../ledger/answers.ts';
import type { Refusal } from '../../../protocol/errors.ts';
import { type NostrEvent, tagValue } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { readMessageTags, readReply } from '../../../protocol/message-tags.ts';
import { describeClockSkew } from '../../auth/authenticator.ts';
import type { RelayNode } from '../../core/node.ts';
import { refuseSize } from '../../core/size-limits.ts';
import type { Transaction } from '../../core/transaction.ts';
import { recordRefusedAnswer } from './answers.ts';

function placeOf({ data }: Transaction, event: NostrEvent): MessagePlace {
  const reply = readReply(event);
  const parent = reply ? data.events.get(reply.parent) : undefined;
  // An event that was refused for having no h tag matches no channel, but may still name its ask.
  return { channel: tagValue(event, 'h') ?? '', thread: parent?.thread ?? event.id, parent };
}

/**
 * Whether the same event could be accepted later: once rights are granted, the channel is unarchived, or `retry` skips
 * the timestamp check.
 */
function canBePostedLater(tx: Transaction, event: NostrEvent, { prefix }: Refusal): boolean {
  const channel = tagValue(event, 'h');
  const isArchived = channel !== undefined && tx.directory.channel(channel)?.archived === true;
  const hasClockSkew = describeClockSkew(event, tx.now, limits.eventClockSeconds) !== null;
  return refuseSize(event) === null && (prefix === 'restricted' || isArchived || hasClockSkew);
}

/** `event` must have a valid signature. Does nothing unless the event would have answered an ask. */
export async function reportRefusedAnswer(node: RelayNode, event: NostrEvent, refusal: Refusal): Promise<void> {
  const agent = node.store.directory.agent(event.pubkey);
  if (event.kind !== Kind.message || agent?.hosts.length !== 0 || refusal.retryable || refusal.prefix === 'duplicate')
    return;
  await node.store.writeAsRelay((tx) => {
    const ask = findAskForRefusedMessage(tx, agent, readMessageTags(event), placeOf(tx, event));
    if (!ask) return;
    // Without the event, `retry` asks the agent again.
    const postable = canBePostedLater(tx, event, refusal) ? event : null;
    recordRefusedAnswer(tx, [ask], {
      why: refusal.message,
      reason: refusal.reason,
      text: event.content,
      event: postable,
    });
  });
}
