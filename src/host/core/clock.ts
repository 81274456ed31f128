import { SECOND } from '../../protocol/time.ts';

/** The host's own time, which stands still while the host is frozen or its machine sleeps. */
export interface Clock {
  /** Milliseconds since some start. */
  now(): number;
  /** Returns the function that calls it off. */
  after(ms: number, act: () => void): () => void;
}

const TICK = SECOND / 4;
/** A longer gap between two ticks means that the process was not running. */
const LONGEST_TICK = 2 * TICK;
/** Node's timers overflow at 24 days. */
const LONGEST_TIMER = 2 ** 31 - 1;

export class AwakeClock implements Clock {
  #awake = 0;
  #tickedAt = performance.now();
  readonly #ticker = setInterval(() => this.now(), TICK).unref();

  now(): number {
    const at = performance.now();
    this.#awake += Math.min(at - this.#tickedAt, LONGEST_TICK);
    this.#tickedAt = at;
    return this.#awake;
  }

  after(ms: number, act: () => void): () => void {
    const due = this.now() + ms;
    const wait = (left: number): NodeJS.Timeout => setTimeout(check, Math.min(left, LONGEST_TIMER));
    const check = (): void => {
      const left = due - this.now();
      if (left > 0) timer = wait(left);
      else act();
    };
    let timer = wait(ms);
    return () => clearTimeout(timer);
  }

  close(): void {
    clearInterval(this.#ticker);
  }
}

/** Calls `act` when `signal` aborts, or at once if it has. Returns the function that calls it off. */
export function onAbort(signal: AbortSignal, act: () => void): () => void {
  if (signal.aborted) act();
  else signal.addEventListener('abort', act, { once: true });
  return () => signal.removeEventListener('abort', act);
}

/** Resolves after `ms`, or as soon as `signal` aborts. */
export async function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  const callOffs: Array<() => void> = [];
  await new Promise<void>((wake) => {
    callOffs.push(clock.after(ms, wake));
    if (signal) callOffs.push(onAbort(signal, wake));
  });
  for (const callOff of callOffs) callOff();
}

/** Whether `work` settles, either way, within `ms`. */
export function settlesWithin(clock: Clock, ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const callOff = clock.after(ms, () => resolve(false));
    const settled = (): void => {
      callOff();
      resolve(true);
    };
    work.then(settled, settled);
  });
}
