// Prints the steps of some asks on standard error, as they happen.
import { type AskSteps, refreshSteps } from '../client/steps.ts';
import type { Subscription } from '../client/subscription.ts';
import type { Wilco } from '../client/wilco.ts';
import type { DeliveryView } from '../protocol/delivery.ts';
import { WilcoError } from '../protocol/errors.ts';
import { Kind } from '../protocol/kinds.ts';
import { paint, showProgress, warn } from './output.ts';
import { StepPrinter } from './text/steps.ts';

interface FollowedAsk {
  to: string;
  printer: StepPrinter;
  known?: AskSteps;
}

export class StepFollower {
  readonly #wilco: Wilco;
  readonly #asks = new Map<string, FollowedAsk>();
  #subscription: Subscription | undefined;
  #fetching = Promise.resolve();
  #isFetchQueued = false;
  #isClosed = false;
  #lastPrinted: FollowedAsk | undefined;

  constructor(wilco: Wilco) {
    this.#wilco = wilco;
  }

  /** The deliveries are all of one message. */
  follow(deliveries: DeliveryView[]): void {
    for (const { id, to, message, purpose, circumstances } of deliveries) {
      if (this.#asks.has(id) || purpose !== 'ask' || circumstances.type !== 'hosted') continue;
      this.#asks.set(id, { to, printer: new StepPrinter(process.stderr.columns || 80) });
      const onHint = (): void => void this.catchUp();
      const filters = [{ kinds: [Kind.stepsHint], '#e': [message] }];
      this.#subscription ??= this.#wilco.subscribe({ filters, onEvent: onHint, onLive: onHint, onError: onHint });
    }
  }

  /** Resolves when all that the relay had at the time of the call is printed. */
  catchUp(): Promise<void> {
    if (this.#isFetchQueued) return this.#fetching;
    this.#isFetchQueued = true;
    this.#fetching = this.#fetching.then(async () => {
      this.#isFetchQueued = false;
      for (const [id, ask] of this.#asks) await this.#printChanges(id, ask);
    });
    return this.#fetching;
  }

  close(): void {
    this.#isClosed = true;
    this.#subscription?.close();
  }

  async #printChanges(id: string, ask: FollowedAsk): Promise<void> {
    try {
      ask.known = await refreshSteps(this.#wilco, id, ask.known);
    } catch (error) {
      // The wait itself reports a lost connection, and the steps are fetched again when it is back.
      if (!(error instanceof WilcoError)) throw error;
      if (error.retryable) return;
      warn(`Cannot show the steps of ${ask.to}: ${error.message}`);
      this.#asks.delete(id);
      return;
    }
    if (this.#isClosed) return;
    showProgress(ask.known, (safe) => {
      const lines = ask.printer.linesFor(safe);
      if (lines.length === 0) return lines;
      const needsName = this.#asks.size > 1 && this.#lastPrinted !== ask;
      this.#lastPrinted = ask;
      return needsName ? [paint('bold', `@${ask.to}`), ...lines] : lines;
    });
  }
}
