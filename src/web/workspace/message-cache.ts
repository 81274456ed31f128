// Something that is shown under each message on the screen. All that need fetching are fetched in one call.
import { useEffect } from 'react';
import { WilcoError } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { Store, useStore } from '../ui/store.ts';
import { toastError } from '../ui/toast.tsx';
import { coalesce } from './coalesce.ts';

interface CacheItem<Value> {
  store: Store<Value | undefined>;
  watchers: number;
  isStale: boolean;
}

/** Resolves with a function that gives the value for each of these messages. */
type Load<Value> = (messages: string[]) => Promise<(message: string) => Value>;

/** Messages that have left the screen stay cached, so that scrolling back does not shift the layout. */
const MAX_CACHED = 3000;

export class MessageCache<Value> {
  readonly #load: Load<Value>;
  readonly #items = new Map<string, CacheItem<Value>>();
  readonly #fetchSoon: () => void;

  constructor(load: Load<Value>, pauseMs: number) {
    this.#load = load;
    this.#fetchSoon = coalesce(() => this.#fetch(), pauseMs);
  }

  getOrCreate(id: string): CacheItem<Value> {
    const item = this.#items.get(id) ?? { store: new Store<Value | undefined>(undefined), watchers: 0, isStale: true };
    this.#items.set(id, item);
    return item;
  }

  watch(id: string, item: CacheItem<Value>): () => void {
    this.#items.set(id, item);
    item.watchers++;
    // Wait until the other rows of this render have subscribed too.
    if (item.isStale) queueMicrotask(this.#fetchSoon);
    return () => void item.watchers--;
  }

  invalidate(isAffected: (id: string, value: Value | undefined) => boolean): void {
    for (const [id, item] of this.#items) item.isStale ||= isAffected(id, item.store.get());
    if ([...this.#items.values()].some(({ isStale, watchers }) => isStale && watchers > 0)) this.#fetchSoon();
  }

  /** Fetches what could not be fetched while the connection was lost. */
  retry(): void {
    this.#fetchSoon();
  }

  async #fetch(): Promise<void> {
    const all = [...this.#items];
    for (const [id, { watchers }] of all.slice(0, -MAX_CACHED)) if (watchers === 0) this.#items.delete(id);
    const due = all.filter(([, { isStale, watchers }]) => isStale && watchers > 0).slice(0, limits.eventsPerFilter);
    if (due.length === 0) return;
    for (const [, item] of due) item.isStale = false;
    try {
      const valueFor = await this.#load(due.map(([id]) => id));
      for (const [id, { store }] of due) {
        const value = valueFor(id);
        if (JSON.stringify(value) !== JSON.stringify(store.get())) store.set(value);
      }
    } catch (error) {
      for (const [, item] of due) item.isStale = true;
      // A lost connection has its own banner, and reconnecting fetches again.
      if (!(error instanceof WilcoError && error.code === 'network_error')) toastError(error);
    }
  }
}

/** Undefined until it is first fetched. */
export function useMessageCache<Value>(cache: MessageCache<Value>, message: string): Value | undefined {
  const item = cache.getOrCreate(message);
  useEffect(() => cache.watch(message, item), [cache, message, item]);
  return useStore(item.store);
}
