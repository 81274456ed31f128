// Makes a worktree able to run its project: its submodules, the owner's ignored files, and the owner's set-up command.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../protocol/errors.ts';
import { digest } from '../../protocol/event.ts';
import { copyIncludedFiles, INCLUDE_FILE } from './included-files.ts';
import type { Repositories } from './repositories.ts';
import { findSubmodules } from './submodules.ts';

export interface SetUpCommand {
  line: string;
  /** Rejects with the cause if the command fails. */
  run(): Promise<void>;
}

/** Something that Wilco could not do for a turn. */
export interface SetUpFailure {
  /** Completes "could not …". */
  task: string;
  cause: string;
}

export interface SetUpOptions {
  command?: SetUpCommand;
  /** Runs `work` with a short time of its own. */
  afterCancel(work: (repositories: Repositories) => Promise<void>): Promise<void>;
}

/** Does what is not yet done, so a part that fails is tried again at the next turn. One failure stops no other part. */
export async function setUpWorktree(
  repositories: Repositories,
  id: string,
  { command, afterCancel }: SetUpOptions,
): Promise<SetUpFailure[]> {
  const { layout, store, signal } = repositories;
  const has = (name: string): boolean => existsSync(join(layout.repository.root, name));
  const failures: SetUpFailure[] = [];
  async function attempt(task: string, work: () => Promise<void>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      signal.throwIfAborted();
      failures.push({ task, cause: messageOf(error) });
      return false;
    }
  }

  if (has('.gitmodules'))
    await attempt('check out the submodules', () => store.checkOutSubmodules(id, findSubmodules(layout.repository)));
  if (!command && !has(INCLUDE_FILE)) return failures;
  await provideFiles(repositories, id, afterCancel, async (lastSucceeded) => {
    await attempt(`copy the files in ${INCLUDE_FILE}`, () => copyIncludedFiles(repositories, id));
    const isDue = command !== undefined && digest(command.line) !== lastSucceeded;
    return isDue && (await attempt('run the set-up command', command.run)) ? digest(command.line) : '';
  });
  return failures;
}

/**
 * Runs `work`, and notes that the files that it writes are not the agent's. It gets the digest of the set-up command
 * that last succeeded, and returns a new one or an empty text.
 */
async function provideFiles(
  { store, signal }: Repositories,
  id: string,
  afterCancel: SetUpOptions['afterCancel'],
  work: (lastSucceeded: string) => Promise<string>,
): Promise<void> {
  const lastSucceeded = await store.beginSetUp(id, 'set-up');
  try {
    await store.endSetUp(id, await work(lastSucceeded));
  } catch (error) {
    // The next turn would take what has been provided so far for the agent's work.
    if (signal.aborted) await afterCancel((it) => it.store.endSetUp(id, ''));
    throw error;
  }
}

/** Runs `check`, and then undoes its changes. */
export async function runCheck<Result>(
  { store, signal }: Repositories,
  id: string,
  afterCancel: SetUpOptions['afterCancel'],
  check: () => Promise<Result>,
): Promise<Result> {
  const end = (it: Pick<Repositories, 'store'>): Promise<void> => it.store.endSetUp(id, '');
  await store.beginSetUp(id, 'check');
  return check().finally(() => (signal.aborted ? afterCancel(end) : end({ store })));
}
