// Adds the start of the message's text to views of deliveries.
import { messageView } from './message-view.ts';
import type { Call } from './operation.ts';

const MAX_QUOTE_LENGTH = 500;

/** Loads the messages of these deliveries together. Returns a function that adds the text to a delivery's view. */
export async function loadQuotes(
  { node, caller }: Call,
  deliveries: Array<{ message: string }>,
): Promise<<View extends { message: string }>(view: View) => View & { text: string }> {
  const { messages, log } = node.store.query(caller, { type: 'readAcrossChannels' });
  const found = await messages.withEdits(await log.byIds(deliveries.map(({ message }) => message)));
  const texts = new Map(found.map((it) => [it.entry.event.id, messageView(node, it).text.slice(0, MAX_QUOTE_LENGTH)]));
  return (view) => ({ ...view, text: texts.get(view.message) ?? '' });
}
