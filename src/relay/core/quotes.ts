// Adds the start of the message's text to views of deliveries.
import { limits } from '../../protocol/limits.ts';
import { takeWithin } from '../../store/sizes.ts';
import { messageView } from './message-view.ts';
import type { Call } from './operation.ts';

const MAX_QUOTE_LENGTH = 500;
const NOT_LOADED = '(a long message)';

/**
 * Loads the messages of these deliveries together, leaving out the largest if they are too much. Returns a function that
 * adds the text to a delivery's view.
 */
export async function loadQuotes(
  { node, caller }: Call,
  deliveries: Array<{ message: string }>,
): Promise<<View extends { message: string }>(view: View) => View & { text: string }> {
  const { messages, posts, log } = node.store.query(caller, { type: 'readAcrossChannels' });
  const sizes = await posts.sizes([...new Set(deliveries.map(({ message }) => message))]);
  const smallestFirst = [...sizes].map(([id, bytes]) => ({ id, bytes })).sort((a, b) => a.bytes - b.bytes);
  const fitting = takeWithin(smallestFirst, limits.historyBytes).map(({ id }) => id);
  const texts = new Map(smallestFirst.slice(fitting.length).map(({ id }) => [id, NOT_LOADED]));
  for (const it of await messages.withEdits(await log.byIds(fitting)))
    texts.set(it.entry.event.id, messageView(node, it).text.slice(0, MAX_QUOTE_LENGTH));
  return (view) => ({ ...view, text: texts.get(view.message) ?? '' });
}
