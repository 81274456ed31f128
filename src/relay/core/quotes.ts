import { messageView } from './message-view.ts';
import type { Call } from './operation.ts';

const QUOTE_LENGTH = 500;

/** Reads the messages of these deliveries at once, and gives the function that adds its text to each. */
export async function loadQuotes(
  { node, caller }: Call,
  deliveries: Array<{ message: string }>,
): Promise<<View extends { message: string }>(view: View) => View & { text: string }> {
  const { messages, log } = node.store.query(caller, { type: 'readAcrossChannels' });
  const found = await messages.revise(await log.byIds(deliveries.map(({ message }) => message)));
  const texts = new Map(found.map((it) => [it.entry.event.id, messageView(node, it).text.slice(0, QUOTE_LENGTH)]));
  return (view) => ({ ...view, text: texts.get(view.message) ?? '' });
}
