// A client for a hosted agent, whose key stays with its host.

import { WilcoError } from '../protocol/errors.ts';
import { SECOND } from '../protocol/time.ts';
import type { MemoryRoute } from './memory.ts';
import type { Route } from './route.ts';
import type { WatchOptions } from './watch.ts';
import { Wilco } from './wilco.ts';

/** Calls and signs on the agent's behalf. */
export type HostProxy = Pick<Route, 'pubkey' | 'now' | 'call' | 'publish'> & Partial<MemoryRoute>;

const MIN_POLL_MS = 50;
const MAX_POLL_MS = SECOND / 2;

/** Polls, because the relay sends hints only to a socket that has signed in with a key. */
async function poll({ check, signal }: WatchOptions): Promise<void> {
  for (let pause = MIN_POLL_MS; !signal?.aborted; pause = Math.min(2 * pause, MAX_POLL_MS)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    try {
      if (await check()) return;
    } catch (error) {
      if (!(error instanceof WilcoError && error.retryable)) throw error;
    }
  }
}

function needsKey(): never {
  throw new WilcoError('auth_error', 'That needs a secret key, and your host keeps yours. Ask your owner to do it.');
}

function cannotFollow(): never {
  const fix = 'Leave out --follow or --watch. You will be woken when there is a message for you.';
  throw new WilcoError('user_error', `A hosted agent cannot follow live events. ${fix}`);
}

export const createKeylessClient = (proxy: HostProxy): Wilco =>
  new Wilco({
    pubkey: proxy.pubkey,
    now: () => proxy.now(),
    call: (name, input) => proxy.call(name, input),
    publish: (template, key) =>
      proxy.publish(template, key).catch((error) => {
        if (error instanceof WilcoError && error.code === 'network_error') return proxy.publish(template, key);
        throw error;
      }),
    recall: (query) => proxy.recall?.(query) ?? needsKey(),
    memorize: (note) => proxy.memorize?.(note) ?? needsKey(),
    upload: needsKey,
    download: needsKey,
    sign: needsKey,
    attest: needsKey,
    watch: poll,
    subscribe: cannotFollow,
  });
