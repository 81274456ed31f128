// An outside agent's client may never show anyone that its answer was refused, so the relay does.
import type { Refusal } from '../protocol/errors.ts';
import { type NostrEvent, tagValue } from '../protocol/event.ts';
import { Kind } from '../protocol/kinds.ts';
import { readMarks, readReply } from '../protocol/message-tags.ts';
import { inferredAsks, keepRefused } from './answers.ts';
import { commit } from './commit.ts';
import type { RelayNode } from './node.ts';

/** `event` has a valid signature. Nothing happens unless it would have answered an ask. */
export async function noteRefusedAnswer(node: RelayNode, event: NostrEvent, refusal: Refusal): Promise<void> {
  const agent = node.store.directory.agent(event.pubkey);
  if (event.kind !== Kind.message || agent?.hosts.length !== 0 || refusal.retryable || refusal.prefix === 'duplicate')
    return;
  await commit(node, (desk) => {
    const parent = desk.facts.events.get(readReply(event)?.parent ?? '');
    const setting = { channel: tagValue(event, 'h') ?? '', thread: parent?.thread ?? event.id, parent };
    const named = desk.facts.deliveries.get(readMarks(event).answers ?? '');
    // An ask that is held for the very reason of this refusal was under way if an attempt had begun.
    const begun = desk.ledger.books
      .openTo(agent.pubkey)
      .filter(({ thread, attempt }) => thread === setting.thread && attempt > 0);
    const [ask] = named?.to === agent.pubkey ? [named] : [...inferredAsks(desk, agent, setting), ...begun];
    if (ask) keepRefused(desk, [ask], { why: refusal.message, text: event.content, event });
  });
}
