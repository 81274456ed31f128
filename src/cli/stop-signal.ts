import { DAY } from '../protocol/time.ts';

/** Node's timers overflow a little beyond this. */
const MAX_TIMER_MS = 24 * DAY;

/** Aborts at the timeout or on Ctrl-C. Either only stops the waiting: the delivery stays open. */
export function createStopSignal(timeout: number | undefined): AbortSignal {
  const controller = new AbortController();
  if (timeout) setTimeout(() => controller.abort(), Math.min(timeout, MAX_TIMER_MS)).unref();
  process.once('SIGINT', () => controller.abort());
  return controller.signal;
}
