import { LiveStore } from '../../client/live-store.ts';
import type { Wilco } from '../../client/wilco.ts';
import { withDisplayNames } from '../../protocol/display-names.ts';
import type { WilcoError } from '../../protocol/errors.ts';
import type { NostrEvent } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import type { Update } from '../../protocol/update-schemas.ts';
import { apply, type LiveState } from '../../protocol/updates.ts';
import { Store } from '../ui/store.ts';

export interface Listener {
  /** Called for each update, including those that were missed while the connection was lost. */
  onUpdate?: (update: Update) => void;
  /** Called for the activity and the steps of running turns, and for the user's own messages. */
  onEvent?: (event: NostrEvent) => void;
  /** Called when the connection is back and has caught up. Events from the gap are lost. */
  onResume?: (state: { restored: boolean }) => void;
}

export type Connection = { state: 'connecting' | 'live' } | { state: 'lost' | 'refused'; error: WilcoError };

/** The tab's one connection, which every feature listens to. */
export class Live {
  readonly connection = new Store<Connection>({ state: 'connecting' });
  /** With display names. Null until the first update. */
  readonly state = new Store<LiveState | null>(null);
  readonly #listeners = new Set<Listener>();
  readonly #store: LiveStore;

  constructor(wilco: Wilco) {
    this.#store = new LiveStore(wilco, {
      onUpdate: (update) => {
        this.state.set(apply(this.state.get(), withDisplayNames(update)));
        for (const listener of this.#listeners) listener.onUpdate?.(update);
      },
      events: {
        filters: [{ kinds: [Kind.activity, Kind.stepsHint] }, { kinds: [Kind.message], authors: [wilco.pubkey] }],
        onEvent: (event) => {
          for (const listener of this.#listeners) listener.onEvent?.(event);
        },
      },
      onLive: (state) => {
        this.connection.set({ state: 'live' });
        for (const listener of this.#listeners) listener.onResume?.(state);
      },
      onError: (error) => this.connection.set({ state: error.retryable ? 'lost' : 'refused', error }),
    });
  }

  /** Returns a function that removes the listener. */
  listen(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Asks for the updates of a channel that is not in the user's list. */
  follow(channel: string): void {
    this.#store.follow(channel);
  }

  close(): void {
    this.#store.close();
  }
}
