// The status of the asks and notices on the screen. All that need fetching are fetched in one call.
import { useEffect } from 'react';
import { isOpen } from '../../protocol/delivery.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { type NostrEvent, tagValue } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import { limits } from '../../protocol/limits.ts';
import type { NoticeStatus, SteerableDelivery } from '../../protocol/operations/deliveries.ts';
import type { StepSummary } from '../../protocol/steps.ts';
import { Store, useStore } from '../ui/store.ts';
import { toastError } from '../ui/toast.tsx';
import { coalesce } from '../workspace/coalesce.ts';
import { usePerSession } from '../workspace/per-session.ts';
import type { Session } from '../workspace/session.ts';

export interface MessageStatus {
  asks: SteerableDelivery[];
  notice: NoticeStatus | undefined;
  steps: StepSummary[];
}

interface CacheItem {
  store: Store<MessageStatus | undefined>;
  watchers: number;
  isStale: boolean;
}

const FETCH_PAUSE_MS = 60;
/** Messages that have left the screen stay cached, so that scrolling back does not shift the layout. */
const MAX_CACHED = 3000;

/** An open ask can change without a receipt: its host, its progress, or what it is waiting for. */
const mayChangeSilently = (status: MessageStatus | undefined): boolean =>
  !status || status.notice?.holds === true || status.asks.some(({ state }) => isOpen(state));

class StatusCache {
  readonly #session: Session;
  readonly #items = new Map<string, CacheItem>();
  readonly #fetchSoon = coalesce(() => this.#fetch(), FETCH_PAUSE_MS);

  constructor(session: Session) {
    this.#session = session;
    session.live.listen({ onEvent: (event) => this.#handleEvent(event), onResume: () => this.#invalidate(() => true) });
  }

  getOrCreate(id: string): CacheItem {
    const item = this.#items.get(id) ?? { store: new Store(undefined), watchers: 0, isStale: true };
    this.#items.set(id, item);
    return item;
  }

  watch(id: string, item: CacheItem): () => void {
    this.#items.set(id, item);
    item.watchers++;
    // Wait until the other rows of this render have subscribed too.
    if (item.isStale) queueMicrotask(this.#fetchSoon);
    return () => void item.watchers--;
  }

  #handleEvent(event: NostrEvent): void {
    if (event.kind === Kind.statusHint) this.#invalidate((_, status) => mayChangeSilently(status));
    const message = tagValue(event, 'e');
    if (event.kind === Kind.stepsHint) this.#invalidate((id) => id === message);
    if (event.kind !== Kind.receipt) return;
    const delivery = tagValue(event, 'delivery');
    this.#invalidate(
      (id, status) => id === message || status?.notice?.deliveries.some((it) => it === delivery) === true,
    );
  }

  #invalidate(isAffected: (id: string, status: MessageStatus | undefined) => boolean): void {
    for (const [id, item] of this.#items) item.isStale ||= isAffected(id, item.store.get());
    this.#fetchSoon();
  }

  async #fetch(): Promise<void> {
    const all = [...this.#items];
    for (const [id, { watchers }] of all.slice(0, -MAX_CACHED)) if (watchers === 0) this.#items.delete(id);
    const due = all.filter(([, { isStale, watchers }]) => isStale && watchers > 0).slice(0, limits.eventsPerFilter);
    if (due.length === 0) return;
    for (const [, item] of due) item.isStale = false;
    try {
      const messages = due.map(([id]) => id);
      const { deliveries, notices, steps } = await this.#session.wilco.call('deliveries.list', { messages });
      for (const [id, { store }] of due) {
        const asks = deliveries.filter(({ message }) => message === id);
        const status = {
          asks,
          notice: notices.find((notice) => notice.id === id),
          steps: steps.filter(({ delivery }) => asks.some((ask) => ask.id === delivery)),
        };
        if (JSON.stringify(status) !== JSON.stringify(store.get())) store.set(status);
      }
    } catch (error) {
      for (const [, item] of due) item.isStale = true;
      // A lost connection has its own banner, and reconnecting fetches again.
      if (!(error instanceof WilcoError && error.code === 'network_error')) toastError(error);
    }
  }
}

const createStatusCache = (session: Session): StatusCache => new StatusCache(session);

/** The status of a message's asks, or of a notice. Undefined until it is first fetched. */
export function useMessageStatus(message: string): MessageStatus | undefined {
  const cache = usePerSession(createStatusCache);
  const item = cache.getOrCreate(message);
  useEffect(() => cache.watch(message, item), [cache, message, item]);
  return useStore(item.store);
}
