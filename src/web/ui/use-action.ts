import { useEffect, useRef, useState } from 'react';
import { toastError } from './toast.tsx';

export interface Action<Args extends unknown[]> {
  run: (...args: Args) => Promise<void>;
  busy: boolean;
  /** Why the last run failed. */
  error: unknown;
}

/** Runs an async action and tracks its state. An error is shown as a toast, unless the caller is still there to show it `inline`. */
export function useAction<Args extends unknown[]>(
  action: (...args: Args) => unknown,
  { inline = false } = {},
): Action<Args> {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>();
  const isMounted = useRef(false);
  useEffect(() => {
    isMounted.current = true;
    return () => {
      isMounted.current = false;
    };
  }, []);
  async function run(...args: Args): Promise<void> {
    setError(undefined);
    try {
      const result = action(...args);
      if (result instanceof Promise) setBusy(true);
      await result;
    } catch (thrown) {
      setError(thrown);
      if (!inline || !isMounted.current) toastError(thrown);
    }
    setBusy(false);
  }
  return { run, busy, error };
}
