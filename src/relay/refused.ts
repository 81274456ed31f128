// An outside agent's client may never show anyone that its answer was refused, so the relay does.
import { takesAnswer } from '../ledger/moves.ts';
import type { Refusal } from '../protocol/errors.ts';
import { type NostrEvent, tagValue } from '../protocol/event.ts';
import { Kind } from '../protocol/kinds.ts';
import { readMarks, readReply } from '../protocol/message-tags.ts';
import { inferredAsks, keepRefused } from './answers.ts';
import { commit } from './commit.ts';
import type { RelayNode } from './node.ts';
import { refuseSize } from './size.ts';

/** `event` has a valid signature. Nothing happens unless it would have answered an ask. */
export async function noteRefusedAnswer(node: RelayNode, event: NostrEvent, refusal: Refusal): Promise<void> {
  const agent = node.store.directory.agent(event.pubkey);
  if (event.kind !== Kind.message || agent?.hosts.length !== 0 || refusal.retryable || refusal.prefix === 'duplicate')
    return;
  await commit(node, (desk) => {
    const parent = desk.facts.events.get(readReply(event)?.parent ?? '');
    const setting = { channel: tagValue(event, 'h') ?? '', thread: parent?.thread ?? event.id, parent };
    const named = desk.facts.deliveries.get(readMarks(event).answers ?? '');
    // The ask may be held for the very reason of this refusal, and so be out of sight of the usual inference.
    const begun = desk.ledger.books
      .openTo(agent.pubkey)
      .filter(
        ({ purpose, thread, attempt, reason }) =>
          purpose === 'ask' && thread === setting.thread && (attempt > 0 || reason === 'not_member'),
      );
    const [ask] = named?.to === agent.pubkey ? [named] : [...inferredAsks(desk, agent, setting), ...begun];
    // Nothing can lift a refusal for size, so `retry` asks the agent again and does not post this.
    const postable = refuseSize(event) ? null : event;
    if (ask && takesAnswer(ask))
      keepRefused(desk, [ask], { why: refusal.message, text: event.content, event: postable });
  });
}
