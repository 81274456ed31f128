// Finds the task that a commit came from.
import { execFile } from 'node:child_process';
import type { Wilco } from '../client/wilco.ts';
import { shortCommit } from '../protocol/commits.ts';
import { WilcoError } from '../protocol/errors.ts';
import { COMMIT_PREFIX } from '../protocol/operations/task-history.ts';
import { REVISION_TRAILER, TASK_TRAILER } from '../protocol/tasks.ts';
import { SECOND } from '../protocol/time.ts';

export interface CommitOrigin {
  task: string;
  /** Its hash, or the start of that. */
  commit: string;
  /** The commit only claims the task, in a trailer that anyone can write. */
  isClaim: boolean;
  /** The revision that such a commit claims to be. */
  revision?: string;
}

const readTrailer = (text: string, name: string, value: string): string | undefined =>
  [...text.matchAll(new RegExp(`^[ \\t]*${name}: *(${value})\\s*$`, 'gim'))].at(-1)?.[1];

/** Undefined outside a repository, without git, and for a name that is no commit's. */
function readCommit(name: string): Promise<{ hash: string; text: string } | undefined> {
  if (name.includes('\n')) return Promise.resolve(undefined);
  // An agent may have written this repository's settings. `cat-file` runs no program, once it may not fetch.
  const options = { env: { ...process.env, GIT_ALLOW_PROTOCOL: '' }, timeout: 5 * SECOND };
  return new Promise((resolve) => {
    const { stdin } = execFile('git', ['cat-file', '--batch'], options, (_, text) => {
      const hash = /^([0-9a-f]+) commit \d+\n/.exec(text)?.[1];
      resolve(hash === undefined ? undefined : { hash, text });
    });
    stdin?.on('error', () => resolve(undefined)).end(`${name}^{commit}\n`);
  });
}

/** Undefined if `typed` names no commit, here or among those that have landed. */
export async function findCommitOrigin(wilco: Wilco, typed: string): Promise<CommitOrigin | undefined> {
  const local = await readCommit(typed);
  const commit = local?.hash ?? typed;
  const landed = COMMIT_PREFIX.test(commit) ? await wilco.call('tasks.landedAs', { commit }) : null;
  if (landed) return { task: landed.task, commit: commit.toLowerCase(), isClaim: false };
  if (!local) return undefined;
  const task = readTrailer(local.text, TASK_TRAILER, '[0-9a-f]{64}');
  if (task) return { task, commit, isClaim: true, revision: readTrailer(local.text, REVISION_TRAILER, '[0-9a-f]+') };
  const cause = `it has no ${TASK_TRAILER} trailer, and no task that you can see landed as it`;
  throw new WilcoError('not_found', `Commit ${shortCommit(commit)} is not from a task: ${cause}.`);
}
