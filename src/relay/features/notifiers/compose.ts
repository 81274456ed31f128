// A batch of news as one push.
import { waitingApprovals } from '../../../ledger/delivery.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import type { Push } from '../../../protocol/notifiers.ts';
import { messageView } from '../../core/message-view.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Batch } from './queue.ts';

const MOST_NAMED = 5;
const LONGEST_LINE = 600;
const LONGEST_TEXT = 500;

const clipped = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;

function lineOf(news: Batch['news']): string {
  const [{ type, cause }] = news;
  const names = [...new Set(news.map(({ subject }) => subject))].sort();
  const others = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  const who = names.slice(0, MOST_NAMED).join(', ') + others;
  const isOne = news.length === 1;
  const messages = isOne ? 'A message' : `${news.length} messages`;
  switch (type) {
    case 'escalation':
      return `${messages} for ${who} ${isOne ? 'is' : 'are'} stuck: ${cause}`;
    case 'approval':
      return `${who} waits for your approval${isOne ? '' : ` in ${news.length} turns`}. ${cause}`;
    case 'finished':
      return isOne ? `${who} has finished. ${cause}` : `${who} has finished ${news.length} of your requests.`;
    case 'workflow':
      return `${isOne ? 'A run' : `${news.length} runs`} of ${who} failed: ${cause}`;
    default:
      return `${messages} for ${who} ended as ${cause}`;
  }
}

/** It is read as it is now, so nothing leaves that has been deleted since, or that the person may no longer read. */
async function textOf(node: RelayNode, { notifier, news: [{ type, about, message }] }: Batch): Promise<string | null> {
  const { store } = node;
  if (type === 'approval') {
    const delivery = await store.readAsRelay(({ data }) => data.deliveries.get(about?.delivery ?? ''));
    return (delivery && waitingApprovals(delivery)[0]?.command) ?? null;
  }
  const [first] = message === null ? [] : await store.queryAsRelay().messages.whole(message);
  const mayRead = first && mayReadChannel(store.directory, notifier.person, first.entry.channel ?? '');
  return mayRead ? messageView(node, first).text : null;
}

export async function compose(node: RelayNode, batch: Batch): Promise<Push> {
  const { notifier, news } = batch;
  const [{ id, type, message }] = news;
  const text = notifier.withText ? await textOf(node, batch) : null;
  const elsewhere = type === 'workflow' ? 'workflows' : 'needs-you';
  return {
    // News that joins between two tries makes it another push.
    id: `${id.slice(0, 24)}-${news.length}`,
    type,
    line: clipped(lineOf(news), LONGEST_LINE),
    link: `${node.addresses.url}/${message === null ? elsewhere : `m/${message}`}`,
    count: news.length,
    text: text && clipped(text, LONGEST_TEXT),
  };
}
