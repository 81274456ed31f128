// Messages that are shown at once, and stay until the relay has them or their writer gives up.

import { useEffect } from 'react';
import type { Wilco } from '../../client/wilco.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import type { Attachment } from '../../protocol/files.ts';
import { randomHex } from '../../protocol/keys.ts';
import { readWriteKey } from '../../protocol/message-tags.ts';
import { SECOND } from '../../protocol/time.ts';
import { Store } from '../ui/store.ts';
import { useLive, useSession } from '../workspace/session.ts';
import type { Place } from './timeline.ts';

export interface Outgoing extends Place {
  text: string;
  /** Ask nobody who is not mentioned. */
  aside: boolean;
  files?: Attachment[];
}

export interface Pending extends Outgoing {
  /** The write key, by which a message is stored once however often it is sent. */
  key: string;
  /** Once it is stored. */
  id?: string;
  /** `isPassing`: it is sent again when the connection is back. */
  failure?: { message: string; isPassing: boolean };
}

const ITEM = 'wilco.outbox';

export const outbox = new Store<Pending[]>(JSON.parse(sessionStorage.getItem(ITEM) ?? '[]'));
const unsent = (): Pending[] => outbox.get().filter(({ id }) => !id);
outbox.subscribe(() => sessionStorage.setItem(ITEM, JSON.stringify(unsent())));

const update = (key: string, changes: Partial<Pending>): void =>
  outbox.set(outbox.get().map((it) => (it.key === key ? { ...it, ...changes } : it)));

export const discard = (key: string): void => outbox.set(outbox.get().filter((it) => it.key !== key));

async function attempt(wilco: Wilco, { key, channel, thread, text, aside, files }: Pending): Promise<void> {
  try {
    update(key, { id: (await wilco.send(channel, text, { key, aside, files, replyTo: thread })).id });
  } catch (error) {
    const isPassing = error instanceof WilcoError && error.code === 'network_error';
    // What was written after it waits with it, or would overtake it.
    const failed = unsent().filter((it) => it.key === key || (isPassing && it.channel === channel && !it.failure));
    for (const it of failed) update(it.key, { failure: { message: messageOf(error), isPassing } });
  }
}

let queue = Promise.resolve();

/** Sends all that is not refused, one at a time and in the order in which it was written. */
function flush(wilco: Wilco): void {
  for (const { key, failure } of unsent()) if (failure?.isPassing) update(key, { failure: undefined });
  const first = (): Pending | undefined => unsent().find(({ failure }) => !failure);
  queue = queue.then(async () => {
    for (let next = first(); next; next = first()) await attempt(wilco, next);
  });
}

export function send(wilco: Wilco, outgoing: Outgoing): void {
  outbox.set([...outbox.get(), { ...outgoing, key: randomHex(16) }]);
  flush(wilco);
}

export function sendAgain(wilco: Wilco, key: string): void {
  update(key, { failure: undefined });
  flush(wilco);
}

/** Looks after the outbox for as long as the app is open. */
export function useOutboxKeeper(): void {
  const { wilco, live } = useSession();
  useLive({
    // The stored message may come before the reply to its sending, and must not be shown twice.
    onEvent(event) {
      const key = event.pubkey === wilco.pubkey ? readWriteKey(event) : undefined;
      if (key && unsent().some((it) => it.key === key)) update(key, { id: event.id, failure: undefined });
    },
    onResume: () => flush(wilco),
  });
  useEffect(() => {
    // What a reload cut short.
    flush(wilco);
    const warn = (event: Event): void => void (unsent().length > 0 && event.preventDefault());
    addEventListener('beforeunload', warn);
    // A request can fail while the socket stands, and then nothing resumes.
    const timer = setInterval(() => live.connection.get().state === 'live' && flush(wilco), 5 * SECOND);
    return () => {
      removeEventListener('beforeunload', warn);
      clearInterval(timer);
    };
  }, [wilco, live]);
}
