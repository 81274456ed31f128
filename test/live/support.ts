import { LiveStore } from '../../src/client/live-store.ts';
import type { SubscribeOptions, Subscription } from '../../src/client/subscription.ts';
import type { Wilco } from '../../src/client/wilco.ts';
import type { Update } from '../../src/protocol/update-schemas.ts';
import { listRules } from '../../src/protocol/updates.ts';
import { type Scope, testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';

/** Channels that were created in the same millisecond have no fixed order. */
const byId = (a: { id: string }, b: { id: string }) => a.id.localeCompare(b.id);

/** The web app's store, on a real subscription that the test can drop and open again, on any node and with any key. */
export class Tab {
  readonly updates: Update[] = [];
  readonly store: LiveStore;
  #options: SubscribeOptions;
  #subscription: Subscription | undefined;
  #isLive = false;

  constructor(wilco: Wilco, scope: Scope = testScope) {
    const subscribe = (options: SubscribeOptions) => {
      this.#options = options;
      this.#subscription = wilco.subscribe(options);
      return this.#subscription;
    };
    this.store = new LiveStore(
      { subscribe },
      {
        onUpdate: (update) => this.updates.push(update),
        onLive: () => (this.#isLive = true),
        onError: () => (this.#isLive = false),
      },
    );
    scope.atEnd(() => this.disconnect());
  }

  static async open(wilco: Wilco) {
    const tab = new Tab(wilco);
    await tab.untilLive();
    return tab;
  }

  get isConnected() {
    return this.#subscription !== undefined;
  }

  get state() {
    return this.store.state;
  }

  untilLive() {
    return until('the tab is live', () => this.#isLive);
  }

  unreadIn(channel: string) {
    return this.state.unread.find((it) => it.channel === channel);
  }

  disconnect() {
    this.#subscription?.close();
    this.#subscription = undefined;
    this.#isLive = false;
  }

  async reconnect(wilco: Wilco) {
    this.disconnect();
    this.#subscription = wilco.subscribe(this.#options);
    await this.untilLive();
  }

  /** In the form of `fetchState`. */
  get comparable() {
    const { members, agents, channels, unread, needs } = this.state;
    return { members, agents, channels: channels.map(({ createdAt: _, ...view }) => view).sort(byId), unread, needs };
  }
}

/** What the public operations say. */
export async function fetchState(wilco: Wilco) {
  const [workspace, unread, needs] = await Promise.all([
    wilco.call('workspace', {}),
    wilco.call('unread.list', {}),
    wilco.call('needs', {}),
  ]);
  return {
    ...workspace,
    channels: workspace.channels.sort(byId),
    unread: unread.sort(listRules.unread.compare),
    needs,
  };
}
