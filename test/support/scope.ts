import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeEach, onTestFinished } from 'vitest';

/** How long something that a test made lives. */
export interface Scope {
  /** Cleanups run last first. */
  atEnd(cleanup: () => unknown): void;
  /** Prints what `describe` returns if a test fails. */
  onFailure(describe: () => string): void;
}

export const testScope: Scope = {
  atEnd: (cleanup) => onTestFinished(async () => void (await cleanup())),
  // `onTestFailed` would come after the cleanups, which remove the logs.
  onFailure: (describe) =>
    onTestFinished(({ task }) => {
      if (task.result?.state === 'fail') console.error(describe());
    }),
};

/** A scope for all the tests of the `describe` block or file in which it is called. */
export function suiteScope(): Scope {
  const cleanups: Array<() => unknown> = [];
  const describers: Array<() => string> = [];
  beforeEach(({ onTestFailed }) => {
    onTestFailed(() => console.error(describers.map((describe) => describe()).join('\n')));
  });
  afterAll(async () => {
    for (const cleanup of cleanups.reverse()) await cleanup();
  });
  return { atEnd: (cleanup) => cleanups.push(cleanup), onFailure: (describe) => describers.push(describe) };
}

export function scratchDir(scope = testScope) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'wilco-')));
  scope.atEnd(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  return dir;
}
