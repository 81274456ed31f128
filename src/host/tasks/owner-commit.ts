// The commit in which reviewed work lands. It is the owner's, and names its task.
import type { BranchStatus } from '../../protocol/host-task-operations.ts';
import { type LandRequest, REVISION_TRAILER, TASK_TRAILER } from '../../protocol/tasks.ts';
import type { OwnerRepository } from '../worktrees/owner-repository.ts';
import { conflict } from './landable.ts';
import { identityOf } from './merge.ts';

export function withTrailers(
  { task, revision, message }: Pick<LandRequest, 'task' | 'revision' | 'message'>,
  { agents }: BranchStatus,
): string {
  const trailers = [
    `${TASK_TRAILER}: ${task}`,
    `${REVISION_TRAILER}: ${revision}`,
    ...agents.map(({ name }) => `Wilco-Agent: ${name.replace(/\s/g, '')}`),
  ];
  const text = message.replace(/\r\n?/g, '\n').replaceAll('\0', '');
  // Git reads trailers only in the last paragraph, which may already have some.
  const [, ...laterParagraphs] = text.split(/\n{2,}/);
  const lastLines = laterParagraphs.at(-1)?.trimEnd().split('\n');
  const hasTrailers = lastLines?.every((line) => /^[\w-]+: ./.test(line));
  return `${text}${hasTrailers ? '\n' : '\n\n'}${trailers.join('\n')}\n`;
}

/** With the owner's own name and signature, as `git commit` would. */
export async function commitAsOwner(
  owner: OwnerRepository,
  handle: string,
  tree: string,
  parents: string[],
  input: string,
): Promise<string> {
  const [identity, signs] = await Promise.all([
    owner.tryGit(['var', 'GIT_COMMITTER_IDENT']),
    owner.tryGit(['config', '--bool', 'commit.gpgSign']),
  ]);
  const args = ['commit-tree', ...(signs === 'true' ? ['-S'] : []), ...parents.flatMap((it) => ['-p', it]), tree];
  const { output, failure } = await owner.run(args, { input, variables: identity ? {} : identityOf(handle) });
  if (failure === undefined) return output;
  const fix = signs === 'true' ? ' Make sure that the host can use your signing key without a prompt.' : '';
  throw conflict(`Git cannot make the commit in ${owner.repository.root}.${fix}\n${failure}`);
}
