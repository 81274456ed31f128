// The web app without a browser: its own store, subscription and timeline, and the calls that a channel's page makes.
import assert from 'node:assert/strict';
import { signedRoute } from '../../src/client/route.ts';
import type { SubscribeOptions, Subscription } from '../../src/client/subscription.ts';
import { Transport } from '../../src/client/transport.ts';
import { Wilco } from '../../src/client/wilco.ts';
import type { Key } from '../../src/protocol/keys.ts';
import type { Update } from '../../src/protocol/update-schemas.ts';
import { hasChanged, type LiveState } from '../../src/protocol/updates.ts';
import { Timeline } from '../../src/web/conversation/timeline.ts';
import { coalesce } from '../../src/web/workspace/coalesce.ts';
import { Live } from '../../src/web/workspace/live.ts';

/** As in the app's cache of statuses, which needs React. */
const FETCH_PAUSE_MS = 60;

export class Tab {
  /** Bytes are those of the JSON that it has received. */
  readonly traffic = { requests: 0, bytes: 0 };
  readonly #wilco: Wilco;
  readonly #live: Live;
  readonly #subscribe: () => Subscription;
  #subscription: Subscription | undefined;
  #options: SubscribeOptions | undefined;
  #timeline: Timeline | undefined;
  readonly #loadedMessages = new Set<string>();
  readonly #staleMessages = new Set<string>();

  constructor(url: string, key: Key) {
    const route = signedRoute(new Transport({ url, key }), key);
    const counted = <Value>(value: Value): Value => {
      this.traffic.bytes += JSON.stringify(value).length;
      return value;
    };
    this.#subscribe = () => route.subscribe(this.#options as SubscribeOptions);
    this.#wilco = new Wilco({
      ...route,
      call: async (name, input) => {
        this.traffic.requests++;
        return counted(await route.call(name, input));
      },
      subscribe: (options) => {
        this.#options = options;
        this.#subscription = this.#subscribe();
        return this.#subscription;
      },
    });
    this.#live = new Live(this.#wilco);
    this.#live.listen({ onUpdate: counted, onEvent: counted });
  }

  get state(): LiveState {
    return this.#live.state.get() as LiveState;
  }

  get lastPost(): string | undefined {
    return this.#timeline?.range.get()?.posts.at(-1)?.id;
  }

  /** Resolves when the page has all that it shows. */
  async open(choose: (state: LiveState) => string): Promise<void> {
    await this.#resumed();
    const channel = choose(this.state);
    const timeline = new Timeline(this.#wilco, { channel });
    this.#timeline = timeline;
    await Promise.all([timeline.open(), ...[{}, { channel }].map((it) => this.#wilco.call('huddles.list', it))]);
    assert.ok(this.lastPost, `The channel did not open: ${timeline.error.get()}`);
    await this.#fetchStatuses();

    const fetchSoon = coalesce(() => this.#fetchStatuses(), FETCH_PAUSE_MS);
    timeline.range.subscribe(fetchSoon);
    const onUpdate = (update: Update): void => {
      timeline.handleUpdate(update);
      for (const id of this.#loadedMessages) if (hasChanged(update, 'message', id)) this.#staleMessages.add(id);
      if (this.#staleMessages.size > 0) fetchSoon();
    };
    this.#live.listen({ onUpdate, onResume: timeline.sync });
  }

  disconnect(): void {
    this.#subscription?.close();
  }

  reconnect(): Promise<void> {
    this.#subscription = this.#subscribe();
    return this.#resumed();
  }

  #resumed(): Promise<void> {
    return new Promise((resolve) => this.#live.listen({ onResume: () => resolve() }));
  }

  /** For the 20 posts that fill a screen. */
  async #fetchStatuses(): Promise<void> {
    const shown = (this.#timeline?.range.get()?.posts ?? []).slice(-20).map(({ id }) => id);
    const messages = shown.filter((id) => !this.#loadedMessages.has(id) || this.#staleMessages.has(id));
    this.#staleMessages.clear();
    if (messages.length === 0) return;
    for (const id of messages) this.#loadedMessages.add(id);
    await Promise.all([
      this.#wilco.call('deliveries.list', { messages }),
      this.#wilco.call('tasks.forMessages', { messages }),
    ]);
  }
}
