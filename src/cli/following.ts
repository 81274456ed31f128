// `wilco read --follow`.
import { EventEmitter, on } from 'node:events';
import type { Wilco } from '../client/wilco.ts';
import type { NostrEvent } from '../protocol/event.ts';
import { Kind } from '../protocol/kinds.ts';
import { readMarks } from '../protocol/message-tags.ts';
import type { MessageView } from '../protocol/shapes.ts';
import { note } from './output.ts';
import { persist } from './persist.ts';
import { unlessNotFound } from './session.ts';

/** Each new message of a channel, once and in order, through any loss of the connection. */
export async function* newMessages(wilco: Wilco, channel: string, afterSeq: number): AsyncGenerator<MessageView> {
  const arrivals = new EventEmitter();
  let lost = false;
  const subscription = wilco.subscribe({
    filters: [{ kinds: [Kind.message], '#h': [channel] }],
    afterSeq,
    onEvent: (event) => arrivals.emit('event', event),
    onLive: ({ restored }) => {
      if (restored) note('The relay is back, from a backup. Read again to see what it has.');
      else if (lost) note('The relay is back.');
      lost = false;
    },
    onError: (error) => {
      if (!error.retryable) arrivals.emit('error', error);
      else if (!lost) note(`${error.message} Still following.`);
      lost = true;
    },
  });
  try {
    for await (const [event] of on(arrivals, 'event') as AsyncIterable<[NostrEvent]>) {
      // The first part of a long answer brings the others with it.
      if ((readMarks(event).part?.index ?? 1) > 1) continue;
      const message = await persist(() => wilco.call('messages.get', { id: event.id })).catch(unlessNotFound);
      if (message) yield message;
    }
  } finally {
    subscription.close();
  }
}
