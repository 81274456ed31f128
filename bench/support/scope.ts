import type { Scope } from '../../test/support/scope.ts';

/** Gives `work` what a test would have: all that it starts is ended, and a failure shows the logs and sets the exit code. */
export async function inScope(work: (scope: Scope) => Promise<void>): Promise<void> {
  const cleanups: Array<() => unknown> = [];
  const describers: Array<() => string> = [];
  try {
    await work({ atEnd: (it) => cleanups.unshift(it), onFailure: (it) => describers.push(it) });
  } catch (error) {
    console.error(error, ...describers.map((describe) => `\n${describe()}`));
    process.exitCode = 1;
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}
