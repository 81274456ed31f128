// With `--worktree`, each thread works on a branch of its own, in a folder beside the repository.
import { accessSync, constants, existsSync, mkdirSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import type { AgentSpec } from '../../home/agents.ts';
import { listFolder } from '../../home/files.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';

type WorktreeAgent = Pick<AgentSpec, 'name' | 'cwd' | 'path' | 'worktree'>;

const ID_LENGTH = 12;

/** Git can fail on a worktree that another git process is creating, so changes run one at a time. */
let lastChange: Promise<unknown> = Promise.resolve();

function oneAtATime<Result>(change: () => Promise<Result>): Promise<Result> {
  const done = Promise.allSettled([lastChange]).then(change);
  lastChange = done;
  return done;
}

async function git({ path }: WorktreeAgent, folder: string, ...args: string[]): Promise<string> {
  const env = { PATH: [...path, process.env.PATH].join(delimiter) };
  const run = await execa('git', ['-C', folder, ...args], { env, stdin: 'ignore', reject: false });
  if (run.failed) throw new Error(`git ${args[0]} failed in ${folder}: ${run.stderr || run.shortMessage}`);
  return run.stdout;
}

/** Worktrees go beside the repository. Inside it, the project's tools would find a second copy of every file. */
const worktreesFolder = async (agent: WorktreeAgent): Promise<string> =>
  join(`${await git(agent, agent.cwd, 'rev-parse', '--show-toplevel')}.worktrees`, agent.name);

const worktreePath = async (agent: WorktreeAgent, thread: string): Promise<string> =>
  join(await worktreesFolder(agent), thread.slice(0, ID_LENGTH));

const branchName = ({ name }: WorktreeAgent, thread: string): string => `wilco/${name}/${thread.slice(0, ID_LENGTH)}`;

export async function checkRepository(agent: WorktreeAgent): Promise<void> {
  try {
    const parent = dirname(await worktreesFolder(agent));
    await git(agent, agent.cwd, 'rev-parse', '--verify', 'HEAD');
    accessSync(existsSync(parent) ? parent : dirname(parent), constants.W_OK);
  } catch (error) {
    const needs = `--worktree needs a git repository with a commit at ${agent.cwd}, and write access to its parent folder.`;
    throw new WilcoError('user_error', `${needs} Choose another with --cwd. (${messageOf(error)})`);
  }
}

async function createWorktree(agent: WorktreeAgent, worktree: string, branch: string): Promise<void> {
  if (existsSync(join(worktree, '.git'))) return;
  const hasBranch = (await git(agent, agent.cwd, 'branch', '--list', branch)) !== '';
  // `--force` handles a folder that was deleted by hand but that git still lists.
  await git(agent, agent.cwd, 'worktree', 'add', '--force', worktree, ...(hasBranch ? [branch] : ['-b', branch]));
}

/** The directory that a thread's turns run in. Creates a missing worktree from the repository's HEAD. */
export async function ensureWorkDirectory(agent: WorktreeAgent, thread: string): Promise<string> {
  if (!agent.worktree) return agent.cwd;
  const worktree = await worktreePath(agent, thread);
  await oneAtATime(() => createWorktree(agent, worktree, branchName(agent, thread)));
  const directory = resolve(worktree, await git(agent, agent.cwd, 'rev-parse', '--show-prefix'));
  mkdirSync(directory, { recursive: true });
  return directory;
}

const gitStatus = (agent: WorktreeAgent, worktree: string, ...flags: string[]): Promise<string> =>
  git(agent, worktree, 'status', '--porcelain', '--untracked-files=normal', ...flags);

async function describeWork(agent: WorktreeAgent, thread: string): Promise<string> {
  const worktree = await worktreePath(agent, thread);
  const branch = await git(agent, worktree, 'branch', '--show-current');
  const where = branch ? `Branch \`${branch}\`` : `No branch: see \`${worktree}\``;
  return (await gitStatus(agent, worktree)) ? `${where}, with uncommitted changes in \`${worktree}\`.` : `${where}.`;
}

/** Appends a line that says where the work is. An empty message stays empty, and a git error never loses a message. */
export async function appendBranchLine(agent: WorktreeAgent, thread: string, text: string): Promise<string> {
  if (text.trim() === '') return text;
  const line = await describeWork(agent, thread).catch(
    (error) => `Branch \`${branchName(agent, thread)}\`, whose worktree cannot be read: ${messageOf(error)}`,
  );
  return `${text.trimEnd()}\n\n${line}`;
}

/** Whether a worktree has no work of its own. Ignored files count as work, because there is no other copy of them. */
async function isUnused(agent: WorktreeAgent, worktree: string, branch: string): Promise<boolean> {
  if ((await git(agent, worktree, 'branch', '--show-current')) !== branch) return false;
  // A detached HEAD, as used for a review, may contain the commits now but lose them at the next checkout.
  if ((await git(agent, agent.cwd, 'branch', '--show-current')) === '') return false;
  const unmerged = await git(agent, agent.cwd, 'rev-list', '--max-count=1', `HEAD..refs/heads/${branch}`);
  return unmerged === '' && (await gitStatus(agent, worktree, '--ignored')) === '';
}

/** Removes the worktrees and branches that have no work of their own. Call this only when the agent has no process. */
export async function removeUnusedWorktrees(agent: WorktreeAgent): Promise<void> {
  const folder = await worktreesFolder(agent);
  for (const id of listFolder(folder)) {
    const [worktree, branch] = [join(folder, id), branchName(agent, id)];
    await oneAtATime(async () => {
      if (!existsSync(join(worktree, '.git')) || !(await isUnused(agent, worktree, branch))) return;
      await git(agent, agent.cwd, 'worktree', 'remove', worktree);
      await git(agent, agent.cwd, 'branch', '--delete', branch);
    });
  }
}
