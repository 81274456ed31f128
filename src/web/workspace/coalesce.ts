/**
 * Gives a function that has `work` run soon. Runs never overlap, `pauseMs` lies between them, and one always begins
 * after the last call. `work` deals with its own failures.
 */
export function coalesce(work: () => Promise<unknown>, pauseMs: number): () => void {
  let isWanted = false;
  let isRunning = false;
  async function drain(): Promise<void> {
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await work();
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
    isRunning = false;
  }
  return () => {
    isWanted = true;
    if (!isRunning) void drain();
  };
}
