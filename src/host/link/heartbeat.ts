// The loop that renews the lease and claims work. A hint only makes the next heartbeat come sooner.
import type { Logger } from 'pino';
import type { HostRefusal } from '../../home/host-stops.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import type { HostInput, HostOutput } from '../../protocol/host-operations.ts';
import { SECOND } from '../../protocol/time.ts';
import { type Clock, settlesWithin, sleep, wakeUp } from '../core/clock.ts';
import { explainToHost, hasAccessEnded } from './access.ts';
import type { RelayLink } from './relay-link.ts';

export interface HeartbeatDeps {
  link: Pick<RelayLink, 'call' | 'followHints'>;
  identity: Pick<HostInput<'heartbeat'>, 'instance' | 'replaces'>;
  /** Used until the relay replies with its own lease length. */
  leaseMs: number;
  clock: Clock;
  log: Logger;
  /** Called with the error whenever it changes, and with null when heartbeats succeed again. */
  onProblem(problem: string | null): void;
}

export type HeartbeatReport = Pick<
  HostInput<'heartbeat'>,
  | 'mode'
  | 'directoryVersion'
  | 'ownerKey'
  | 'runtimes'
  | 'confinement'
  | 'coreMemory'
  | 'turns'
  | 'followUps'
  | 'commandsDone'
  | 'chats'
>;
export type HeartbeatReply = HostOutput<'heartbeat'>;

export interface HeartbeatReporter {
  report(): HeartbeatReport;
  apply(report: HeartbeatReport, reply: HeartbeatReply): void;
  onRelayUnreachable(): void;
  /** Called once, if the host is unpaired or its owner is removed. No heartbeat follows. */
  onAccessEnded?(refusal: HostRefusal): void;
}

/** The result of one heartbeat. `settled` resolves with the error if it failed, and never rejects. */
class PendingHeartbeat {
  settle: (failure?: unknown) => void = () => undefined;
  readonly settled = new Promise<unknown>((resolve) => {
    this.settle = resolve;
  });
}

/** The relay treats an omitted agent as asleep, so sleeping agents need not make a heartbeat larger. */
const needsReporting = ({ status, hold, restarts, error, usage }: HeartbeatReport['runtimes'][number]): boolean =>
  status !== 'asleep' || Boolean(hold || restarts || error || usage?.turns || usage?.tokens || usage?.costUsd);

const RETRY_DELAY_MS = SECOND;
const GOODBYE_TIMEOUT_MS = 2 * SECOND;

export class Heartbeat {
  readonly #deps: HeartbeatDeps;
  #leaseMs: number;
  #beat = 0;
  #wakeUp = new AbortController();
  #current = new PendingHeartbeat();
  #next = new PendingHeartbeat();
  #hints: { close(): void } | undefined;
  /** The last error, so that an outage is logged once and not every second. */
  #problem: string | undefined;
  #closed = false;

  constructor(deps: HeartbeatDeps) {
    this.#deps = deps;
    this.#leaseMs = deps.leaseMs;
  }

  /**
   * Sends heartbeats until `goodbye`. Resolves when the first is accepted, and rejects if one is refused before that.
   */
  start(reporter: HeartbeatReporter): Promise<void> {
    return new Promise((onAccepted, onRefused) => void this.#loop(reporter, onAccepted, onRefused));
  }

  sendSoon(): void {
    wakeUp(this.#wakeUp);
  }

  /** Sends a heartbeat now. Resolves once the relay has the current state and its reply has been applied. */
  async sendAndWait(): Promise<void> {
    this.sendSoon();
    const failure = await this.#next.settled;
    if (failure) throw failure;
  }

  /** Waits for a heartbeat that is in flight or requested by a hint. Returns at once if heartbeats are failing. */
  async waitForPending(timeoutMs: number): Promise<void> {
    const { settled } = this.#wakeUp.signal.aborted ? this.#next : this.#current;
    if (this.#problem === undefined) await settlesWithin(this.#deps.clock, timeoutMs, settled);
  }

  /** Ends the lease. A heartbeat still in flight has a lower number, so it cannot renew the lease. */
  async goodbye(last: HeartbeatReport): Promise<void> {
    if (this.#closed) return;
    this.#close();
    try {
      await this.#send({ ...last, mode: 'goodbye' }, GOODBYE_TIMEOUT_MS);
    } catch (error) {
      this.#deps.log.warn(
        `Cannot tell the relay that the host is stopping, so its lease will expire instead: ${messageOf(error)}`,
      );
    }
  }

  #close(): void {
    this.#closed = true;
    this.#hints?.close();
    this.sendSoon();
  }

  async #loop(reporter: HeartbeatReporter, onAccepted: () => void, onRefused: (error: unknown) => void): Promise<void> {
    const { clock } = this.#deps;
    while (!this.#closed) {
      this.#wakeUp = new AbortController();
      [this.#current, this.#next] = [this.#next, new PendingHeartbeat()];
      const sentAt = clock.now();
      let delay = this.#leaseMs / 3;
      try {
        const report = reporter.report();
        const reply = await this.#send(report, Math.ceil(this.#leaseMs / 2));
        if (this.#closed) return;
        this.#leaseMs = reply.leaseMs;
        delay = reply.leaseMs / 3;
        reporter.apply(report, reply);
        this.#followHints();
        this.#recordProblem(undefined);
        this.#current.settle();
        onAccepted();
      } catch (thrown) {
        const error = explainToHost(thrown);
        delay = Math.min(delay, RETRY_DELAY_MS);
        reporter.onRelayUnreachable();
        this.#recordProblem(messageOf(error));
        this.#current.settle(error);
        if (!(error instanceof WilcoError && error.retryable)) onRefused(error);
        if (hasAccessEnded(error) && reporter.onAccessEnded) {
          this.#close();
          this.#next.settle(error);
          reporter.onAccessEnded(error);
        }
      }
      await sleep(clock, Math.max(0, sentAt + delay - clock.now()), this.#wakeUp.signal);
    }
  }

  #send(report: HeartbeatReport, timeoutMs: number): Promise<HeartbeatReply> {
    const { link, identity } = this.#deps;
    // The link may send duplicates. They share this number, so the relay counts them as one heartbeat.
    const beat = ++this.#beat;
    const runtimes = report.runtimes.filter(needsReporting);
    return link.call('heartbeat', () => ({ ...identity, ...report, runtimes, beat }), { timeoutMs });
  }

  #followHints(): void {
    this.#hints ??= this.#deps.link.followHints(
      () => this.sendSoon(),
      (error) => {
        if (error.retryable) return;
        if (hasAccessEnded(error)) this.sendSoon();
        else
          this.#deps.log.error(
            `The relay refused to send hints, so work waits for the next heartbeat: ${error.message}`,
          );
        this.#hints = undefined;
      },
    );
  }

  #recordProblem(problem: string | undefined): void {
    if (problem === this.#problem) return;
    this.#problem = problem;
    this.#deps.onProblem(problem ?? null);
    if (problem === undefined) this.#deps.log.info('The relay accepts heartbeats again.');
    else this.#deps.log.warn(`A heartbeat failed: ${problem}`);
  }
}
