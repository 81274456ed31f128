// Outgoing messages. Each is shown at once, and stays here until the relay stores it or the user discards it.

import { useEffect } from 'react';
import type { Wilco } from '../../client/wilco.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import type { Attachment } from '../../protocol/files.ts';
import { randomHex } from '../../protocol/keys.ts';
import { readWriteKey } from '../../protocol/message-tags.ts';
import { SECOND } from '../../protocol/time.ts';
import { Store } from '../ui/store.ts';
import { useLive, useSession } from '../workspace/session.ts';
import type { ConversationRef } from './timeline.ts';

export interface OutgoingMessage extends ConversationRef {
  text: string;
  /** Ask only those who are mentioned. */
  aside: boolean;
  files?: Attachment[];
}

export interface OutboxItem extends OutgoingMessage {
  /** The write key. It makes the relay store the message once, however often it is sent. */
  key: string;
  /** The event id, once the relay has stored the message. */
  id?: string;
  /** `isPassing` means that the failure is temporary: the message is sent again when the connection is back. */
  failure?: { message: string; isPassing: boolean };
}

const STORAGE_KEY = 'wilco.outbox';

export const outbox = new Store<OutboxItem[]>(JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '[]'));
const listUnsent = (): OutboxItem[] => outbox.get().filter(({ id }) => !id);
outbox.subscribe(() => sessionStorage.setItem(STORAGE_KEY, JSON.stringify(listUnsent())));

const update = (key: string, changes: Partial<OutboxItem>): void =>
  outbox.set(outbox.get().map((it) => (it.key === key ? { ...it, ...changes } : it)));

export const discard = (key: string): void => outbox.set(outbox.get().filter((it) => it.key !== key));

async function trySend(wilco: Wilco, { key, channel, thread, text, aside, files }: OutboxItem): Promise<void> {
  try {
    update(key, { id: (await wilco.send(channel, text, { key, aside, files, replyTo: thread })).id });
  } catch (error) {
    // If the key was replaced, the message waits for the new one. Its write key holds for the whole account.
    const isPassing = error instanceof WilcoError && (error.code === 'network_error' || error.reason === 'replaced');
    // Later messages in the same channel wait too. Otherwise they would overtake this one.
    const failed = listUnsent().filter((it) => it.key === key || (isPassing && it.channel === channel && !it.failure));
    for (const it of failed) update(it.key, { failure: { message: messageOf(error), isPassing } });
  }
}

let queue = Promise.resolve();

/** Sends every message that was not refused, one at a time, in the order in which they were written. */
function flush(wilco: Wilco): void {
  for (const { key, failure } of listUnsent()) if (failure?.isPassing) update(key, { failure: undefined });
  const findNext = (): OutboxItem | undefined => listUnsent().find(({ failure }) => !failure);
  queue = queue.then(async () => {
    for (let next = findNext(); next; next = findNext()) await trySend(wilco, next);
  });
}

export function send(wilco: Wilco, outgoing: OutgoingMessage): void {
  outbox.set([...outbox.get(), { ...outgoing, key: randomHex(16) }]);
  flush(wilco);
}

export function resend(wilco: Wilco, key: string): void {
  update(key, { failure: undefined });
  flush(wilco);
}

/** Keeps sending the outbox for as long as the app is open. */
export function useOutboxSender(): void {
  const { wilco, live } = useSession();
  useLive({
    // The event may arrive before the reply to the send request, and the message must not be shown twice.
    onEvent(event) {
      const key = event.pubkey === wilco.pubkey ? readWriteKey(event) : undefined;
      if (key && listUnsent().some((it) => it.key === key)) update(key, { id: event.id, failure: undefined });
    },
    onResume: () => flush(wilco),
  });
  useEffect(() => {
    // Send whatever a reload interrupted.
    flush(wilco);
    const warn = (event: Event): void => void (listUnsent().length > 0 && event.preventDefault());
    addEventListener('beforeunload', warn);
    // A request can fail while the socket stays open, and then `onResume` never fires.
    const timer = setInterval(() => live.connection.get().state === 'live' && flush(wilco), 5 * SECOND);
    return () => {
      removeEventListener('beforeunload', warn);
      clearInterval(timer);
    };
  }, [wilco, live]);
}
