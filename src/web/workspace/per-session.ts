import { type Session, useSession } from './session.ts';

const cacheBySession = new WeakMap<Session, Map<unknown, unknown>>();

/**
 * Calls `create` once per session and caches the result. `create` is the cache key, so define it outside any component.
 */
export function usePerSession<Value>(create: (session: Session) => Value): Value {
  const session = useSession();
  const cache = cacheBySession.get(session) ?? new Map();
  cacheBySession.set(session, cache);
  if (!cache.has(create)) cache.set(create, create(session));
  return cache.get(create);
}
