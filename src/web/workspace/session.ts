import type { QueryClient } from '@tanstack/react-query';
import { createContext, use, useEffect, useRef, useSyncExternalStore } from 'react';
import { Transport } from '../../client/transport.ts';
import { Wilco } from '../../client/wilco.ts';
import type { Key } from '../../protocol/keys.ts';
import type { LiveState } from '../../protocol/updates.ts';
import { type Listener, Live } from './live.ts';
import { createQueryClient } from './queries.ts';

/** What stays the same for as long as a person is signed in. */
export interface Session {
  key: Key;
  wilco: Wilco;
  live: Live;
  queries: QueryClient;
}

export const createClient = (key: Key): Wilco =>
  new Wilco(new Transport({ url: location.origin, key })).withDisplayNames();

export function openSession(key: Key): Session {
  const wilco = createClient(key);
  const live = new Live(wilco);
  return { key, wilco, live, queries: createQueryClient(live) };
}

export const SessionContext = createContext<Session | null>(null);

export const useSession = (): Session => use(SessionContext) as Session;

/** One part of the live state, which changes only with that part. For components inside `WorkspaceProvider`. */
export function useLiveState<Part extends keyof LiveState>(part: Part): LiveState[Part] {
  const { state } = useSession().live;
  return useSyncExternalStore(state.subscribe, () => (state.get() as LiveState)[part]);
}

/** Listens to the live subscription while the component is mounted. The listener may change with every render. */
export function useLive(listener: Listener): void {
  const { live } = useSession();
  const latest = useRef(listener);
  useEffect(() => {
    latest.current = listener;
  });
  useEffect(
    () =>
      live.listen({
        onUpdate: (update) => latest.current.onUpdate?.(update),
        onEvent: (event) => latest.current.onEvent?.(event),
        onResume: (state) => latest.current.onResume?.(state),
      }),
    [live],
  );
}
