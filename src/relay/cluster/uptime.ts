// Time in which no node could write does not count against a host, because its heartbeats could not be stored.
import type { Outage } from '../../store/engine.ts';

/** How much of the time from `since` to `now` the relay was able to write. Breaks may overlap. */
export function uptime(since: number, now: number, breaks: Outage[]): number {
  let [total, from] = [0, since];
  for (const { began, ended } of breaks.toSorted((a, b) => a.began - b.began)) {
    total += Math.max(0, Math.min(began, now) - from);
    from = Math.max(from, ended);
  }
  return total + Math.max(0, now - from);
}
