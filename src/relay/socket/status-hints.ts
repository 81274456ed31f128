// Kind 23701, which tells the Nostr clients that ask for it that something was written.
import { Kind } from '../../protocol/kinds.ts';
import type { RelayNode } from '../core/node.ts';
import type { Subscription } from './subscription.ts';

const INTERVAL_MS = 200;

/** It does nothing while no subscription names the kind. */
export class StatusHints {
  readonly #node: RelayNode;
  readonly #subscriptions = new Set<Subscription>();
  #timer: NodeJS.Timeout | undefined;
  #hintedVersion = 0;

  constructor(node: RelayNode) {
    this.#node = node;
  }

  add(subscription: Subscription): void {
    if (!subscription.filters.some(({ kinds }) => kinds?.includes(Kind.statusHint))) return;
    if (this.#subscriptions.add(subscription).size > 1) return;
    const { store, log } = this.#node;
    this.#hintedVersion = store.head.version;
    this.#timer = setInterval(
      () => this.#hint().catch((error) => log.warn({ err: error }, 'could not send a status hint')),
      INTERVAL_MS,
    );
  }

  delete(subscription: Subscription): void {
    if (this.#subscriptions.delete(subscription) && this.#subscriptions.size === 0) clearInterval(this.#timer);
  }

  async #hint(): Promise<void> {
    const { store, schnorr, feed } = this.#node;
    const { version } = store.head;
    if (version === this.#hintedVersion) return;
    this.#hintedVersion = version;
    const event = await store.readAsRelay((tx) =>
      tx.unsignedEvent({ kind: Kind.statusHint, tags: [], content: String(version) }),
    );
    for (const hint of await schnorr.signEphemeral([{ event, channel: null, audience: null }]))
      feed.publishLocally(hint);
  }
}
