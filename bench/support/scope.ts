import type { Scope } from '../../test/support/scope.ts';

const open = new Set<() => Promise<void>>();

// PostgreSQL is a daemon, which Ctrl+C would leave running.
process.once('SIGINT', () => Promise.allSettled([...open].map((end) => end())).then(() => process.exit(130)));

/** Gives `work` what a test would have: all that it starts is ended, and a failure shows the logs. */
export async function within<Result>(work: (scope: Scope) => Promise<Result>): Promise<Result> {
  const cleanups: Array<() => unknown> = [];
  const describers: Array<() => string> = [];
  const end = async (): Promise<void> => {
    for (let cleanup = cleanups.shift(); cleanup; cleanup = cleanups.shift()) await cleanup();
  };
  open.add(end);
  try {
    return await work({ atEnd: (it) => cleanups.unshift(it), onFailure: (it) => describers.push(it) });
  } catch (error) {
    for (const describe of describers) console.error(describe());
    throw error;
  } finally {
    await end();
    open.delete(end);
  }
}

/** The same, where a failure is printed and sets the exit code. */
export const inScope = (work: (scope: Scope) => Promise<void>): Promise<void> =>
  within(work).catch((error) => {
    console.error(error);
    process.exitCode = 1;
  });
