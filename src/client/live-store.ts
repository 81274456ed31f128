import { limits } from '../protocol/limits.ts';
import type { Update, UpdatesRequest } from '../protocol/update-schemas.ts';
import { apply, digestOfList, LIST_NAMES, type LiveState } from '../protocol/updates.ts';
import type { SubscribeOptions, Subscription } from './subscription.ts';
import type { Wilco } from './wilco.ts';

export interface LiveStoreOptions extends Pick<SubscribeOptions, 'onLive' | 'onError'> {
  /** Events to get as well, on the same socket. */
  events?: Pick<SubscribeOptions, 'filters' | 'onEvent'>;
  /** `state` already includes the update. */
  onUpdate(update: Update, state: LiveState): void;
}

const NO_EVENTS = { filters: [{ ids: [] }], onEvent: (): void => undefined };

/** The members, agents, channels, unread counts and needs of one member, kept up to date by the relay's updates. */
export class LiveStore {
  /** Null until the first update. */
  state: LiveState | null = null;
  readonly #subscription: Subscription;
  #named: string[] = [];

  constructor(wilco: Pick<Wilco, 'subscribe'>, { events = NO_EVENTS, onUpdate, ...options }: LiveStoreOptions) {
    this.#subscription = wilco.subscribe({
      ...options,
      ...events,
      updates: {
        request: () => this.#request(),
        onUpdate: (update) => {
          this.state = apply(this.state, update);
          onUpdate(update, this.state);
        },
      },
    });
  }

  /** The relay tells of an unlisted channel only its members, and those who name it. */
  follow(channel: string): void {
    if (this.#named.includes(channel)) return;
    this.#named = [...this.#named, channel].slice(-limits.followedChannels);
    this.#subscription.requestUpdates();
  }

  close(): void {
    this.#subscription.close();
  }

  #request(): UpdatesRequest {
    const { state } = this;
    const digests = state ? LIST_NAMES.map((name) => [name, digestOfList(name, state[name])]) : [];
    return { after: state?.cursor, digests: Object.fromEntries(digests), channels: this.#named };
  }
}
