// Kind 23701, which tells a Nostr client that something has changed for its member. It follows their live updates.
import { Kind } from '../../protocol/kinds.ts';
import type { RelayNode } from '../core/node.ts';
import type { LiveUpdates, UpdatesClient } from '../live/live-updates.ts';
import { OutgoingEvent, type Subscription } from './subscription.ts';

interface Listener {
  client: UpdatesClient;
  subscriptions: Set<Subscription>;
}

type EndSubscription = (subscription: Subscription, reason: string) => void;

export class StatusHints {
  readonly #node: RelayNode;
  readonly #updates: LiveUpdates;
  readonly #end: EndSubscription;
  /** By signing key, so that a member's subscriptions share one signature. */
  readonly #listeners = new Map<string, Listener>();

  constructor(node: RelayNode, updates: LiveUpdates, end: EndSubscription) {
    this.#node = node;
    this.#updates = updates;
    this.#end = end;
  }

  add(subscription: Subscription): void {
    const { signer } = subscription.connection;
    const isWanted = subscription.filters.some(({ kinds }) => kinds?.includes(Kind.statusHint));
    if (!isWanted || !signer || !this.#node.store.directory.member(signer.account)) return;
    (this.#listeners.get(signer.key) ?? this.#listen(signer)).subscriptions.add(subscription);
  }

  delete(subscription: Subscription): void {
    const key = subscription.connection.signer?.key ?? '';
    const listener = this.#listeners.get(key);
    if (!listener?.subscriptions.delete(subscription) || listener.subscriptions.size > 0) return;
    this.#updates.delete(listener.client);
    this.#listeners.delete(key);
  }

  #listen({ account, key }: { account: string; key: string }): Listener {
    const subscriptions = new Set<Subscription>();
    const client: UpdatesClient = {
      account,
      key,
      send: () =>
        void this.#hint(account, subscriptions).catch((error) =>
          this.#node.log.warn({ err: error }, 'could not send a status hint'),
        ),
      onCaughtUp: () => undefined,
      onFailure: (reason) => {
        for (const subscription of subscriptions) this.#end(subscription, reason);
      },
    };
    this.#updates.add(client, { channels: [], digests: {} });
    const listener = { client, subscriptions };
    this.#listeners.set(key, listener);
    return listener;
  }

  async #hint(audience: string, subscriptions: Set<Subscription>): Promise<void> {
    const { store, schnorr } = this.#node;
    // The time gives two hints within one second different ids.
    const event = await store.readAsRelay((tx) =>
      tx.unsignedEvent({ kind: Kind.statusHint, tags: [], content: String(Math.round(tx.now)) }),
    );
    for (const hint of await schnorr.signEphemeral([{ event, channel: null, audience }])) {
      const frame = new OutgoingEvent(hint);
      for (const it of subscriptions) if (it.accepts(store.directory, hint)) it.sendLive(frame);
    }
  }
}
