// How the asks and notices on the screen stand. All that need fetching share one call.
import { useEffect } from 'react';
import { isOpen } from '../../protocol/delivery.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { type NostrEvent, tagValue } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import { limits } from '../../protocol/limits.ts';
import type { NoticeStatus, Steerable } from '../../protocol/operations/deliveries.ts';
import { Store, useStore } from '../ui/store.ts';
import { toastError } from '../ui/toast.tsx';
import { coalesce } from '../workspace/coalesce.ts';
import { usePerSession } from '../workspace/per-session.ts';
import type { Session } from '../workspace/session.ts';

export interface Standing {
  asks: Steerable[];
  notice: NoticeStatus | undefined;
}

interface Entry {
  store: Store<Standing | undefined>;
  watchers: number;
  isStale: boolean;
}

const PAUSE = 60;
/** Messages that have left the screen are remembered, so that scrolling back moves nothing. */
const MOST_REMEMBERED = 3000;

/** What is open can change with no receipt: its host, its progress, what it waits for. */
const isUnsettled = (standing: Standing | undefined): boolean =>
  !standing || standing.notice?.holds === true || standing.asks.some(({ state }) => isOpen(state));

class Standings {
  readonly #session: Session;
  readonly #entries = new Map<string, Entry>();
  readonly #fetchSoon = coalesce(() => this.#fetch(), PAUSE);

  constructor(session: Session) {
    this.#session = session;
    session.live.listen({ onEvent: (event) => this.#hear(event), onResume: () => this.#outdate(() => true) });
  }

  entry(id: string): Entry {
    const entry = this.#entries.get(id) ?? { store: new Store(undefined), watchers: 0, isStale: true };
    this.#entries.set(id, entry);
    return entry;
  }

  watch(id: string, entry: Entry): () => void {
    this.#entries.set(id, entry);
    entry.watchers++;
    // After the other rows of this render have come too.
    if (entry.isStale) queueMicrotask(this.#fetchSoon);
    return () => void entry.watchers--;
  }

  #hear(event: NostrEvent): void {
    if (event.kind === Kind.statusHint) this.#outdate((_, standing) => isUnsettled(standing));
    if (event.kind !== Kind.receipt) return;
    const [message, delivery = ''] = [tagValue(event, 'e'), tagValue(event, 'delivery')];
    this.#outdate((id, standing) => id === message || standing?.notice?.deliveries.includes(delivery) === true);
  }

  #outdate(isAffected: (id: string, standing: Standing | undefined) => boolean): void {
    for (const [id, entry] of this.#entries) entry.isStale ||= isAffected(id, entry.store.get());
    this.#fetchSoon();
  }

  async #fetch(): Promise<void> {
    const all = [...this.#entries];
    for (const [id, { watchers }] of all.slice(0, -MOST_REMEMBERED)) if (watchers === 0) this.#entries.delete(id);
    const due = all.filter(([, { isStale, watchers }]) => isStale && watchers > 0).slice(0, limits.eventsPerFilter);
    if (due.length === 0) return;
    for (const [, entry] of due) entry.isStale = false;
    try {
      const messages = due.map(([id]) => id);
      const { deliveries, notices } = await this.#session.wilco.call('deliveries.list', { messages });
      for (const [id, { store }] of due) {
        const asks = deliveries.filter(({ message }) => message === id);
        const standing = { asks, notice: notices.find((notice) => notice.id === id) };
        if (JSON.stringify(standing) !== JSON.stringify(store.get())) store.set(standing);
      }
    } catch (error) {
      for (const [, entry] of due) entry.isStale = true;
      // A lost connection has its banner, and its return fetches again.
      if (!(error instanceof WilcoError && error.code === 'network_error')) toastError(error);
    }
  }
}

const standingsOf = (session: Session): Standings => new Standings(session);

/** Undefined until it is first fetched. */
export function useStanding(message: string): Standing | undefined {
  const standings = usePerSession(standingsOf);
  const entry = standings.entry(message);
  useEffect(() => standings.watch(message, entry), [standings, message, entry]);
  return useStore(entry.store);
}
