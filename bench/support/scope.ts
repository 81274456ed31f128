import type { Scope } from '../../test/support/scope.ts';

/** Gives `work` what a test would have: all that it starts is ended, and a failure shows the logs. */
export async function within<Result>(work: (scope: Scope) => Promise<Result>): Promise<Result> {
  const cleanups: Array<() => unknown> = [];
  const describers: Array<() => string> = [];
  try {
    return await work({ atEnd: (it) => cleanups.unshift(it), onFailure: (it) => describers.push(it) });
  } catch (error) {
    for (const describe of describers) console.error(describe());
    throw error;
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

/** The same, where a failure is printed and sets the exit code. */
export const inScope = (work: (scope: Scope) => Promise<void>): Promise<void> =>
  within(work).catch((error) => {
    console.error(error);
    process.exitCode = 1;
  });
