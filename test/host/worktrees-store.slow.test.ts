import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { repositoryOf } from '../../src/home/repository.ts';
import { worktreeAccess } from '../../src/host/worktrees/access.ts';
import { layoutOf } from '../../src/host/worktrees/layout.ts';
import { Refusal } from '../../src/protocol/errors.ts';
import { until } from '../support/until.ts';
import { openRepository } from './worktrees-support.ts';

const PRUNE = 'git reflog expire --expire=now --all; git gc -q --prune=now';

test("the agent sees the owner's branches at each turn, keeps its own, and has the repository's identity", async () => {
  const { owner, thread, home } = openRepository();
  const { turn, agent, branch, path } = thread('a');
  owner('git config user.name "Ada \\"A\\" L"; git branch fix; git branch theirs; echo secret > .git/info/exclude');
  await turn('commit one; git branch -f theirs; git branch mine; echo x > one; git stash -q; git tag t; touch secret');
  owner('commit two; git branch -qD fix; git branch fix/a; git branch mine/a; git branch -f theirs; git tag v1');

  expect(await turn('git rebase -q main; git stash pop -q; git commit -qam three')).toBe(`Branch \`${branch}\`.`);
  expect(owner(`git log --format='%an %s' main..${branch}^2; git tag`)).toBe('Ada "A" L three\nAda "A" L one\nv1');
  expect(agent('for it in main fix/a v1 theirs mine; do git log -1 --format=%s $it; done')).toBe(
    'two\ntwo\ntwo\none\none',
  );
  expect((await repositoryOf(path)).name).toBe((await repositoryOf(join(home, 'app'))).name);
});

test("the owner's commits are brought in, and the branch only ever moves forward", async () => {
  const { owner, thread } = openRepository();
  const { turn, branch } = thread('a');
  const files = () => owner(`git diff --name-only main ${branch}`).split('\n');
  await turn('commit one');
  owner(`git checkout -q ${branch}; commit review`);
  expect(await turn('test -e review; commit two')).toContain('was not moved, because its owner has it checked out.');
  expect([files(), owner('git status --porcelain')]).toEqual([['one', 'review'], '']);
  owner('commit again; git checkout -q main');

  const before = owner(`git rev-parse ${branch}`);
  expect(await turn('git commit -q --amend -m amended')).toBe(`Branch \`${branch}\`.`);
  expect(files()).toEqual(['again', 'one', 'review', 'two']);
  await turn('git reset -q --hard main; touch three');
  expect([files(), owner(`git rev-list ${before} ^${branch}`)]).toEqual([['three'], '']);
});

test("work on a branch that the agent names is added to the task's, and the next turn is back on its own", async () => {
  const { owner, thread } = openRepository();
  const { turn, branch, agent, id } = thread('a');
  await turn('echo first > one');
  expect(await turn('git checkout -q main; commit two; touch three')).toBe(`Branch \`${branch}\`.`);
  await turn();
  expect(agent('git branch --show-current; git status --porcelain; ls')).toBe(
    `wilco/bot/${id}\none\nstart\nthree\ntwo`,
  );
  expect(owner(`git log --format=%s main; git diff --name-only main ${branch}`)).toBe('start\none\nthree\ntwo');
  expect(await turn('git checkout -q main~1; echo other > one')).toContain('cannot be merged with that branch');
});

test('an answer says so if its revision is refused, and the next revision is not held up', async () => {
  const { thread, relay } = openRepository();
  const { turn, branch } = thread('a');
  vi.spyOn(relay, 'upload').mockImplementation(async (_, parts) => {
    if (Buffer.concat(parts).includes('+bad')) throw new Refusal('invalid', 'not this one');
    return '';
  });
  expect(await turn('echo bad > one')).toMatch(/cannot be reviewed or landed yet.*not this one/);
  expect(await turn('echo good > one')).toBe(`Branch \`${branch}\`.`);
});

test('a revision that the relay has lost in a restore is sent again by the next turn', async () => {
  const { thread, relay } = openRepository();
  const { turn } = thread('a');
  await turn('touch one');
  const call = vi.spyOn(relay, 'call');
  await turn();
  expect(call).toHaveBeenCalledWith('revision', expect.anything());
});

test('a repository that the agent makes inside its worktree is left out, and keeps the worktree', async () => {
  const { owner, thread, cleanUp } = openRepository();
  const { turn, branch, path } = thread('a');
  const line = await turn("git init -q 'in`ner'; (cd in*; commit inner); git add -A 2>&1; commit one");
  expect(line).toContain("`in'ner is a repository of its own, and its commits are only in the worktree`");
  expect(owner(`git merge -q --squash ${branch} >&2; git commit -qm squash; git ls-files`)).toBe('one\nstart');
  await cleanUp();
  expect(existsSync(path)).toBe(true);
});

test('a worktree that outlasts its merged branch goes on from the new base', async () => {
  const { owner, thread, cleanUp } = openRepository('git init -qb main app; cd app; commit .gitignore "*.out"');
  const { turn, branch, agent } = thread('a');
  await turn('echo first > one; touch kept.out');
  owner(`git merge -q --squash ${branch}; git commit -qm squash; commit one later`);
  await cleanUp();
  expect(await turn('touch two')).toBe(`Branch \`${branch}\`.`);
  expect([agent('cat one kept.out'), owner(`git diff --name-only main ${branch}`)]).toEqual(['later', 'two']);
});

test('a malformed commit is refused, the answer says so, and the agent can take it back', async () => {
  const { owner, thread } = openRepository();
  const { turn, branch } = thread('a');
  const tree = 'printf "100644 blob $(git rev-parse HEAD:start)\\t.git\\n" | git mktree';
  const line = await turn(`git update-ref HEAD $(git commit-tree -p HEAD -m bad $(${tree}))`);
  expect(line).toMatch(/^The work is still only in its worktree.*hasDotgit/);
  expect(owner(`git log --format=%s ${branch}`)).toBe('start');
  await turn('git reset -q main; touch good');
  expect(owner(`git diff --name-only main ${branch}`)).toBe('good');
});

test("work outlasts the owner's gc, and the deletion of its branch and its folder", async () => {
  const { owner, thread } = openRepository();
  const { turn, agent, branch, path } = thread('a');
  owner('git checkout -qb feature; commit base; git checkout -qb gone; commit gone; git checkout -q feature');
  await turn('commit one');
  owner(`git checkout -q main; git branch -qD feature gone ${branch}; ${PRUNE}`);
  expect(await turn('git gc -q; commit two')).toBe(`Branch \`${branch}\`.`);
  expect(agent('git fsck --no-dangling; git log --format=%s')).toBe('two\none\nbase\nstart');

  owner(`git branch -qD ${branch}`);
  rmSync(path, { recursive: true });
  await turn('test -e two');
  expect(owner(`git log -1 --format=%s ${branch}`)).toBe('two');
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
  expect(await turn(save('large'))).toContain(`Branch \`${branch}\`.`);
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

test('a filter that hangs holds up no other task, is ended by a cancel, and its worktree is made again', async () => {
  const { thread, home } = openRepository();
  const [first, second] = [thread('a'), thread('b')];
  await first.turn(`git config filter.x.smudge 'echo $$ > ~/pid; exec sleep 600'
    echo '* filter=x' > "$(git rev-parse --git-common-dir)/info/attributes"`);
  const cancel = new AbortController();
  const preparing = second.prepare(cancel.signal);
  const pid = await until(
    'the filter runs',
    () => existsSync(join(home, 'pid')) && readFileSync(join(home, 'pid'), 'utf8'),
  );
  first.agent('git config --unset filter.x.smudge');
  for (const it of [first, thread('c')]) expect(await it.turn('touch more')).toBe(`Branch \`${it.branch}\`.`);
  cancel.abort();
  await expect(preparing).rejects.toThrow('aborted');
  await until('the filter has ended', () => /^(Z.*)?$/.test(first.agent(`ps -o stat= -p ${Number(pid)} || :`)));
  expect(await second.turn('test -e start')).toBe(`Branch \`${second.branch}\`.`);
});

test('clean-up removes a worktree that never had work, and keeps one that got some after its turn', async () => {
  const { owner, thread, cleanUp } = openRepository();
  const [late, idle] = [thread('a'), thread('b')];
  await Promise.all([late.turn(), idle.turn()]);
  late.agent('touch late');
  await cleanUp();
  expect([existsSync(idle.path), owner('git branch --format="%(refname:short)"')]).toEqual([
    false,
    `main\n${late.branch}`,
  ]);
  await late.turn();
  expect(owner(`git diff --name-only main ${late.branch}`)).toBe('late');
});

/** As the last release named it. */
const oldBranch = (id: string) => `wilco/bot/${id}`;

const STATE = 'git status --ignored; git diff; git diff --cached; git log --format=%s; git reflog';

test("worktrees linked to the owner's repository move to the store with all their work", async () => {
  const { owner, thread, home } = openRepository(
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
  for (const { id } of [...threads, deleted])
    owner(`git worktree add -q --force ../app.worktrees/bot/${id} -b ${oldBranch(id)}`);
  owner('commit clash owner; git worktree add -q ../mine');
  deleted.agent('commit deleted; rm -r "$PWD"');
  const before = threads.map(({ agent }, index) => agent(`(${work[index]}) >/dev/null; ${STATE}`));

  await thread('f').prepare();
  expect(owner('git worktree list --porcelain').match(/(?<=^worktree ).*/gm)).toEqual([
    join(home, 'app'),
    join(home, 'mine'),
  ]);
  owner(PRUNE);
  expect(threads.map(({ agent }) => agent(STATE))).toEqual(before);
  const rebasing = threads[3];
  expect(await rebasing.turn('echo both > clash; git add clash; git rebase --continue; grep -q x start')).toContain(
    `Branch \`${oldBranch(rebasing.id)}\`.`,
  );
  expect(owner(`git grep -h '' ${oldBranch(rebasing.id)} -- after clash start`)).toBe('after\nboth\nx');
  expect(threads[5].agent('git -C lib log -1 --format=%s')).toBe('inner');
  expect(await deleted.turn('test -e deleted')).toBe(`Branch \`${oldBranch(deleted.id)}\`.`);
});

test('a conversion that is killed at any step loses nothing when it runs again', async () => {
  const { owner, thread, executor } = openRepository();
  const { id, agent } = thread('a');
  owner(`git worktree add -q --force ../app.worktrees/bot/${id} -b ${oldBranch(id)}`);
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
    // Another task's turn converts it too, and does not go on to commit its files.
    await thread('f').prepare();
    // As git leaves it, if it is killed while it sets the branch.
    owner(
      `lock=../app.worktrees/bot/.store/app/.git/refs/heads/${oldBranch(id)}.lock; mkdir -p "$(dirname $lock)"; touch $lock`,
    );
    isDone = owner('git worktree list').split('\n').length === 1;
    expect([agent(STATE), steps < 30]).toEqual([before, true]);
  }
  owner(PRUNE);
  expect([agent(STATE), steps > 8]).toEqual([before, true]);
});
