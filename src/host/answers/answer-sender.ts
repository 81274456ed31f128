// Takes each turn's outcome to the relay, however long the relay is away.
import type { Logger } from 'pino';
import { type HostedAgent, ownerOf } from '../../home/agents.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { DETAIL_LENGTH, type Turn, type TurnOutcome } from '../../protocol/host-operations.ts';
import { SECOND } from '../../protocol/time.ts';
import { type Clock, sleep } from '../core/clock.ts';
import type { RelayLink } from '../link/relay-link.ts';
import { composeFinalMessage } from './final-message.ts';
import type { Outbox, OutboxItem } from './outbox.ts';

export type TurnName = Pick<Turn, 'agent' | 'delivery' | 'attempt'>;

export interface AnswerSenderParts {
  link: Pick<RelayLink, 'call' | 'as'>;
  outbox: Pick<Outbox, 'save' | 'remove' | 'pathOf'>;
  /** Throws if the agent is not known here. */
  loadAgent(pubkey: string): HostedAgent;
  clock: Clock;
  log: Logger;
}

/** The relay has most answers sooner, and a flush holds up every agent of the host. */
const FLUSH_AFTER = SECOND;
const FIRST_PAUSE = SECOND / 5;
const LONGEST_PAUSE = 5 * SECOND;

const fitted = (outcome: TurnOutcome): TurnOutcome =>
  'detail' in outcome ? { ...outcome, detail: outcome.detail.slice(0, DETAIL_LENGTH) } : outcome;

/** Its methods never reject. They resolve with whether the relay has now ended the turn. */
export class AnswerSender {
  readonly #parts: AnswerSenderParts;
  readonly #closing = new AbortController();

  constructor(parts: AnswerSenderParts) {
    this.#parts = parts;
  }

  /** Posts a final message, or else leaves its text with the relay, or else on disk. */
  async post(entry: OutboxItem): Promise<boolean> {
    const { outbox, clock, log } = this.#parts;
    outbox.save(entry, { flush: false });
    const callOffFlush = clock.after(FLUSH_AFTER, () => outbox.save(entry));
    try {
      await this.#persist(entry, () => this.#publish(entry)).finally(callOffFlush);
    } catch (error) {
      outbox.save(entry);
      const detail = messageOf(error);
      const reason = error instanceof WilcoError ? error.reason : undefined;
      if (this.#closing.signal.aborted) return false;
      if (!(await this.report(entry, { type: 'refused', detail, reason, text: entry.text }))) {
        const kept = `The relay refused the answer (${detail}). The host keeps it in ${outbox.pathOf(entry)}.`;
        log.error({ delivery: entry.delivery }, kept);
        return this.report(entry, { type: 'error', detail: kept, retry: false });
      }
    }
    outbox.remove(entry);
    return true;
  }

  async report(turn: TurnName, outcome: TurnOutcome): Promise<boolean> {
    try {
      await this.#persist(turn, () => this.#finish(turn, () => fitted(outcome)));
      return true;
    } catch (err) {
      this.#parts.log.error({ err, delivery: turn.delivery }, `Cannot report a turn as ${outcome.type}.`);
      return false;
    }
  }

  /** Gives up trying. What is in the outbox waits there for the next start. */
  close(): void {
    this.#closing.abort();
  }

  async #publish(entry: OutboxItem): Promise<void> {
    const agent = this.#parts.loadAgent(entry.agent);
    const author = { name: agent.name, owner: ownerOf(agent), wilco: this.#parts.link.as(agent.key) };
    const sign = await composeFinalMessage(author, entry);
    await this.#finish(entry, () => ({ type: 'final', events: sign() }));
  }

  async #finish({ agent, delivery, attempt }: TurnName, outcome: () => TurnOutcome): Promise<void> {
    try {
      await this.#parts.link.call('finish', () => ({ delivery, attempt, outcome: outcome() }), { agent });
    } catch (error) {
      if (!(error instanceof WilcoError && error.code === 'conflict')) throw error;
      this.#parts.log.info({ delivery, attempt }, `A turn's outcome is no longer wanted: ${error.message}`);
    }
  }

  async #persist({ delivery }: TurnName, send: () => Promise<void>): Promise<void> {
    const { clock, log } = this.#parts;
    const { signal } = this.#closing;
    for (let pause = FIRST_PAUSE; ; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
      try {
        return await send();
      } catch (error) {
        if (!(error instanceof WilcoError && error.retryable)) throw error;
        if (pause === FIRST_PAUSE) log.warn({ delivery }, `A turn's outcome must wait: ${error.message}`);
        await sleep(clock, Math.max(pause, error.retryInMs ?? 0), signal);
        if (signal.aborted) throw error;
      }
    }
  }
}
