// `wilco read --follow`.
import { EventEmitter, on } from 'node:events';
import type { Wilco } from '../client/wilco.ts';
import type { NostrEvent } from '../protocol/event.ts';
import { Kind } from '../protocol/kinds.ts';
import { readMessageTags } from '../protocol/message-tags.ts';
import type { MessageView } from '../protocol/shapes.ts';
import { note } from './output.ts';
import { keepTrying } from './retry.ts';
import { ignoreNotFound } from './session.ts';

/** Yields each new message of a channel once and in order, even across lost connections. */
export async function* followMessages(wilco: Wilco, channel: string, afterSeq: number): AsyncGenerator<MessageView> {
  const arrivals = new EventEmitter();
  let isDisconnected = false;
  const subscription = wilco.subscribe({
    filters: [{ kinds: [Kind.message], '#h': [channel] }],
    afterSeq,
    onEvent: (event) => arrivals.emit('event', event),
    onLive: ({ restored }) => {
      if (restored)
        note('The relay was restored from a backup. Run `wilco read` again to see which messages it has now.');
      else if (isDisconnected) note('The relay is back.');
      isDisconnected = false;
    },
    onError: (error) => {
      if (!error.retryable) arrivals.emit('error', error);
      else if (!isDisconnected) note(`${error.message} Still following.`);
      isDisconnected = true;
    },
  });
  try {
    for await (const [event] of on(arrivals, 'event') as AsyncIterable<[NostrEvent]>) {
      // Fetching the first part of a long answer returns all its parts, so skip the later ones.
      if ((readMessageTags(event).part?.index ?? 1) > 1) continue;
      const message = await keepTrying(() => wilco.call('messages.get', { id: event.id })).catch(ignoreNotFound);
      if (message) yield message;
    }
  } finally {
    subscription.close();
  }
}
