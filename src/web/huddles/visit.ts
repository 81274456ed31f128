import { randomHex } from '../../protocol/keys.ts';
import { Store } from '../ui/store.ts';
import { usePerSession } from '../workspace/per-session.ts';

/** This tab's stay in a huddle. */
export interface Visit {
  id: string;
  channel: string;
  /** The channel's, kept for when it can no longer be read. */
  title: string;
  /** Why it could not begin, or has ended against its person's wish. */
  trouble?: string;
}

type Current = Store<Visit | null>;

const noVisit = (): Current => new Store<Visit | null>(null);

export const useVisit = (): Current => usePerSession(noVisit);

/** This leaves any other. */
export const joinHuddle = (current: Current, channel: string, title: string): void =>
  current.set({ id: randomHex(8), channel, title });
