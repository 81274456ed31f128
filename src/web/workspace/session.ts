import type { QueryClient } from '@tanstack/react-query';
import { createContext, use, useEffect, useRef } from 'react';
import { Transport } from '../../client/transport.ts';
import { Wilco } from '../../client/wilco.ts';
import type { Key } from '../../protocol/keys.ts';
import { Kind } from '../../protocol/kinds.ts';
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
  // An open socket is what makes a person online. This event only prompts other clients to refresh.
  live.listen({
    onResume: () => void wilco.publish({ kind: Kind.presence, tags: [], content: 'online' }).catch(console.warn),
  });
  return { key, wilco, live, queries: createQueryClient(live) };
}

export const SessionContext = createContext<Session | null>(null);

export const useSession = (): Session => use(SessionContext) as Session;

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
        onEvent: (event, seq) => latest.current.onEvent?.(event, seq),
        onResume: (state) => latest.current.onResume?.(state),
      }),
    [live],
  );
}
