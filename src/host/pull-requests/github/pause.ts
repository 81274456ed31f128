// When the host must leave an API alone. Nothing sleeps: a call during a pause fails at once, with the reason.
import { HOUR, MINUTE, SECOND } from '../../../protocol/time.ts';
import type { Clock } from '../../core/clock.ts';
import type { ProblemError } from '../problem.ts';
import { messageIn, type Reply, rateLimited } from './problems.ts';
import type { Site } from './sites.ts';

/** Short, because a person's own retry is refused too. */
const MAX_OUTAGE_PAUSE_MS = 15 * SECOND;
/** GitHub counts requests by the hour, so a longer wait is a mistake. */
const MAX_LIMIT_PAUSE_MS = HOUR + MINUTE;

/** How long the headers say to wait. `now` is by GitHub's clock. */
function requestedWait({ status, headers }: Reply, now: number): number | undefined {
  const retryAfter = status >= 400 ? String(headers['retry-after']) : '';
  const waits = [
    /^\d+$/.test(retryAfter) ? Number(retryAfter) * SECOND : Date.parse(retryAfter) - now,
    headers['x-ratelimit-remaining'] === '0' ? Number(headers['x-ratelimit-reset']) * SECOND - now : Number.NaN,
  ].filter(Number.isFinite);
  return waits.length > 0 ? Math.max(SECOND, ...waits) : undefined;
}

/** Only its message tells a secondary limit without headers from a missing permission. */
const isLimit = (reply: Reply): boolean =>
  reply.status === 429 || (reply.status === 403 && /rate limit|abuse detection/i.test(messageIn(reply)));

export class Pause {
  readonly #site: Site;
  readonly #clock: Clock;
  #current: { error: ProblemError; awakeUntil: number; wallUntil: number } | undefined;
  #limitsInARow = 0;
  #outagesInARow = 0;

  constructor(site: Site, clock: Clock) {
    this.#site = site;
    this.#clock = clock;
  }

  throwIfPaused(): void {
    const pause = this.#current;
    // The host's clock stops while the machine sleeps, and the wall clock can be set back. Either ends a pause.
    if (pause && this.#clock.now() < pause.awakeUntil && Date.now() < pause.wallUntil) throw pause.error;
  }

  /** Throws if the reply is a rate limit. One that used up the last request is good, but starts a pause too. */
  noteReply(reply: Reply): void {
    if (reply.status < 500) this.#outagesInARow = 0;
    const now = Date.parse(String(reply.headers.date)) || Date.now();
    const wait = requestedWait(reply, now) ?? (isLimit(reply) ? MINUTE * 2 ** this.#limitsInARow++ : undefined);
    if (wait === undefined) {
      this.#limitsInARow = 0;
      return;
    }
    const ms = Math.min(wait, MAX_LIMIT_PAUSE_MS);
    const error = this.#start(rateLimited(this.#site, now + ms), ms);
    if (reply.status === 403 || reply.status === 429 || reply.status >= 500) throw error;
  }

  /** One failure starts no pause, or a single broken address would hold up every other pull request. */
  noteOutage(error: ProblemError): ProblemError {
    const earlier = this.#outagesInARow++;
    return earlier === 0 ? error : this.#start(error, Math.min(SECOND * 2 ** (earlier - 1), MAX_OUTAGE_PAUSE_MS));
  }

  #start(error: ProblemError, ms: number): ProblemError {
    this.#current = { error, awakeUntil: this.#clock.now() + ms, wallUntil: Date.now() + ms };
    return error;
  }
}
