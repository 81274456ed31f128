import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findRepository } from '../../src/host/worktrees/repository.ts';
import { openRepository } from '../host/worktrees-support.ts';

test('a .git file counts only if it leads to a repository that names its checkout', () => {
  const { home, owner } = openRepository();
  owner(`git worktree add -q ../linked; git clone -q . ../lib
    git -c protocol.file.allow=always submodule -q add ../lib 'my #lib'
    mkdir -p ../worktrees/x other; echo 'gitdir: ../.git/modules/my #lib' > other/.git
    cd ../worktrees/x; echo 'gitdir: .' > .git; echo "$PWD/.git" > gitdir`);
  const commonDirOf = (path: string) => findRepository(join(home, path))?.commonDir;
  const own = realpathSync(join(home, 'app/.git'));
  expect(['linked', 'app/my #lib'].map(commonDirOf)).toEqual([own, join(own, 'modules/my #lib')]);
  expect(['worktrees/x', 'app/other'].map(commonDirOf)).toEqual([undefined, own]);
});
