// With `--worktree`, each thread works on a branch of its own, in a folder beside the repository.
import { accessSync, constants, existsSync, mkdirSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import type { AgentSpec } from '../../home/agents.ts';
import { namesIn } from '../../home/files.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';

type Worker = Pick<AgentSpec, 'name' | 'cwd' | 'path' | 'worktree'>;

const ID_LENGTH = 12;

/** Git stumbles over a worktree that another git is making, so changes go one at a time. */
let lastChange: Promise<unknown> = Promise.resolve();

function oneAtATime<Result>(change: () => Promise<Result>): Promise<Result> {
  const done = Promise.allSettled([lastChange]).then(change);
  lastChange = done;
  return done;
}

async function git({ path }: Worker, folder: string, ...args: string[]): Promise<string> {
  const env = { PATH: [...path, process.env.PATH].join(delimiter) };
  const run = await execa('git', ['-C', folder, ...args], { env, stdin: 'ignore', reject: false });
  if (run.failed) throw new Error(`git ${args[0]} failed in ${folder}: ${run.stderr || run.shortMessage}`);
  return run.stdout;
}

/** Beside the repository and not in it, where its own tools would find a second copy of every file. */
const folderOf = async (agent: Worker): Promise<string> =>
  join(`${await git(agent, agent.cwd, 'rev-parse', '--show-toplevel')}.worktrees`, agent.name);

const worktreeOf = async (agent: Worker, thread: string): Promise<string> =>
  join(await folderOf(agent), thread.slice(0, ID_LENGTH));

const branchOf = ({ name }: Worker, thread: string): string => `wilco/${name}/${thread.slice(0, ID_LENGTH)}`;

export async function checkRepository(agent: Worker): Promise<void> {
  try {
    const all = dirname(await folderOf(agent));
    await git(agent, agent.cwd, 'rev-parse', '--verify', 'HEAD');
    accessSync(existsSync(all) ? all : dirname(all), constants.W_OK);
  } catch (error) {
    const needs = `--worktree needs a git repository with a commit at ${agent.cwd}, and the right to write beside it.`;
    throw new WilcoError('user_error', `${needs} Give another with --cwd. (${messageOf(error)})`);
  }
}

async function makeWorktree(agent: Worker, worktree: string, branch: string): Promise<void> {
  if (existsSync(join(worktree, '.git'))) return;
  const hasBranch = (await git(agent, agent.cwd, 'branch', '--list', branch)) !== '';
  // `--force` is for a folder that was deleted by hand, which git still has on its list.
  await git(agent, agent.cwd, 'worktree', 'add', '--force', worktree, ...(hasBranch ? [branch] : ['-b', branch]));
}

/** Where a thread's turns run. A worktree that is missing is made, from the repository's HEAD. */
export async function directoryOf(agent: Worker, thread: string): Promise<string> {
  if (!agent.worktree) return agent.cwd;
  const worktree = await worktreeOf(agent, thread);
  await oneAtATime(() => makeWorktree(agent, worktree, branchOf(agent, thread)));
  const directory = resolve(worktree, await git(agent, agent.cwd, 'rev-parse', '--show-prefix'));
  mkdirSync(directory, { recursive: true });
  return directory;
}

const changesIn = (agent: Worker, worktree: string, ...flags: string[]): Promise<string> =>
  git(agent, worktree, 'status', '--porcelain', '--untracked-files=normal', ...flags);

async function describeWork(agent: Worker, thread: string): Promise<string> {
  const worktree = await worktreeOf(agent, thread);
  const branch = await git(agent, worktree, 'branch', '--show-current');
  const where = branch ? `Branch \`${branch}\`` : `No branch: see \`${worktree}\``;
  return (await changesIn(agent, worktree)) ? `${where}, with uncommitted changes in \`${worktree}\`.` : `${where}.`;
}

/** A final message with a last line that says where the work is. An empty one stays empty, and none is lost. */
export async function withBranch(agent: Worker, thread: string, text: string): Promise<string> {
  if (text.trim() === '') return text;
  const line = await describeWork(agent, thread).catch(
    (error) => `Branch \`${branchOf(agent, thread)}\`, whose worktree cannot be read: ${messageOf(error)}`,
  );
  return `${text.trimEnd()}\n\n${line}`;
}

/** Ignored files count as work too, since nothing else has a copy of them. */
async function isSpent(agent: Worker, worktree: string, branch: string): Promise<boolean> {
  if ((await git(agent, worktree, 'branch', '--show-current')) !== branch) return false;
  // A detached HEAD, as for a review, has the commits too, and loses them at the next checkout.
  if ((await git(agent, agent.cwd, 'branch', '--show-current')) === '') return false;
  const unmerged = await git(agent, agent.cwd, 'rev-list', '--max-count=1', `HEAD..refs/heads/${branch}`);
  return unmerged === '' && (await changesIn(agent, worktree, '--ignored')) === '';
}

/** Removes the worktrees and branches that hold nothing of their own. Call it when the agent has no process. */
export async function tidyWorktrees(agent: Worker): Promise<void> {
  const folder = await folderOf(agent);
  for (const id of namesIn(folder)) {
    const [worktree, branch] = [join(folder, id), branchOf(agent, id)];
    await oneAtATime(async () => {
      if (!existsSync(join(worktree, '.git')) || !(await isSpent(agent, worktree, branch))) return;
      await git(agent, agent.cwd, 'worktree', 'remove', worktree);
      await git(agent, agent.cwd, 'branch', '--delete', branch);
    });
  }
}
