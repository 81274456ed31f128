// What the relay infers for those who do not say which delivery they mean: people and outside agents.
import { isOpen, type State } from '../protocol/delivery.ts';
import type { Delivery, Place } from './delivery.ts';
import type { Ledger } from './ledger.ts';
import { workOf } from './turns.ts';

/** The holder of an attempt that no lease backs. */
const INFERRED = 'inferred';

/** Whether its recipient is meant to see a delivery. Of the held ones, only those that wait for the recipient itself. */
export function isShown({ state, reason }: { state: State; reason: string | null }): boolean {
  if (state === 'held') return reason === 'offline' || reason === 'delegated';
  return state !== 'cancelled' && state !== 'declined';
}

/**
 * The deliveries that a message with no marks replies to, among the recipient's deliveries in that conversation.
 * A reply to one of them is for that one. Any other is for all that it can have seen, since clients answer several at once.
 */
export function repliedTo(nearby: Delivery[], parent: string | null): Delivery[] {
  const asks = nearby.filter((delivery) => delivery.purpose === 'ask' && isShown(delivery));
  const direct = asks.filter(({ message }) => message === parent);
  return direct.length > 0 ? direct : asks.filter(({ state, reached }) => reached || state !== 'held');
}

/** What an unstamped write was caused by: the work at hand where it was written, else any work at hand. */
export function inheritedCause(ledger: Ledger, agent: string, { thread }: Place): Delivery | undefined {
  const open = ledger.store.openTo(agent);
  const working = open.filter(({ state }) => state === 'working');
  const atHand = [...working, ...open.filter(({ state }) => state === 'offered')];
  const found = atHand.find(({ session }) => session.thread === thread) ?? working[0];
  return found && workOf(ledger.store, found);
}

/** The event was pushed to an outside agent. A result that nothing waits on needs no more than that. */
export function pushed(ledger: Ledger, delivery: Delivery): void {
  const awaitedBy = delivery.cause === null ? undefined : ledger.store.get(delivery.cause);
  const owesAnswer = awaitedBy?.hold === 'delegated' && delivery.about !== null && !isOpen(delivery.about.state);
  const done = delivery.purpose === 'result' && delivery.state === 'queued' && !owesAnswer;
  ledger.apply(delivery.id, { type: done ? 'ack' : 'offer' });
}

/** An outside agent reacted or typed: it is working. */
export function showsWork(ledger: Ledger, { id }: Delivery): void {
  const { state } = ledger.apply(id, { type: 'claim', holder: INFERRED, turn: id }) ?? {};
  if (state === 'working')
    ledger.apply(id, { type: 'progress', holder: INFERRED, quietMs: 0, tool: null, approvals: [] });
}
