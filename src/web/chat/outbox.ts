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

/** One at a time, so that they arrive in the order in which they were written. */
let queue = Promise.resolve();

export function transmit(wilco: Wilco, { key, channel, thread, text, aside, files }: Pending): void {
  update(key, { failure: undefined });
  queue = queue.then(async () => {
    try {
      update(key, { id: (await wilco.send(channel, text, { key, aside, files, replyTo: thread })).id });
    } catch (error) {
      const isPassing = error instanceof WilcoError && error.code === 'network_error';
      update(key, { failure: { message: messageOf(error), isPassing } });
    }
  });
}

export function send(wilco: Wilco, outgoing: Outgoing): void {
  const pending = { ...outgoing, key: randomHex(16) };
  outbox.set([...outbox.get(), pending]);
  transmit(wilco, pending);
}

function sendAgain(wilco: Wilco): void {
  for (const pending of unsent()) if (pending.failure?.isPassing) transmit(wilco, pending);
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
    onResume: () => sendAgain(wilco),
  });
  useEffect(() => {
    // What a reload cut short.
    for (const pending of unsent()) if (pending.failure?.isPassing !== false) transmit(wilco, pending);
    const warn = (event: Event): void => void (unsent().length > 0 && event.preventDefault());
    addEventListener('beforeunload', warn);
    // A request can fail while the socket stands, and then nothing resumes.
    const timer = setInterval(() => live.connection.get().state === 'live' && sendAgain(wilco), 5 * SECOND);
    return () => {
      removeEventListener('beforeunload', warn);
      clearInterval(timer);
    };
  }, [wilco, live]);
}
