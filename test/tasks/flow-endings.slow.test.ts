// How a task's work is kept, and how its branch and its worktrees go.
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { discard, land } from '../../src/client/tasks.ts';
import { writeProgram } from '../host/add-helpers.ts';
import { describeWith, sandbox } from '../support/needs.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, untilDelivery } from '../support/workspace.ts';
import { addBuilder, ask, makeRepository, untilTask } from './support.ts';

const workspace = sharedWorkspace();

async function open(name: string, setUp?: string) {
  const repository = makeRepository(workspace.ada, `${name}-app`, setUp);
  await addBuilder(workspace.ada, name, repository.dir);
  return repository;
}

async function landTask(id: string) {
  const { client } = workspace.ada;
  const task = await client.call('tasks.get', { id });
  await land(client, task, task.branches[task.branches.length - 1]);
}

test('what a lead delegates from a DM, one ask after another or two at once, is one task', async () => {
  const { ada } = workspace;
  const { dir, sh } = await open('helper');
  const askHelper = (text: string) => `wilco ask helper '${text}' >/dev/null`;
  const command = `case $WILCO_PURPOSE in ask) eval "$(cat)" ;; esac; echo done`;
  await addBuilder(ada, 'lead', ada.dir, { worktree: false, runtime: { type: 'exec', command } });
  const first = await ada.client.send('@lead', `${askHelper('echo 1 > one')}`);
  await untilTask(ada, first.id, 'review');
  await ada.client.send('@lead', `${askHelper('cp one two')} & ${askHelper('cp one three')}; wait`, {
    replyTo: first.id,
  });
  const task = await untilTask(ada, first.id, 'review');
  expect(sh(`git diff --name-only main ${task.branch}`)).toBe('one\nthree\ntwo');
  expect(readdirSync(`${dir}.worktrees/helper`).sort()).toEqual(['.store', first.id.slice(0, 12)]);
});

test('a merge, a squash and a rebase by the owner count as landed, also while the agent sleeps', async () => {
  const { ada } = workspace;
  const { sh, worktree } = await open('merged');
  const tasks = await Promise.all(
    [1, 2, 3, 4].map((n) =>
      ask(ada, 'merged', `for it in a b; do echo ${n} > "$it"${n}; git add .; git commit -qm ${n}; done`),
    ),
  );
  await ada.wilco('agents', 'sleep', 'merged');
  const [plain, squashed, rebased, half] = tasks.map(({ branch }) => branch);
  sh(`git merge -q --no-ff --no-edit ${plain}; git merge -q --squash ${squashed}; git commit -qm Squash
    git cherry-pick main..${rebased} ${half}^ ^${half}^^; echo later > a2; git commit -qam Later`);
  await ada.wilco('agents', 'sleep', 'merged');
  const now = await Promise.all(tasks.map(({ id }) => ada.client.call('tasks.get', { id })));
  expect(now.map(({ state }) => state)).toEqual(['landed', 'landed', 'landed', 'review']);
  expect(tasks.map(({ id }) => existsSync(worktree('merged', id)))).toEqual([false, false, false, true]);
  expect(sh('git branch --list "wilco/*"').trim()).toBe(half);
  expect((await ada.client.call('agents.get', { name: 'merged' })).status).toBe('asleep');
});

test('a failed turn keeps its work, and a discard deletes it while a turn runs or the host is off', async () => {
  const { ada, host } = workspace;
  const { sh, worktree } = await open('dropped');
  const [busy, idle] = await Promise.all([1, 2].map(() => ask(ada, 'dropped', 'touch draft; exit 1')));
  expect([busy, idle]).toMatchObject(Array(2).fill({ state: 'review', files: 1 }));
  const sent = await ada.client.send('general', '@dropped touch more; sleep 600', { replyTo: busy.id });
  await until('it is at work', () => existsSync(join(worktree('dropped', busy.id), 'more')));
  await discard(ada.client, busy, busy.branches[0]);
  await untilDelivery(ada.client, sent.id, { state: 'cancelled' });
  await until('its worktree has gone', () => !existsSync(worktree('dropped', busy.id)));

  await host.stop();
  // As a git that was killed leaves them.
  sh(`cd ${worktree('dropped', idle.id)}; store=$(git rev-parse --git-common-dir)
    touch $store/packed-refs.lock $store/packed-refs.new $store/$(git symbolic-ref HEAD).lock`);
  await discard(ada.client, idle, idle.branches[0]);
  expect((await ada.client.call('tasks.get', { id: idle.id })).state).toBe('discarded');
  await host.start();
  await until('the refs have gone', () => sh('git for-each-ref --format="%(refname)"') === 'refs/heads/main');
  expect(existsSync(worktree('dropped', idle.id))).toBe(false);
});

test("two tasks land at once, signed, and none of the owner's hooks or merge drivers runs", async () => {
  const { ada } = workspace;
  const { dir, sh, worktree } = await open('hooked', "seq 20 > main.txt; printf '.env\\nbuilt' > .gitignore");
  const canary = writeProgram(join(ada.dir, 'hang'), '#!/bin/sh\necho "$0" >> ~/ran; sleep 600');
  const hooks = 'post-checkout post-merge pre-commit commit-msg reference-transaction post-index-change';
  sh(`mkdir hooks; for it in ${hooks}; do cp ${canary} hooks/$it; done; git add hooks; git commit -qm Hooks
    echo .env | tee .env > .worktreeinclude; ssh-keygen -q -t ed25519 -N '' -f ~/key
    git config gpg.format ssh; git config commit.gpgSign true; git config user.signingKey ~/missing
    git config merge.own.driver ${canary}; git config merge.renormalize true; echo '* merge=own' > .git/info/attributes
    git config core.hooksPath ${dir}/hooks`);
  const tasks = await Promise.all(
    [1, 20].map((line) => ask(ada, 'hooked', `cp .env built; sed -i ${line}cnew main.txt`)),
  );
  await expect(landTask(tasks[0].id)).rejects.toThrow('can use your signing key');
  sh('git config user.signingKey ~/key');
  await Promise.all(tasks.map(({ id }) => landTask(id)));

  expect(existsSync(join(ada.dir, 'ran'))).toBe(false);
  sh('git config --unset core.hooksPath');
  expect(sh('grep -c new main.txt; git status -suno; git log -2 --pretty=raw | grep -c ^gpgsig')).toBe('2\n2');
  expect(tasks.filter(({ id }) => existsSync(worktree('hooked', id)))).toEqual([]);
});

test('a revision whose Git LFS file the repository lacks does not land', async () => {
  const { ada } = workspace;
  const { sh } = await open('large');
  sh('git config filter.lfs.smudge cat');
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 1\n`;
  writeFileSync(join(ada.dir, 'pointer'), pointer);
  const { id } = await ask(ada, 'large', 'cp ~/pointer "my film"');
  await expect(landTask(id)).rejects.toThrow('lacks the Git LFS files `my film`.');
});

test("a filter that fails on a revision's file leaves the checkout as it was", async () => {
  const { ada } = workspace;
  const { sh } = await open('filtered', 'echo old | tee a > z.bin; echo "*.bin filter=x" > .gitattributes');
  const { id } = await ask(ada, 'filtered', 'echo new | tee a b z.bin');
  sh('git config filter.x.clean cat; git config filter.x.smudge false; git config filter.x.required true');
  await expect(landTask(id)).rejects.toThrow('filter');
  expect(sh('git status --porcelain')).toBe('');
  sh('git config filter.x.smudge cat');
  await landTask(id);
  expect(sh('cat z.bin')).toBe('new');
});

test('a turn with no answer says why its work is in no revision', async () => {
  const { ada } = workspace;
  await open('silent');
  const { id } = await ada.client.send('general', '@silent touch new; git bisect start; exit 1');
  expect(JSON.stringify(await untilDelivery(ada.client, id, { state: 'failed' }))).toContain('middle of a rebase');
});

describeWith(sandbox, 'with the sandbox', () => {
  test('worktrees follow a repository that has moved, with their ignored files and submodules', async () => {
    const { ada } = workspace;
    makeRepository(ada, 'part');
    const setUp = 'echo "*.out" > .gitignore; git -c protocol.file.allow=always submodule -q add ~/part';
    const { dir, sh } = makeRepository(ada, 'before', setUp);
    await addBuilder(ada, 'mover', dir, { sandbox: true });
    const [followed, landed] = await Promise.all(
      ['one', 'two'].map((it) => ask(ada, 'mover', `touch ${it} ${it}.out`)),
    );
    const moved = join(ada.dir, 'after');
    sh(`mv ${dir} ${moved}`, ada.dir);
    await ada.wilco('agents', 'edit', 'mover', '--cwd', moved);
    await landTask(landed.id);
    const { answer } = await ask(ada, 'mover', 'ls one*; git -C part log --format=%s', followed.id);
    expect(answer).toBe(`one\none.out\nStart\ndone\n\nBranch \`${followed.branch}\`.`);
    expect(readdirSync(`${moved}.worktrees/mover`).sort()).toEqual(['.store', followed.id.slice(0, 12)]);
    expect([existsSync(join(moved, 'two')), existsSync(`${dir}.worktrees`)]).toEqual([true, false]);
  });

  test('work lands, and its worktree goes, after its agent has gone to another repository or been removed', async () => {
    const { ada } = workspace;
    const { sh, worktree } = await open('leaver');
    const [one, two] = await Promise.all(['one', 'two'].map((it) => ask(ada, 'leaver', `touch ${it}`)));
    await ada.wilco('agents', 'edit', 'leaver', '--cwd', makeRepository(ada, 'other', 'touch other').dir);
    const { id } = await ada.client.send('general', '@leaver touch more', { replyTo: one.id });
    expect(JSON.stringify(await untilDelivery(ada.client, id, { state: 'failed' }))).toContain(
      'in the repository leaver-app',
    );
    await landTask(one.id);
    await ada.wilco('agents', 'remove', 'leaver');
    await landTask(two.id);
    expect(sh('ls')).toBe('main.txt\none\ntwo');
    await until('the worktrees have gone', () => [one, two].every((it) => !existsSync(worktree('leaver', it.id))));
  });
});
