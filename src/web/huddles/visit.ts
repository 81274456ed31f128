import { randomHex } from '../../protocol/keys.ts';
import { Store } from '../ui/store.ts';
import { usePerSession } from '../workspace/per-session.ts';

/** The huddle that this tab has joined. */
export interface Visit {
  id: string;
  channel: string;
  /** The channel's title, saved in case the user loses access to the channel. */
  title: string;
  /** Why the call could not start, or why it ended unexpectedly. */
  trouble?: string;
}

type HuddleStore = Store<Visit | null>;

const createHuddleStore = (): HuddleStore => new Store<Visit | null>(null);

export const useVisit = (): HuddleStore => usePerSession(createHuddleStore);

/** Joining a huddle leaves the current one. */
export const joinHuddle = (store: HuddleStore, channel: string, title: string): void =>
  store.set({ id: randomHex(8), channel, title });
