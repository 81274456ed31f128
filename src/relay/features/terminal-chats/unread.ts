// Loads a chat's unread messages. Reading them changes nothing: the host reports what it has passed to the chat.
import { type Delivery, isUnread } from '../../../ledger/delivery.ts';
import type { HostOutput } from '../../../protocol/host-operations.ts';
import { channelView } from '../../core/channel-view.ts';
import type { Queries } from '../../core/gated-store.ts';
import { messageView } from '../../core/message-view.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { loadAskText, loadTurn, planTurn, type TurnPlan } from '../turns/load.ts';

type UnreadItem = HostOutput<'unread'>['waiting'][number];
type UnreadPlan = Omit<UnreadItem, 'message' | 'turn'> & { message: string; plan: TurnPlan | undefined };

/** The limits for one fetch. They are separate, so that fyis cannot crowd out asks and results. */
const MAX_PER_FETCH = { work: 10, fyi: 30 };

function planUnread(tx: Transaction, delivery: Delivery): UnreadPlan {
  const { id, purpose, message, channel, chain, to } = delivery;
  const plan = purpose === 'fyi' ? undefined : planTurn(tx, [delivery]);
  const [result] = plan?.results ?? [];
  return {
    delivery: id,
    purpose,
    message,
    origin: tx.directory.currentKey(chain.origin),
    parties: chain.parties,
    external: chain.external,
    room: channelView(tx.directory, tx.channel(channel), to).name,
    outcome: result ? { to: result.from, state: result.state, explanation: result.explanation } : null,
    work: (result && plan?.request?.id) ?? null,
    plan: purpose === 'ask' ? plan : undefined,
  };
}

/** Returns nothing if the message was just deleted, which has also cancelled the delivery. */
async function loadText(
  node: RelayNode,
  { messages }: Queries,
  { message, plan, ...rest }: UnreadPlan,
): Promise<UnreadItem[]> {
  const text = plan?.request ? loadAskText(node, plan, plan.request) : messages.withAllParts(message);
  const [[first, ...parts], turn] = await Promise.all([text, plan && loadTurn(node, plan)]);
  return first ? [{ ...rest, message: messageView(node, first, ...parts), turn: turn ?? null }] : [];
}

export async function loadUnread(node: RelayNode, chat: string): Promise<HostOutput<'unread'>> {
  const { plans, more } = await node.store.read(chat, { type: 'readOwn' }, (tx) => {
    const all = tx.ledger.store.openTo(chat).filter(isUnread);
    const chosen = new Set([
      ...all.filter(({ purpose }) => purpose !== 'fyi').slice(0, MAX_PER_FETCH.work),
      ...all.filter(({ purpose }) => purpose === 'fyi').slice(0, MAX_PER_FETCH.fyi),
    ]);
    const plans = all.filter((delivery) => chosen.has(delivery)).map((delivery) => planUnread(tx, delivery));
    return { plans, more: all.length - plans.length };
  });
  const queries = node.store.query(chat, { type: 'readOwn' });
  return { waiting: (await Promise.all(plans.map((plan) => loadText(node, queries, plan)))).flat(), more };
}
