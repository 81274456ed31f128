// The signals and time limits for stopping a keeper, a relay or a host.
import { SECOND } from '../../protocol/time.ts';

/** How long running turns get to finish. */
export const TURN_GRACE_MS = 10 * SECOND;
/** How long a service gets to close, after the grace period, before it is killed. */
export const CLOSE_TIMEOUT_MS = 10 * SECOND;

export const stopSignal = (now: boolean): NodeJS.Signals => (now ? 'SIGQUIT' : 'SIGTERM');

/** Calls `stop` on each stop signal. `now` is true for SIGQUIT and for a second Ctrl-C. */
export function onStopSignal(stop: (now: boolean) => void): void {
  let interrupts = 0;
  process.on('SIGINT', () => stop(++interrupts > 1));
  process.on('SIGTERM', () => stop(false));
  process.on('SIGHUP', () => stop(false));
  process.on('SIGQUIT', () => stop(true));
  // Node ignores this, so that a write past a limit on file size just fails. Running a command with execa undoes that.
  process.on('SIGXFSZ', () => undefined);
}
