import { setMaxListeners } from 'node:events';
import { sendPush } from '../../../notify/send.ts';
import type { RelayNode } from '../../core/node.ts';
import { composePush } from './compose.ts';
import { claimBatch, type NotificationBatch, recordSendResult, releaseBatch } from './queue.ts';

/** Sends the notifications that are due. A slow receiver delays neither deadlines nor anyone else's pushes. */
export class Pusher {
  readonly #node: RelayNode;
  readonly #closing = new AbortController();
  readonly #inFlight = new Set<Promise<void>>();

  constructor(node: RelayNode) {
    this.#node = node;
    setMaxListeners(0, this.#closing.signal);
  }

  /** Resolves once the topics are claimed, not once they are sent. */
  async sendDue(topics: string[]): Promise<void> {
    const claimed = await this.#node.items.writeAll(topics, { type: 'push', apply: claimBatch });
    for (const batch of claimed.filter((it) => it !== null)) {
      const sending = this.#push(batch)
        .catch((error) => this.#node.log.error({ err: error }, 'lost track of a push; it will be sent again'))
        .finally(() => this.#inFlight.delete(sending));
      this.#inFlight.add(sending);
    }
  }

  async stop(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#inFlight);
  }

  async #push(batch: NotificationBatch): Promise<void> {
    const { signal } = this.#closing;
    const error = await composePush(this.#node, batch)
      .then((push) => sendPush(batch.target, push, signal))
      .then(
        () => null,
        (thrown: unknown) => thrown,
      );
    await this.#node.store.writeAsRelay((tx) =>
      error && signal.aborted ? releaseBatch(tx, batch) : recordSendResult(tx, batch, error),
    );
  }
}
