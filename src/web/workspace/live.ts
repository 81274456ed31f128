import type { Subscription } from '../../client/subscription.ts';
import type { Wilco } from '../../client/wilco.ts';
import type { WilcoError } from '../../protocol/errors.ts';
import type { NostrEvent } from '../../protocol/event.ts';
import { OPT_IN_KINDS } from '../../protocol/filter.ts';
import { Store } from '../ui/store.ts';

export interface Listener {
  /** Called for every event that the user may read. `seq` is null for an ephemeral event. */
  onEvent?: (event: NostrEvent, seq: number | null) => void;
  /**
   * Called when the connection is back and has caught up. Ephemeral events from the gap are lost. If the log was
   * `restored`, all events from the gap are.
   */
  onResume?: (state: { restored: boolean }) => void;
}

export type Connection = { state: 'connecting' | 'live' } | { state: 'lost' | 'refused'; error: WilcoError };

/** The tab's one subscription, which every feature listens to. It resumes by sequence number. */
export class Live {
  readonly connection = new Store<Connection>({ state: 'connecting' });
  readonly #listeners = new Set<Listener>();
  readonly #subscription: Subscription;

  constructor(wilco: Wilco) {
    this.#subscription = wilco.subscribe({
      filters: [{}, { kinds: [...OPT_IN_KINDS] }],
      onEvent: (event, seq) => {
        for (const listener of this.#listeners) listener.onEvent?.(event, seq);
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

  close(): void {
    this.#subscription.close();
  }
}
