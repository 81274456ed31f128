// Reads the workspace's log through the public client.
import type { NostrEvent, Wilco } from '../src/client/index.ts';
import { receiptSchema } from '../src/protocol/delivery-schemas.ts';
import { tagValue, tagValues } from '../src/protocol/event.ts';
import { Kind } from '../src/protocol/kinds.ts';
import { readReply } from '../src/protocol/message-tags.ts';
import type { History } from './history.ts';
import { toTrueTime } from './relay-clock.ts';

function replay(client: Wilco): Promise<NostrEvent[]> {
  const events: NostrEvent[] = [];
  return new Promise((resolve, reject) => {
    const subscription = client.subscribe({
      filters: [{ kinds: [Kind.message, Kind.receipt] }],
      afterSeq: 0,
      onEvent: (event) => events.push(event),
      onError: (error) => error.retryable || reject(error),
      onLive() {
        subscription.close();
        resolve(events);
      },
    });
  });
}

/** `who` shows only current keys, so `people` has the name for each key that a person has used. */
export async function readLog(
  client: Wilco,
  people: Array<[string, string]>,
): Promise<Pick<History, 'messages' | 'notices' | 'receipts'>> {
  const members = await client.call('who', {});
  const names = new Map([...people, ...members.map(({ pubkey, name }) => [pubkey, name] as const)]);
  const agents = new Set(members.filter(({ type }) => type === 'agent').map(({ name }) => name));
  const log: Awaited<ReturnType<typeof readLog>> = { messages: [], notices: [], receipts: [] };
  // An event's own time is in whole seconds. A notice is committed with the receipts before it, so use their finer
  // time.
  let at = 0;
  for (const event of await replay(client)) {
    if (event.kind === Kind.receipt) {
      const receipt = receiptSchema.parse(JSON.parse(event.content));
      at = toTrueTime(receipt.at, Date.now());
      if (agents.has(receipt.to)) log.receipts.push({ ...receipt, at });
      continue;
    }
    const { id, pubkey, content: text } = event;
    const reply = readReply(event);
    const location = { channel: tagValue(event, 'h') ?? '', thread: reply?.root ?? reply?.parent ?? id };
    const code = tagValue(event, 'notice');
    if (code) log.notices.push({ ...location, code, deliveries: tagValues(event, 'delivery'), at });
    else log.messages.push({ ...location, id, text, from: names.get(pubkey) ?? '' });
  }
  return log;
}
