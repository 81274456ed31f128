import { type ReactNode, useEffect, useState } from 'react';
import { WilcoError } from '../../protocol/errors.ts';
import { SECOND } from '../../protocol/time.ts';
import { ErrorState, Loading } from '../ui/states.tsx';
import { loadNextKeys } from './next-keys.ts';

const RETRY_MS = 2 * SECOND;

const settleNextKeys = async (): Promise<boolean> => (await import('./replace-key.ts')).settleNextKeys();

/** If a change of key was begun in this browser, finds out how it ended before it shows `children`. */
export function AfterSettling({ children }: { children: ReactNode }): ReactNode {
  const [isSettled, setSettled] = useState(() => loadNextKeys().length === 0);
  const [error, setError] = useState<unknown>();
  useEffect(() => {
    if (isSettled) return;
    function onError(thrown: unknown): void {
      // A refusal is an answer too, as when the person has been removed since.
      if (thrown instanceof WilcoError && !thrown.retryable) setSettled(true);
      else setError(thrown);
    }
    // Signing in with the next key replaces this page.
    const settle = (): Promise<void> => settleNextKeys().then((isReplaced) => setSettled(!isReplaced), onError);
    const timer = setTimeout(settle, error ? RETRY_MS : 0);
    return () => clearTimeout(timer);
  }, [isSettled, error]);

  if (isSettled) return children;
  return error ? <ErrorState title="Waiting for the relay, to finish replacing your key" error={error} /> : <Loading />;
}
