// The loop that keeps the lease and claims work. Hints only make the next heartbeat come sooner.
import type { Logger } from 'pino';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import type { HostInput, HostOutput } from '../../protocol/host-operations.ts';
import { SECOND } from '../../protocol/time.ts';
import { type Clock, settlesWithin, sleep } from '../core/clock.ts';
import type { RelayLink } from './relay-link.ts';

export interface HeartbeatParts {
  link: Pick<RelayLink, 'call' | 'followHints'>;
  identity: Pick<HostInput<'heartbeat'>, 'instance' | 'replaces'>;
  /** Until the relay has told its own. */
  leaseMs: number;
  clock: Clock;
  log: Logger;
  /** Told what is wrong whenever that changes, and null when all is well again. */
  onTrouble(trouble: string | null): void;
}

export type HeartbeatReport = Pick<
  HostInput<'heartbeat'>,
  'mode' | 'roster' | 'runtimes' | 'turns' | 'commandsDone' | 'chats'
>;
export type HeartbeatReply = HostOutput<'heartbeat'>;

export interface Reporter {
  report(): HeartbeatReport;
  apply(report: HeartbeatReport, reply: HeartbeatReply): void;
  noteRelayAway(): void;
}

/** How one heartbeat went: with its failure, if it had one. */
class Outcome {
  settle: (failure?: unknown) => void = () => undefined;
  readonly settled = new Promise<unknown>((resolve) => {
    this.settle = resolve;
  });
}

/** The relay takes an agent that is left out to be asleep, so a heartbeat does not grow with those that are. */
const isWorthTelling = ({ status, hold, restarts, error, usage }: HeartbeatReport['runtimes'][number]): boolean =>
  status !== 'asleep' || Boolean(hold || restarts || error || usage?.turns || usage?.tokens || usage?.costUsd);

const PAUSE_AFTER_FAILURE = SECOND;
const GOODBYE_TIMEOUT = 2 * SECOND;

export class Heartbeat {
  readonly #parts: HeartbeatParts;
  #leaseMs: number;
  #beat = 0;
  #hurry = new AbortController();
  #current = new Outcome();
  #next = new Outcome();
  #hints: { close(): void } | undefined;
  /** The last failure, so that the log has one line for an outage and not one a second. */
  #trouble: string | undefined;
  #closed = false;

  constructor(parts: HeartbeatParts) {
    this.#parts = parts;
    this.#leaseMs = parts.leaseMs;
  }

  /** Beats until `goodbye`. Resolves at the first heartbeat that is accepted, and rejects if a refusal comes first. */
  start(dispatcher: Reporter): Promise<void> {
    return new Promise((accepted, refused) => void this.#loop(dispatcher, accepted, refused));
  }

  hurry(): void {
    this.#hurry.abort();
  }

  /** Resolves once the relay has heard how things stand now, and its reply is applied. */
  async exchange(): Promise<void> {
    this.hurry();
    const failure = await this.#next.settled;
    if (failure) throw failure;
  }

  /** Waits for any news that the relay has hinted at or that is on its way, unless the relay is away. */
  async caughtUp(patience: number): Promise<void> {
    const { settled } = this.#hurry.signal.aborted ? this.#next : this.#current;
    if (this.#trouble === undefined) await settlesWithin(this.#parts.clock, patience, settled);
  }

  /** Ends the lease. A heartbeat that is still in flight has a lower number, and so does no harm. */
  async goodbye(last: HeartbeatReport): Promise<void> {
    this.#closed = true;
    this.#hints?.close();
    this.hurry();
    try {
      await this.#send({ ...last, mode: 'goodbye' }, GOODBYE_TIMEOUT);
    } catch (error) {
      this.#parts.log.warn(`The relay did not hear the goodbye, so the lease will lapse: ${messageOf(error)}`);
    }
  }

  async #loop(dispatcher: Reporter, accepted: () => void, refused: (error: unknown) => void): Promise<void> {
    const { clock } = this.#parts;
    while (!this.#closed) {
      this.#hurry = new AbortController();
      [this.#current, this.#next] = [this.#next, new Outcome()];
      const sentAt = clock.now();
      let pause = this.#leaseMs / 3;
      try {
        const report = dispatcher.report();
        const reply = await this.#send(report, Math.ceil(this.#leaseMs / 2));
        if (this.#closed) return;
        this.#leaseMs = reply.leaseMs;
        pause = reply.leaseMs / 3;
        dispatcher.apply(report, reply);
        this.#followHints();
        this.#noteTrouble(undefined);
        this.#current.settle();
        accepted();
      } catch (error) {
        pause = Math.min(pause, PAUSE_AFTER_FAILURE);
        dispatcher.noteRelayAway();
        this.#noteTrouble(messageOf(error));
        this.#current.settle(error);
        if (!(error instanceof WilcoError && error.retryable)) refused(error);
      }
      await sleep(clock, Math.max(0, sentAt + pause - clock.now()), this.#hurry.signal);
    }
  }

  #send(report: HeartbeatReport, timeoutMs: number): Promise<HeartbeatReply> {
    const { link, identity } = this.#parts;
    // The link may send copies, and their one number keeps it one heartbeat.
    const beat = ++this.#beat;
    const runtimes = report.runtimes.filter(isWorthTelling);
    return link.call('heartbeat', () => ({ ...identity, ...report, runtimes, beat }), { timeoutMs });
  }

  #followHints(): void {
    this.#hints ??= this.#parts.link.followHints(
      () => this.hurry(),
      (error) => {
        if (error.retryable) return;
        this.#parts.log.error(
          `The relay refused to send hints, so work waits for the next heartbeat: ${error.message}`,
        );
        this.#hints = undefined;
      },
    );
  }

  #noteTrouble(trouble: string | undefined): void {
    if (trouble === this.#trouble) return;
    this.#trouble = trouble;
    this.#parts.onTrouble(trouble ?? null);
    if (trouble === undefined) this.#parts.log.info('The relay accepts heartbeats again.');
    else this.#parts.log.warn(`A heartbeat failed: ${trouble}`);
  }
}
