import { type Session, useSession } from './session.ts';

const made = new WeakMap<Session, Map<unknown, unknown>>();

/** What `make` gives, made once for each sign-in. It is known by its identity, so define it outside any component. */
export function usePerSession<Made>(make: (session: Session) => Made): Made {
  const session = useSession();
  const own = made.get(session) ?? new Map();
  made.set(session, own);
  if (!own.has(make)) own.set(make, make(session));
  return own.get(make);
}
