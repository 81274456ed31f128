// Sends each turn's outcome to the relay, retrying for as long as the relay is unreachable.

import type { Logger } from 'pino';
import { UnavailableError } from '../../client/failover.ts';
import type { HostedAgent } from '../../home/agents.ts';
import type { OwnerKeys } from '../../home/pairing.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { MAX_DETAIL_LENGTH, type TurnOutcome } from '../../protocol/host-operations.ts';
import { SECOND } from '../../protocol/time.ts';
import { type Clock, sleep } from '../core/clock.ts';
import type { RelayLink } from '../link/relay-link.ts';
import { authorOf } from './author.ts';
import { composeFinalMessage } from './final-message.ts';
import type { Outbox, OutboxItem } from './outbox.ts';

export type AgentTurnRef = Pick<OutboxItem, 'agent' | 'delivery' | 'attempt' | 'task' | 'usage'>;

export interface AnswerSenderDeps {
  link: Pick<RelayLink, 'call' | 'as'>;
  outbox: Pick<Outbox, 'save' | 'remove' | 'pathOf'>;
  /** Throws if the agent is not on this host. */
  loadAgent(pubkey: string): HostedAgent;
  ownerKeys(): OwnerKeys;
  /** Publishes a task's new revisions, so that each is there before its answer. */
  sendRevisions?(task: string): Promise<void>;
  clock: Clock;
  log: Logger;
}

/** Most answers reach the relay sooner than this, and a flush to disk blocks every agent on the host. */
const FLUSH_DELAY_MS = SECOND;
const MIN_RETRY_DELAY_MS = SECOND / 5;

/** After an outage the turn shows as working until the next try. A refused try may have uploaded a whole revision. */
const maxRetryDelay = (error: WilcoError): number =>
  error.code === 'network_error' || error instanceof UnavailableError ? SECOND : 5 * SECOND;

const truncateDetail = (outcome: TurnOutcome): TurnOutcome =>
  'detail' in outcome ? { ...outcome, detail: outcome.detail.slice(0, MAX_DETAIL_LENGTH) } : outcome;

/** `post` and `report` never reject. They resolve to true if the relay has ended the turn. */
export class AnswerSender {
  readonly #deps: AnswerSenderDeps;
  readonly #closing = new AbortController();

  constructor(deps: AnswerSenderDeps) {
    this.#deps = deps;
  }

  /** Posts a final message. If the relay refuses it, the text is stored on the relay, or failing that on disk. */
  async post(item: OutboxItem): Promise<boolean> {
    const { outbox, clock, log } = this.#deps;
    outbox.save(item, { flush: false });
    const cancelFlush = clock.after(FLUSH_DELAY_MS, () => outbox.save(item));
    try {
      await this.#sendWithRetry(item, () => this.#publish(item)).finally(cancelFlush);
    } catch (error) {
      outbox.save(item);
      const detail = messageOf(error);
      const reason = error instanceof WilcoError ? error.reason : undefined;
      if (this.#closing.signal.aborted) return false;
      if (!(await this.report(item, { type: 'refused', detail, reason, text: item.text }))) {
        const explanation = `The relay refused the answer (${detail}). The host has saved it in ${outbox.pathOf(item)}.`;
        log.error({ delivery: item.delivery }, explanation);
        return this.report(item, { type: 'error', detail: explanation, retry: false });
      }
    }
    outbox.remove(item);
    return true;
  }

  async report(turn: AgentTurnRef, outcome: TurnOutcome): Promise<boolean> {
    try {
      await this.#sendWithRetry(turn, () => this.#finish(turn, () => truncateDetail(outcome)));
      return true;
    } catch (err) {
      this.#deps.log.error({ err, delivery: turn.delivery }, `Cannot report a turn as ${outcome.type}.`);
      return false;
    }
  }

  /** Stops retrying. Items still in the outbox are sent when the host next starts. */
  close(): void {
    this.#closing.abort();
  }

  async #publish(item: OutboxItem): Promise<void> {
    const { link, loadAgent, ownerKeys } = this.#deps;
    const author = authorOf(link, loadAgent(item.agent), ownerKeys());
    const sign = await composeFinalMessage(author, item);
    await this.#finish(item, () => ({ type: 'final', events: sign() }));
  }

  async #finish({ agent, delivery, attempt, usage }: AgentTurnRef, outcome: () => TurnOutcome): Promise<void> {
    try {
      await this.#deps.link.call('finish', () => ({ delivery, attempt, usage, outcome: outcome() }), { agent });
    } catch (error) {
      if (!(error instanceof WilcoError && error.code === 'conflict')) throw error;
      this.#deps.log.info({ delivery, attempt }, `The relay no longer needs this turn's outcome: ${error.message}`);
    }
  }

  async #sendWithRetry({ delivery, task }: AgentTurnRef, send: () => Promise<void>): Promise<void> {
    const { clock, log } = this.#deps;
    const { signal } = this.#closing;
    for (let delay = MIN_RETRY_DELAY_MS; ; delay *= 2) {
      try {
        if (task) await this.#deps.sendRevisions?.(task);
        return await send();
      } catch (error) {
        if (!(error instanceof WilcoError && error.retryable)) throw error;
        if (delay === MIN_RETRY_DELAY_MS)
          log.warn({ delivery }, `Cannot send a turn's outcome yet, and will retry: ${error.message}`);
        delay = Math.min(delay, maxRetryDelay(error));
        await sleep(clock, Math.max(delay, error.retryInMs ?? 0), signal);
        if (signal.aborted) throw error;
      }
    }
  }
}
