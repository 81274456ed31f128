import { WilcoError } from '../protocol/errors.ts';
import type { WireFilter } from '../protocol/filter.ts';
import { SECOND } from '../protocol/time.ts';
import { Subscription } from './subscription.ts';
import type { Transport } from './transport.ts';

export interface WatchOptions {
  /** Events that hint that `check` may find something new. */
  filters: WireFilter[];
  /** Reads the current state, and returns true to stop watching. Calls never overlap. */
  check: () => Promise<boolean>;
  signal?: AbortSignal;
}

/** Runs `check` after every hint and reconnection, until it returns true or `signal` aborts. */
export async function watch(transport: Transport, { filters, check, signal }: WatchOptions): Promise<void> {
  let hinted = false;
  let failure: WilcoError | undefined;
  let wake: (() => void) | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;
  const hint = (): void => {
    hinted = true;
    wake?.();
  };
  const onError = (error: WilcoError): void => {
    if (error.retryable) return;
    failure = error;
    hint();
  };
  const subscription = new Subscription(transport, { filters, onEvent: hint, onLive: hint, onError });
  signal?.addEventListener('abort', hint);
  try {
    while (!signal?.aborted) {
      if (failure) throw failure;
      if (!hinted) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
        continue;
      }
      hinted = false;
      try {
        if (await check()) return;
      } catch (error) {
        if (!(error instanceof WilcoError && error.retryable)) throw error;
        clearTimeout(retry);
        retry = setTimeout(hint, error.retryInMs ?? SECOND);
      }
    }
  } finally {
    clearTimeout(retry);
    signal?.removeEventListener('abort', hint);
    subscription.close();
  }
}
