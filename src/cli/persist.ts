import { setTimeout as sleep } from 'node:timers/promises';
import { WilcoError } from '../protocol/errors.ts';
import { SECOND } from '../protocol/time.ts';
import { note } from './output.ts';

/** Repeats a call until the relay takes it, so that a command which waits can outlast a restart. */
export async function persist<Result>(call: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
  for (let told = false; ; told = true) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof WilcoError && error.retryable) || signal?.aborted) throw error;
      if (!told) note(`${error.message} Still trying.`);
      await sleep(error.retryInMs ?? SECOND);
    }
  }
}
