/**
 * Wraps `run` so that only one run is active at a time. Each call gets the result of a run that started after the call,
 * and calls that wait together share one run.
 */
export function coalesced<Result>(run: () => Promise<Result>): () => Promise<Result> {
  let current: Promise<Result> | undefined;
  let next: Promise<Result> | undefined;
  const begin = (): Promise<Result> => {
    next = undefined;
    current = run().finally(() => {
      current = undefined;
    });
    return current;
  };
  return () => {
    if (current) next ??= current.then(begin, begin);
    return next ?? begin();
  };
}
