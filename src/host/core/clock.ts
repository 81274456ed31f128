import { SECOND } from '../../protocol/time.ts';

/** The host's own clock, which pauses while the process is frozen or the machine sleeps. */
export interface Clock {
  /** Milliseconds since an arbitrary start. */
  now(): number;
  /** Calls `callback` after `ms`. Returns a function that cancels the call. */
  after(ms: number, callback: () => void): () => void;
}

const TICK_MS = SECOND / 4;
/** A longer gap between two ticks means that the process was not running. */
const MAX_TICK_MS = 2 * TICK_MS;
/** Node's timers overflow at 24 days. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export class AwakeClock implements Clock {
  #awakeMs = 0;
  #tickedAt = performance.now();
  readonly #ticker = setInterval(() => this.now(), TICK_MS).unref();

  now(): number {
    const at = performance.now();
    this.#awakeMs += Math.min(at - this.#tickedAt, MAX_TICK_MS);
    this.#tickedAt = at;
    return this.#awakeMs;
  }

  after(ms: number, callback: () => void): () => void {
    const due = this.now() + ms;
    const wait = (remaining: number): NodeJS.Timeout => setTimeout(check, Math.min(remaining, MAX_TIMER_MS));
    const check = (): void => {
      const remaining = due - this.now();
      if (remaining > 0) timer = wait(remaining);
      else callback();
    };
    let timer = wait(ms);
    return () => clearTimeout(timer);
  }

  close(): void {
    clearInterval(this.#ticker);
  }
}

/**
 * Calls `callback` when `signal` aborts, or at once if it already has. Returns a function that removes the listener.
 */
export function onAbort(signal: AbortSignal, callback: () => void): () => void {
  if (signal.aborted) callback();
  else signal.addEventListener('abort', callback, { once: true });
  return () => signal.removeEventListener('abort', callback);
}

/** Ends the sleeps on a controller's signal. Without a reason, each call would build an exception with a stack trace. */
export const wakeUp = (controller: AbortController): void => controller.abort('woken');

/** Resolves after `ms`, or as soon as `signal` aborts. */
export async function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  const cleanups: Array<() => void> = [];
  await new Promise<void>((wake) => {
    cleanups.push(clock.after(ms, wake));
    if (signal) cleanups.push(onAbort(signal, wake));
  });
  for (const cancel of cleanups) cancel();
}

/** Whether `work` resolves or rejects within `ms`. */
export function settlesWithin(clock: Clock, ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const cancel = clock.after(ms, () => resolve(false));
    const settled = (): void => {
      cancel();
      resolve(true);
    };
    work.then(settled, settled);
  });
}
