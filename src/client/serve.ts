// An outside agent's work: its asks, one at a time, and what came of the asks that it made itself.
import { type DeliveryView, isOpen, type State } from '../protocol/delivery.ts';
import { destinationOf } from '../protocol/destination.ts';
import { WilcoError } from '../protocol/errors.ts';
import type { Template } from '../protocol/event.ts';
import { Kind } from '../protocol/kinds.ts';
import type { MessageView } from '../protocol/shapes.ts';
import { SECOND } from '../protocol/time.ts';
import { threadOf } from './answer.ts';
import type { Wilco } from './wilco.ts';

/** What came of a mention in an earlier answer to the same ask. */
export interface Result {
  from: string;
  state: State;
  reason: string | null;
  /** Null unless it was answered. */
  text: string | null;
}

/** Gives the answer, or null for "seen, nothing to say". */
export type Work = (ask: MessageView, results: Result[]) => Promise<string | null> | string | null;

export interface ServeOptions {
  signal?: AbortSignal;
  /** Told of a refusal that concerns one ask alone. By default it goes to `console.error`. */
  onError?: (error: WilcoError) => void;
}

interface Job {
  ask: DeliveryView;
  results: DeliveryView[];
}

const TYPING_EVERY = 3 * SECOND;

const keyOf = ({ ask, results }: Job): string => [ask, ...results].map(({ id }) => id).join();
const isEnded = ({ about }: DeliveryView): boolean => about !== null && !isOpen(about.state);

/** An ask that was delegated is taken up again once all its results are in. */
function jobsIn(open: DeliveryView[]): Job[] {
  return open.flatMap((ask) => {
    const results = open.filter((result) => result.cause === ask.id && isEnded(result));
    const isReady =
      ask.state === 'held' ? results.length > 0 && ask.circumstances.waitsFor.length === 0 : ask.reason !== 'retrying';
    return ask.purpose === 'ask' && isReady ? [{ ask, results }] : [];
  });
}

export class Server {
  readonly #wilco: Wilco;
  readonly #work: Work;
  readonly #options: ServeOptions;
  /** An answer outlasts a lost connection, so that its work is not done again. */
  #unsent: { key: string; text: string | null } | undefined;

  constructor(wilco: Wilco, work: Work, options: ServeOptions) {
    this.#wilco = wilco;
    this.#work = work;
    this.#options = options;
  }

  /** Does all that waits, each job once. The inbox is read afresh for each, since an ask may be called off. */
  async drain(): Promise<void> {
    for (const tried = new Set<string>(); !this.#options.signal?.aborted; ) {
      const { deliveries } = await this.#wilco.call('inbox', {});
      const jobs = jobsIn(deliveries).filter((job) => !tried.has(keyOf(job)));
      const job = jobs.find((job) => keyOf(job) === this.#unsent?.key) ?? jobs[0];
      if (!job) return this.#dismissResults(deliveries);
      tried.add(keyOf(job));
      await this.#do(job);
    }
  }

  async #do(job: Job): Promise<void> {
    const key = keyOf(job);
    if (this.#unsent?.key !== key) {
      const ready = await Promise.all([this.#typingFor(job), this.#read(job)]).catch((error) => this.#excuse(error));
      if (!ready) return;
      this.#unsent = { key, text: await this.#workOn(...ready) };
    }
    await this.#send(job, this.#unsent.text).catch((error) => this.#excuse(error));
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
    // To say the same again would only ask the same agents again.
    if (text === null || text === earlier) await this.#wilco.call('ack', { id: ask.id });
    else await this.#wilco.answer(ask, text);
  }

  /** A result whose ask is over has no reader. */
  async #dismissResults(open: DeliveryView[]): Promise<void> {
    const unread = open.filter(({ purpose, cause }) => purpose === 'result' && !open.some(({ id }) => id === cause));
    for (const { id } of unread) await this.#wilco.call('ack', { id }).catch((error) => this.#excuse(error));
  }

  /** Typing is how the relay knows that an outside agent is at work. It names the thread too, where that is allowed. */
  async #typingFor({ ask, results }: Job): Promise<Template> {
    const wilco = this.#wilco;
    const { ownerPubkey: owner } = await wilco.call('me', {});
    const channel = await wilco.call('channels.get', { channel: ask.channel });
    const mayType = !channel.archived && (!owner || destinationOf(channel, wilco.pubkey, owner) === 'thread');
    const tags = [...(mayType ? threadOf(ask) : []), ...[ask, ...results].map(({ id }) => ['delivery', id])];
    return { kind: Kind.typing, tags, content: '' };
  }

  async #workOn(typing: Template, input: Parameters<Work>): Promise<string | null> {
    const type = (): Promise<unknown> => this.#wilco.publish(typing).catch((error) => this.#report(error));
    await type();
    const timer = setInterval(type, TYPING_EVERY);
    try {
      return await this.#work(...input);
    } finally {
      clearInterval(timer);
    }
  }

  /** One ask's refusal must not end the service. What may pass is thrown on, to be tried again. */
  #excuse(error: unknown): void {
    if (!(error instanceof WilcoError) || error.retryable) throw error;
    // A conflict means that the ask was cancelled or answered meanwhile.
    if (error.code !== 'conflict') this.#report(error);
  }

  #report(error: WilcoError): void {
    (this.#options.onError ?? console.error)(error);
  }
}
