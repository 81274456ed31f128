import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PathResolver } from '../../src/host/sandbox/paths.ts';
import { trustedLayoutOf } from '../../src/host/sandbox/trusted-layout.ts';
import { place } from '../agents/scripted.ts';
import { openRepository } from '../host/worktrees-support.ts';
import { describeWith, sandbox } from '../support/needs.ts';
import { switchUser } from '../support/ordinary-user.ts';
import { LONG_LEASE, startWorkspace } from '../support/workspace.ts';

test("in another agent's folder, a repository and its submodule are used, and a link for the worktrees is not", () => {
  const { home, owner } = openRepository();
  owner('git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib; ln -s app ../lib.worktrees');
  const rootOf = (path: string) =>
    trustedLayoutOf({ name: 'bot', cwd: join(home, path) }, new PathResolver([home])).repository.root;
  expect(['app', 'app/lib'].map(rootOf)).toEqual([join(home, 'app'), join(home, 'app/lib')]);
  expect(() => rootOf('lib')).toThrow(/lib.worktrees is behind a link/);
});

describeWith(sandbox, "an ordinary user's host", () => {
  test("brings a sandboxed agent's commit to the owner's repository", async () => {
    const { ada } = await startWorkspace({ run: 'relay', env: LONG_LEASE });
    const cwd = join(ada.dir, 'app');
    const git = (...args: string[]) =>
      execFileSync('git', ['-c', 'user.name=Ada', '-c', 'user.email=ada@example.com', ...args], { encoding: 'utf8' });
    git('init', '--quiet', cwd);
    git('-C', cwd, 'commit', '--quiet', '--allow-empty', '-m', 'start');
    const runtime = { type: 'exec' as const, command: 'sh 2>&1' };
    await place(ada, { name: 'scout', runtime, cwd, worktree: true, sandbox: true });
    switchUser(ada, 'an ordinary user');
    await ada.host.start();

    const { stdout } = await ada.run(['ask', 'scout', 'touch made; git add made; git commit -m made']);
    const branch = /Branch `(\S+)`\.$/m.exec(stdout)?.[1];
    expect(branch, stdout).toBeDefined();
    expect(git(`--git-dir=${cwd}/.git`, 'log', '--format=%s', `${branch}`)).toBe('made\nstart\n');
  });
});
