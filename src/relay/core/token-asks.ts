// What belongs to a token. Other people write in its Solo chats too, so this goes by the ledger, and never by channel.
import type { Delivery } from '../../ledger/delivery.ts';
import type { UnitOfWork } from '../../store/unit-of-work.ts';

/** A token's deliveries of one message. There are several if the ask was handed over. */
export const asksOfToken = (data: UnitOfWork, token: string, message: string): Delivery[] =>
  data.deliveries.where('message', message).filter(({ from, purpose }) => from === token && purpose === 'ask');

/** Whether a message is one of a token's asks, or the answer to one. Each of its asks starts a thread. */
export function isInAskOfToken(data: UnitOfWork, token: string, message: string): boolean {
  const thread = data.events.get(message)?.thread;
  const asks = thread ? asksOfToken(data, token, thread) : [];
  return asks.some((ask) => ask.message === message || ask.answer === message);
}
