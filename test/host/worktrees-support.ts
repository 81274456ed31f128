// An agent's worktrees with real git and no host, for the tests of what moves between the two repositories.
import { execFileSync } from 'node:child_process';
import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { AwakeClock } from '../../src/host/core/clock.ts';
import type { Executor } from '../../src/host/core/executor.ts';
import { layoutOf } from '../../src/host/worktrees/layout.ts';
import { Worktrees } from '../../src/host/worktrees/worktrees.ts';
import { scratchDir } from '../support/scope.ts';

export const NEVER = new AbortController().signal;

/** `setUp` is a shell line that makes the folder `app`, in which `commit NAME` commits a file. */
export function openRepository(setUp = 'git init -qb main app; cd app; commit start', cwd = 'app') {
  const home = join(realpathSync(scratchDir()), "ada's code");
  mkdirSync(home);
  const env = { PATH: process.env.PATH, HOME: home, GIT_EDITOR: 'true' };
  const commit = 'commit() { file=$1; shift $(($# - 1)); echo "$1" > $file; git add $file; git commit -qm "$1"; }';
  const shell = (dir: string) => (line: string) =>
    execFileSync('sh', ['-ec', `${commit}\n${line}`], { cwd: dir, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  shell(home)(`git config --global user.name Global; git config --global user.email g@example.com; ${setUp}`);

  const executor: Executor = {
    cwd: home,
    userHome: home,
    launcher: '',
    open: async () => undefined,
    close: async () => undefined,
    prepare: async (command, { cwd, variables }) => ({
      file: '/bin/sh',
      args: ['-c', command],
      cwd,
      env: { ...env, ...variables },
    }),
  };
  const clock = new AwakeClock();
  onTestFinished(() => clock.close());
  const findLayout = () => layoutOf({ name: 'bot', cwd: join(home, cwd) });
  const deps = { findLayout, executor, clock, log: pino({ level: 'silent' }) };
  function start(trustedPath = env.PATH ?? '') {
    const it = new Worktrees({ ...deps, trustedPath: () => trustedPath });
    onTestFinished(() => it.close());
    return it;
  }
  const worktrees = start();
  const folder = join(home, `${cwd}.worktrees`, 'bot');

  function thread(digit: string) {
    const id = digit.repeat(12);
    const [path, branch] = [join(folder, id), `wilco/bot/${id}`];
    /** Runs a turn, and returns the last line of its answer. */
    async function turn(line = ':') {
      await worktrees.prepare(id, NEVER);
      shell(path)(line);
      return (await worktrees.appendBranchLine(id, 'done')).replace('done\n\n', '');
    }
    return { id, path, branch, turn, agent: shell(path) };
  }
  return { home, folder, executor, worktrees, start, thread, owner: shell(join(home, cwd)) };
}
