/** Runs one at a time. Each call gets a run that began after it, and shares that run with all who waited too. */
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
