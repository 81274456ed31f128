// How a keeper, a relay and a host are asked to end.
import { SECOND } from '../../protocol/time.ts';

/** How long running turns get to finish. */
export const GRACE = 10 * SECOND;
/** How much longer a part may take to close before it is killed. */
export const CLOSING = 10 * SECOND;

export const endSignal = (now: boolean): NodeJS.Signals => (now ? 'SIGQUIT' : 'SIGTERM');

/** Calls `end` at each signal to end. SIGQUIT, or a second Ctrl-C, means now. */
export function onEndSignal(end: (now: boolean) => void): void {
  let interrupts = 0;
  process.on('SIGINT', () => end(++interrupts > 1));
  process.on('SIGTERM', () => end(false));
  process.on('SIGHUP', () => end(false));
  process.on('SIGQUIT', () => end(true));
}
