// People and outside agents do not say which delivery they are acting on, so the relay infers it.
import { isOpen, type State } from '../protocol/delivery.ts';
import type { Delivery, Place } from './delivery.ts';
import type { Ledger } from './ledger.ts';
import { workOf } from './turns.ts';

/** The claim holder for an attempt that has no lease. */
const INFERRED = 'inferred';

/** Whether the recipient should see a delivery. A held delivery is shown only if it waits for the recipient itself. */
export function isVisibleToRecipient({ state, reason }: { state: State; reason: string | null }): boolean {
  if (state === 'held') return reason === 'offline' || reason === 'delegated';
  return state !== 'cancelled' && state !== 'declined';
}

/**
 * The asks that a message with no `answer` tag replies to, among the recipient's deliveries in that conversation. A
 * direct reply answers only its parent. Any other message answers every ask that the recipient could have seen, because
 * clients answer several asks at once.
 */
export function asksRepliedTo(nearby: Delivery[], parent: string | null): Delivery[] {
  const asks = nearby.filter((delivery) => delivery.purpose === 'ask' && isVisibleToRecipient(delivery));
  const direct = asks.filter(({ message }) => message === parent);
  return direct.length > 0 ? direct : asks.filter(({ state, reached }) => reached || state !== 'held');
}

/** The cause of a write with no `turn` tag: the agent's current work in that thread, or else any work in progress. */
export function inheritedCause(ledger: Ledger, agent: string, { thread }: Place): Delivery | undefined {
  const open = ledger.store.openTo(agent);
  const working = open.filter(({ state }) => state === 'working');
  const current = [...working, ...open.filter(({ state }) => state === 'offered')];
  const found = current.find(({ session }) => session.thread === thread) ?? working[0];
  return found && workOf(ledger.store, found);
}

/** Records that the event was pushed to an outside agent. That closes a result, unless an ask is waiting for it. */
export function recordPushed(ledger: Ledger, delivery: Delivery): void {
  const awaitedBy = delivery.cause === null ? undefined : ledger.store.get(delivery.cause);
  const owesAnswer = awaitedBy?.hold === 'delegated' && delivery.about !== null && !isOpen(delivery.about.state);
  const done = delivery.purpose === 'result' && delivery.state === 'queued' && !owesAnswer;
  ledger.apply(delivery.id, { type: done ? 'ack' : 'offer' });
}

/** An outside agent reacted or typed, which shows that it is working. */
export function recordWorking(ledger: Ledger, { id }: Delivery): void {
  const { state } = ledger.apply(id, { type: 'claim', holder: INFERRED, turn: id }) ?? {};
  if (state === 'working')
    ledger.apply(id, { type: 'progress', holder: INFERRED, quietMs: 0, tool: null, approvals: [] });
}
