import type { Scope } from '../../test/support/scope.ts';

const openScopes = new Set<() => Promise<void>>();

// PostgreSQL is a daemon, which Ctrl+C would leave running.
process.once('SIGINT', () =>
  Promise.allSettled([...openScopes].map((cleanUp) => cleanUp())).then(() => process.exit(130)),
);

/**
 * Runs `work` in a scope like a test's: everything that it starts is stopped afterwards, and a failure prints the logs.
 */
export async function withScope<Result>(work: (scope: Scope) => Promise<Result>): Promise<Result> {
  const cleanups: Array<() => unknown> = [];
  const describers: Array<() => string> = [];
  const cleanUp = async (): Promise<void> => {
    for (let cleanup = cleanups.shift(); cleanup; cleanup = cleanups.shift()) await cleanup();
  };
  openScopes.add(cleanUp);
  try {
    return await work({ atEnd: (it) => cleanups.unshift(it), onFailure: (it) => describers.push(it) });
  } catch (error) {
    for (const describe of describers) console.error(describe());
    throw error;
  } finally {
    await cleanUp();
    openScopes.delete(cleanUp);
  }
}

/** Like `withScope`, for a script's entry point: a failure is printed and sets the exit code. */
export const runMain = (work: (scope: Scope) => Promise<void>): Promise<void> =>
  withScope(work).catch((error) => {
    console.error(error);
    process.exitCode = 1;
  });
