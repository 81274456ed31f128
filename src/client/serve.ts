// Runs an outside agent: handles its asks one at a time, along with the results of the asks that it made itself.
import { type DeliveryView, isOpen, type State } from '../protocol/delivery.ts';
import { destinationOf } from '../protocol/destination.ts';
import { WilcoError } from '../protocol/errors.ts';
import type { Template } from '../protocol/event.ts';
import { Kind } from '../protocol/kinds.ts';
import type { MessageView } from '../protocol/shapes.ts';
import { SECOND } from '../protocol/time.ts';
import { threadTagsFor } from './answer.ts';
import type { Wilco } from './wilco.ts';

/** The outcome of asking another agent, which an earlier reply to the same ask mentioned. */
export interface Result {
  from: string;
  state: State;
  reason: string | null;
  /** The answer's text. Null unless `state` is `answered`. */
  text: string | null;
}

/** Handles one ask. Return the answer, or null to acknowledge the ask without answering. */
export type Work = (ask: MessageView, results: Result[]) => Promise<string | null> | string | null;

export interface ServeOptions {
  signal?: AbortSignal;
  /** Called when the relay refuses something that affects only one ask. Defaults to `console.error`. */
  onError?: (error: WilcoError) => void;
}

interface Job {
  ask: DeliveryView;
  results: DeliveryView[];
}

const TYPING_INTERVAL_MS = 3 * SECOND;

const keyOf = ({ ask, results }: Job): string => [ask, ...results].map(({ id }) => id).join();
const isEnded = ({ about }: DeliveryView): boolean => about !== null && !isOpen(about.state);

/** The asks that are ready for work. A delegated ask is ready again once all its results are in. */
function readyJobs(open: DeliveryView[]): Job[] {
  return open.flatMap((ask) => {
    const results = open.filter((result) => result.cause === ask.id && isEnded(result));
    const isReady =
      ask.state === 'held' ? results.length > 0 && ask.circumstances.waitsFor.length === 0 : ask.reason !== 'retrying';
    return ask.purpose === 'ask' && isReady ? [{ ask, results }] : [];
  });
}

export class AskWorker {
  readonly #wilco: Wilco;
  readonly #work: Work;
  readonly #options: ServeOptions;
  /** An answer that has not been sent yet. It survives a lost connection, so that the work is not repeated. */
  #unsent: { key: string; text: string | null } | undefined;

  constructor(wilco: Wilco, work: Work, options: ServeOptions) {
    this.#wilco = wilco;
    this.#work = work;
    this.#options = options;
  }

  /** Runs each waiting job once. The inbox is read again before each job, because an ask may have been cancelled. */
  async drain(): Promise<void> {
    for (const tried = new Set<string>(); !this.#options.signal?.aborted; ) {
      const { deliveries } = await this.#wilco.call('inbox', {});
      const jobs = readyJobs(deliveries).filter((job) => !tried.has(keyOf(job)));
      const job = jobs.find((job) => keyOf(job) === this.#unsent?.key) ?? jobs[0];
      if (!job) return this.#ackOrphanedResults(deliveries);
      tried.add(keyOf(job));
      await this.#runJob(job);
    }
  }

  async #runJob(job: Job): Promise<void> {
    const key = keyOf(job);
    if (this.#unsent?.key !== key) {
      const ready = await Promise.all([this.#typingFor(job), this.#read(job)]).catch((error) =>
        this.#handleError(error),
      );
      if (!ready) return;
      this.#unsent = { key, text: await this.#workWhileTyping(...ready) };
    }
    await this.#send(job, this.#unsent.text).catch((error) => this.#handleError(error));
    this.#unsent = undefined;
  }

  async #read({ ask, results }: Job): Promise<Parameters<Work>> {
    const read = async ({ from, about, message }: DeliveryView): Promise<Result> => ({
      from,
      state: about?.state ?? 'failed',
      reason: about?.reason ?? null,
      text: about?.state === 'answered' ? await this.#textOf(message) : null,
    });
    return [await this.#wilco.call('messages.get', { id: ask.message }), await Promise.all(results.map(read))];
  }

  /** Null for a message that was deleted. */
  async #textOf(id: string): Promise<string | null> {
    try {
      return (await this.#wilco.call('messages.get', { id })).text;
    } catch (error) {
      if (error instanceof WilcoError && error.code === 'not_found') return null;
      throw error;
    }
  }

  async #send({ ask, results }: Job, text: string | null): Promise<void> {
    const earlier = results[0]?.about && (await this.#textOf(results[0].about.ask));
    // Posting the same text again would only ask the same agents again.
    if (text === null || text === earlier) await this.#wilco.call('ack', { id: ask.id });
    else await this.#wilco.answer(ask, text);
  }

  /** Acks the results whose ask is closed, because nothing will read them. */
  async #ackOrphanedResults(open: DeliveryView[]): Promise<void> {
    const unread = open.filter(({ purpose, cause }) => purpose === 'result' && !open.some(({ id }) => id === cause));
    for (const { id } of unread) await this.#wilco.call('ack', { id }).catch((error) => this.#handleError(error));
  }

  /**
   * A typing event tells the relay that an outside agent is working. It names the thread if the agent may write there.
   */
  async #typingFor({ ask, results }: Job): Promise<Template> {
    const wilco = this.#wilco;
    const { ownerPubkey: owner } = await wilco.call('me', {});
    const channel = await wilco.call('channels.get', { channel: ask.channel });
    const mayType = !channel.archived && (!owner || destinationOf(channel, wilco.pubkey, owner) === 'thread');
    const tags = [...(mayType ? threadTagsFor(ask) : []), ...[ask, ...results].map(({ id }) => ['delivery', id])];
    return { kind: Kind.typing, tags, content: '' };
  }

  async #workWhileTyping(typing: Template, input: Parameters<Work>): Promise<string | null> {
    const type = (): Promise<unknown> => this.#wilco.publish(typing).catch((error) => this.#report(error));
    await type();
    const timer = setInterval(type, TYPING_INTERVAL_MS);
    try {
      return await this.#work(...input);
    } finally {
      clearInterval(timer);
    }
  }

  /** A refusal for one ask must not stop the agent. Retryable errors are rethrown, so that the job is tried again. */
  #handleError(error: unknown): void {
    if (!(error instanceof WilcoError) || error.retryable) throw error;
    // A conflict means that the ask was cancelled or answered meanwhile.
    if (error.code !== 'conflict') this.#report(error);
  }

  #report(error: WilcoError): void {
    (this.#options.onError ?? console.error)(error);
  }
}
