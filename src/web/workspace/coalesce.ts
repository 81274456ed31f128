/**
 * Returns a function that schedules `work`. Runs never overlap, they are at least `pauseMs` apart, and one always
 * starts after the last call. `work` must handle its own errors.
 */
export function coalesce(work: () => Promise<unknown>, pauseMs: number): () => void {
  let isRequested = false;
  let isRunning = false;
  async function drain(): Promise<void> {
    isRunning = true;
    while (isRequested) {
      isRequested = false;
      await work();
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
    isRunning = false;
  }
  return () => {
    isRequested = true;
    if (!isRunning) void drain();
  };
}
