// The texts of what waits for a chat. Reading them changes nothing: its host reports what it has passed on.
import { type Delivery, isUnread } from '../../../ledger/delivery.ts';
import type { HostOutput } from '../../../protocol/host-operations.ts';
import { channelView } from '../../core/channel-view.ts';
import type { Queries } from '../../core/gated-store.ts';
import { messageView } from '../../core/message-view.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { loadTurn, planTurn, type TurnPlan } from '../turns/load.ts';

type Waiting = HostOutput<'unread'>['waiting'][number];
type Planned = Omit<Waiting, 'message' | 'turn'> & { message: string; plan: TurnPlan | undefined };

/** In one fetch. What calls for work is not crowded out by what merely rides along. */
const MOST = { work: 10, fyi: 30 };

function planned(tx: Transaction, delivery: Delivery): Planned {
  const { id, purpose, message, channel, chain, to } = delivery;
  const plan = purpose === 'fyi' ? undefined : planTurn(tx, [delivery]);
  const [result] = plan?.results ?? [];
  return {
    ...{ delivery: id, purpose, message, origin: chain.origin, parties: chain.parties },
    room: channelView(tx.directory, tx.channel(channel), to).name,
    outcome: result ? { to: result.from, state: result.state, explanation: result.explanation } : null,
    work: (result && plan?.request?.id) ?? null,
    plan: purpose === 'ask' ? plan : undefined,
  };
}

/** Nothing if it was deleted a moment ago, which has cancelled the delivery. */
async function withText(
  node: RelayNode,
  { messages }: Queries,
  { message, plan, ...rest }: Planned,
): Promise<Waiting[]> {
  const [[first, ...parts], turn] = await Promise.all([messages.whole(message), plan && loadTurn(node, plan)]);
  return first ? [{ ...rest, message: messageView(node, first, ...parts), turn: turn ?? null }] : [];
}

export async function unread(node: RelayNode, chat: string): Promise<HostOutput<'unread'>> {
  const { plans, more } = await node.store.read(chat, { type: 'readOwn' }, (tx) => {
    const all = tx.ledger.store.openTo(chat).filter(isUnread);
    const chosen = new Set([
      ...all.filter(({ purpose }) => purpose !== 'fyi').slice(0, MOST.work),
      ...all.filter(({ purpose }) => purpose === 'fyi').slice(0, MOST.fyi),
    ]);
    const plans = all.filter((delivery) => chosen.has(delivery)).map((delivery) => planned(tx, delivery));
    return { plans, more: all.length - plans.length };
  });
  const queries = node.store.query(chat, { type: 'readOwn' });
  return { waiting: (await Promise.all(plans.map((plan) => withText(node, queries, plan)))).flat(), more };
}
