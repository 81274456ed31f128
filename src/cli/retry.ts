import { setTimeout as sleep } from 'node:timers/promises';
import { WilcoError } from '../protocol/errors.ts';
import { SECOND } from '../protocol/time.ts';
import { note } from './output.ts';

/** Retries a call until the relay accepts it, so that a waiting command survives a restart of the relay. */
export async function keepTrying<Result>(call: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
  for (let hasReported = false; ; hasReported = true) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof WilcoError && error.retryable) || signal?.aborted) throw error;
      if (!hasReported) note(`${error.message} Still trying.`);
      await sleep(error.retryInMs ?? SECOND);
    }
  }
}
