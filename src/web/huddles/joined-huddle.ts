import { randomHex } from '../../protocol/keys.ts';
import { Store } from '../ui/store.ts';
import { usePerSession } from '../workspace/per-session.ts';

/** The huddle that this tab has joined. */
export interface JoinedHuddle {
  id: string;
  channel: string;
  /** The channel's title, saved in case the user loses access to the channel. */
  title: string;
  /** Why the call could not start, or why it ended unexpectedly. */
  error?: string;
}

type HuddleStore = Store<JoinedHuddle | null>;

const createHuddleStore = (): HuddleStore => new Store<JoinedHuddle | null>(null);

export const useHuddleStore = (): HuddleStore => usePerSession(createHuddleStore);

/** Joining a huddle leaves the current one. */
export const joinHuddle = (store: HuddleStore, channel: string, title: string): void =>
  store.set({ id: randomHex(8), channel, title });
