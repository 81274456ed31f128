import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { repositoryOf } from '../../src/home/repository.ts';
import { worktreeAccess } from '../../src/host/worktrees/access.ts';
import { layoutOf } from '../../src/host/worktrees/layout.ts';
import { until } from '../support/until.ts';
import { NEVER, openRepository } from './worktrees-support.ts';

const PRUNE = 'git reflog expire --expire=now --all; git gc -q --prune=now';

test("the agent sees the owner's branches at each turn, keeps its own, and has the repository's identity", async () => {
  const { owner, thread, home } = openRepository();
  const { turn, agent, branch, path } = thread('a');
  owner('git config user.name "Ada \\"A\\" L"; git branch fix; git branch theirs; echo secret > .git/info/exclude');
  await turn('commit one; git branch -f theirs; git branch mine; echo x > one; git stash -q; git tag t; touch secret');
  owner('commit two; git branch -qD fix; git branch fix/a; git branch mine/a; git branch -f theirs; git tag v1');

  expect(await turn('git rebase -q main; git stash pop -q; git commit -qam three')).toBe(`Branch \`${branch}\`.`);
  expect(owner(`git log --format='%an %s' main..${branch}; git tag`)).toBe('Ada "A" L three\nAda "A" L one\nv1');
  expect(agent('for it in main fix/a v1 theirs mine; do git log -1 --format=%s $it; done')).toBe(
    'two\ntwo\ntwo\none\none',
  );
  expect((await repositoryOf(path)).name).toBe((await repositoryOf(join(home, 'app'))).name);
});

test("the owner's commits are brought in when they can be, and are never overwritten", async () => {
  const { owner, thread } = openRepository();
  const { turn, agent, branch } = thread('a');
  const log = (name: string) => owner(`git log --format=%s main..${name}`).split('\n');
  await turn('commit one');
  owner(`git checkout -q ${branch}; commit review`);
  expect(await turn('test -e review; commit two')).toBe(
    `Branch \`${branch}-2\`. \`${branch}\` was not moved, because it is checked out in the owner's repository.`,
  );
  expect([log(branch), owner('git status --porcelain')]).toEqual([['review', 'one'], '']);

  owner('git checkout -q main');
  expect(await turn('git commit -q --amend -m amended')).toBe(`Branch \`${branch}\`.`);
  const line = await turn('git reset -q --hard HEAD~2; commit three');
  expect(line).toMatch(/^Branch `\S+-2`\. `\S+` was not moved, because it has commits of the owner's/);
  expect([log(branch), log(`${branch}-2`)]).toEqual([
    ['amended', 'review', 'one'],
    ['three', 'one'],
  ]);
  expect(await turn(`git merge -q ${/merge of `(\w+)`/.exec(line)?.[1]}`)).toBe(`Branch \`${branch}\`.`);
  expect(owner(`git rev-parse ${branch}`)).toBe(agent('git rev-parse HEAD'));
});

test("a branch that the agent names is copied under Wilco's name, and its name stays text", async () => {
  const { owner, thread } = openRepository();
  const { turn, branch } = thread('a');
  expect(await turn('git checkout -q main')).toBe('Branch `main`.');
  expect(await turn('commit one')).toBe(`Branch \`${branch}-other\`, a copy of the worktree's \`main\`.`);
  expect(await turn("git checkout -qb 'x`@ada`'")).toContain("a copy of the worktree's `x'@ada'`.");
  expect(owner(`git log --format=%s main; git log -1 --format=%s ${branch}-other`)).toBe('start\none');
});

test('a malformed commit is refused, and the answer says so', async () => {
  const { owner, thread } = openRepository();
  const { turn, branch } = thread('a');
  const tree = 'printf "100644 blob $(git rev-parse HEAD:start)\\t.git\\n" | git mktree';
  const line = await turn(`git update-ref HEAD $(git commit-tree -p HEAD -m bad $(${tree}))`);
  expect(line).toMatch(/^The commits are still only in the worktree.*hasDotgit/);
  expect(owner(`git log --format=%s ${branch}`)).toBe('start');
});

test("work outlasts the owner's gc, and starts afresh once its branch and folder are both deleted", async () => {
  const { owner, thread } = openRepository();
  const { turn, agent, branch, path } = thread('a');
  owner('git checkout -qb feature; commit base; git checkout -qb gone; commit gone; git checkout -q feature');
  await turn('commit one');
  owner(`git checkout -q main; git branch -qD feature gone ${branch}; ${PRUNE}`);
  expect(await turn('git gc -q; commit two')).toBe(`Branch \`${branch}\`.`);
  expect(agent('git fsck --no-dangling; git log --format=%s')).toBe('two\none\nbase\nstart');

  owner(`git branch -qD ${branch}`);
  rmSync(path, { recursive: true });
  await turn();
  expect(owner(`git log --format=%s ${branch}`)).toBe('start');
});

test("new Git LFS files reach the owner's repository, if they match their hashes", async () => {
  const { owner, thread } = openRepository();
  const { turn, branch } = thread('a');
  const hash = createHash('sha256').update('large').digest('hex');
  const path = `lfs/objects/${hash.slice(0, 2)}/${hash.slice(2, 4)}/${hash}`;
  const save = (text: string) =>
    `file=$(git rev-parse --git-common-dir)/${path}; mkdir -p "$(dirname "$file")"; printf ${text} > "$file"`;
  owner('mkdir -p .git/lfs/objects');
  expect(await turn(`${save('wrong')}; commit one`)).toContain('does not match its hash');
  expect(await turn(save('large'))).toBe(`Branch \`${branch}\`.`);
  expect(owner(`find .git/lfs -type f; cat .git/${path}`)).toBe(`.git/${path}\nlarge`);
});

const ORIGIN = 'git init -qb main origin; (cd origin; commit first; commit start)';
test.each([
  ['has SHA-256 ids', 'git init -qb main --object-format=sha256 app; cd app; commit start', 'app', []],
  ['is shallow', `${ORIGIN}; git clone -q --depth 1 "file://$PWD/origin" app`, 'app', []],
  ['borrows objects itself', `${ORIGIN}; git clone -q --shared origin app`, 'app', ['origin']],
  ['is a linked worktree', `${ORIGIN}; cd origin; git worktree add -q ../app; commit later`, 'origin', []],
])('a repository that %s works, and only its objects are opened', async (_, setUp, main, others) => {
  const { owner, thread, home } = openRepository(setUp);
  const { turn, agent, branch, path } = thread('a');
  expect(await turn('commit one')).toBe(`Branch \`${branch}\`.`);
  expect(owner(`git fsck; git log --format=%s ${branch}`)).toBe(agent('git log --format=%s'));
  expect(agent('git log -2 --format=%s')).toBe('one\nstart');
  expect((await repositoryOf(path)).name).toBe(main);
  const { readable } = worktreeAccess(layoutOf({ name: 'bot', cwd: join(home, 'app') }));
  expect(readable).toEqual([main, ...others].map((name) => join(home, name, '.git/objects')));
});

test('a filter that hangs is ended by a cancel, and the half-made worktree is made again', async () => {
  const { thread, worktrees, home } = openRepository();
  const [first, second] = [thread('a'), thread('b')];
  await first.turn(`git config filter.x.smudge 'echo $$ > ~/pid; exec sleep 600'
    echo '* filter=x' > "$(git rev-parse --git-common-dir)/info/attributes"`);
  const cancel = new AbortController();
  const preparing = worktrees.prepare(second.id, cancel.signal);
  const pid = await until(
    'the filter runs',
    () => existsSync(join(home, 'pid')) && readFileSync(join(home, 'pid'), 'utf8'),
  );
  cancel.abort();
  await preparing;
  await until('the filter has ended', () => /^(Z.*)?$/.test(first.agent(`ps -o stat= -p ${Number(pid)} || :`)));

  first.agent('git config --unset filter.x.smudge');
  expect(await second.turn('test -e start')).toBe(`Branch \`${second.branch}\`.`);
});

test('clean-up starts nothing for an agent that never ran, and publishes commits made after a turn', async () => {
  const { owner, thread, worktrees, start, executor } = openRepository();
  const [late, idle] = [thread('a'), thread('b')];
  await Promise.all([late.turn(), idle.turn()]);
  late.agent('commit late');
  const prepare = vi.spyOn(executor, 'prepare');
  await start().close();
  expect(prepare).not.toHaveBeenCalled();

  await worktrees.close();
  expect(owner('git for-each-ref --format="%(refname) %(subject)"').split('\n')).toEqual([
    'refs/heads/main start',
    `refs/heads/${late.branch} late`,
    `refs/wilco/published/${late.branch} late`,
  ]);
});

const STATE = 'git status --ignored; git diff; git diff --cached; git log --format=%s; git reflog';

test("worktrees linked to the owner's repository move to the store with all their work", async () => {
  const { owner, thread, worktrees, home } = openRepository(
    'git init -qb main lib; (cd lib; commit lib); git init -qb main app; cd app; commit .gitignore "*.out"; commit start',
  );
  const work = [
    'commit one; echo staged > one; git add one; echo unstaged > one; touch untracked ignored.out',
    'git checkout -q --detach; commit loose',
    'git checkout -qb feature; commit feature',
    `commit clash agent; commit after; echo x > start; git rebase --autostash main || :`,
    'commit clash agent; git merge main || :',
    'git -c protocol.file.allow=always submodule add -q ~/lib lib; cd lib; commit inner; touch loose',
  ];
  const threads = work.map((_, index) => thread(String(index)));
  const deleted = thread('d');
  for (const { id, branch } of [...threads, deleted])
    owner(`git worktree add -q --force ../app.worktrees/bot/${id} -b ${branch}`);
  owner('commit clash owner; git worktree add -q ../mine');
  deleted.agent('commit deleted; rm -r "$PWD"');
  const before = threads.map(({ agent }, index) => agent(`(${work[index]}) >/dev/null; ${STATE}`));

  await worktrees.prepare(thread('f').id, NEVER);
  expect(owner('git worktree list --porcelain').match(/(?<=^worktree ).*/gm)).toEqual([
    join(home, 'app'),
    join(home, 'mine'),
  ]);
  owner(PRUNE);
  expect(threads.map(({ agent }) => agent(STATE))).toEqual(before);
  const rebasing = threads[3];
  expect(await rebasing.turn('echo both > clash; git add clash; git rebase --continue; grep -q x start')).toContain(
    `Branch \`${rebasing.branch}\`, with uncommitted`,
  );
  expect(owner(`git log -3 --format=%s ${rebasing.branch}`)).toBe('after\nagent\nowner');
  expect(threads[5].agent('git -C lib log -1 --format=%s')).toBe('inner');
  expect(await deleted.turn('test -e deleted')).toBe(`Branch \`${deleted.branch}\`.`);
});

test('a conversion that is killed at any step loses nothing when it runs again', async () => {
  const { owner, thread, worktrees, executor } = openRepository();
  const { id, branch, agent } = thread('a');
  owner(`git worktree add -q --force ../app.worktrees/bot/${id} -b ${branch}`);
  const before = agent(`commit one; git checkout -q --detach; commit two; echo staged > one; git add one; ${STATE}`);
  const prepare = executor.prepare;
  let steps = 0;
  // The conversion's shell dies at a later program each time.
  vi.spyOn(executor, 'prepare').mockImplementation((_, options) => {
    const dying = ['rm', 'cp', 'mv', 'touch'].map(
      (name) => `${name}() { [ -z "$old" ] || [ $((n += 1)) -lt ${steps} ] || kill -9 $$; command ${name} "$@"; }`,
    );
    return prepare(`{ echo '${dying.join('\n')}'; cat; } | { sh -s; kill -9 0; }`, options);
  });
  for (let isDone = false; !isDone; ) {
    steps++;
    isDone = await worktrees.prepare(id, NEVER).then(
      () => true,
      () => false,
    );
    expect([agent(STATE), steps < 30]).toEqual([before, true]);
  }
  owner(PRUNE);
  expect([agent(STATE), steps > 8, owner('git worktree list').split('\n').length]).toEqual([before, true, 1]);
});
