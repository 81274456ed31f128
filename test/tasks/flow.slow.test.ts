import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { discard, land, readPatch } from '../../src/client/tasks.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, threadOf } from '../support/workspace.ts';
import { addBuilder, ask, makeRepository, untilTask } from './support.ts';

const workspace = sharedWorkspace();

test('a failed check is fixed, a reviewer has the work, and it lands once beside uncommitted work', async () => {
  const { ada } = workspace;
  const { dir, sh, worktree } = makeRepository(ada, 'app', 'seq 20 > main.txt; echo one > notes.txt');
  await addBuilder(ada, 'builder', dir, { check: 'touch report; grep -q fixed new.txt || { echo broken; exit 1; }' });
  await addBuilder(ada, 'reviewer', dir);
  writeFileSync(join(ada.dir, 'on-check'), 'grep -q broken && echo fixed >> new.txt');

  const { id, branch, revisions } = await ask(ada, 'builder', 'echo draft > new.txt');
  expect(branch).toBe(`wilco/echo-draft-new-txt-${id.slice(0, 8)}`);
  expect(revisions.map(({ check }) => check?.status)).toEqual(['failed', 'passed']);
  const answers = (await threadOf(ada.client, id)).filter(({ from }) => from === 'builder');
  expect(revisions.map(({ message }) => message)).toEqual(answers.map((answer) => answer.id));

  const task = await ask(ada, 'reviewer', 'git diff --name-only main', id);
  expect(task).toMatchObject({ state: 'review', waitsFor: ['ada'], files: 1, added: 2, removed: 0 });
  expect(task.answer).toBe(`new.txt\ndone\n\nBranch \`${branch}\`.`);
  const { files, revision } = await ada.client.call('tasks.diff', { id });
  const patch = await readPatch(ada.client, { task: id, revision: revision.commit, scope: 'task' }, files);
  expect(Buffer.from(patch).toString().trimEnd()).toBe(sh(`git diff --full-index main ${branch}`));

  sh('echo 21 >> main.txt; git commit -qam Later; echo two >> notes.txt');
  await Promise.all([1, 2].map(() => land(ada.client, task, task.branches[0], { message: 'Add a file' })));
  expect(sh('git log --format=%s; git status --porcelain; cat new.txt; git branch')).toBe(
    'Add a file\nLater\nStart\n M notes.txt\ndraft\nfixed\n* main',
  );
  expect(await untilTask(ada, id, 'landed')).toMatchObject({ commit: sh('git rev-parse main') });
  expect(['builder', 'reviewer'].filter((agent) => existsSync(worktree(agent, id)))).toEqual([]);

  sh('git checkout -qb elsewhere main~2');
  const next = await ask(ada, 'reviewer', 'tail -qn1 main.txt new.txt | tee last.txt', id);
  expect(next).toMatchObject({ state: 'review', files: 1, answer: expect.stringMatching(/^21\nfixed\n/) });
  expect(next.branches.map(({ baseBranch }) => baseBranch)).toEqual(['main', 'main']);
});

test('a conflict between agents goes back to the later one, and one with the base changes nothing', async () => {
  const { ada } = workspace;
  const { dir, sh, worktree } = makeRepository(ada, 'lib');
  for (const name of ['one', 'two']) await addBuilder(ada, name, dir);
  writeFileSync(join(ada.dir, 'on-merge'), 'grep -q main.txt && sed -i "/^[<=>]/d" main.txt');
  const { id } = await ada.client.send(
    'general',
    '@two touch ~/began; until test -e ~/go; do sleep 0.05; done; sed -i 1ctwo main.txt',
  );
  await until('it has begun', () => existsSync(join(ada.dir, 'began')));
  await ada.wilco('ask', 'one', '--reply-to', id, 'sed -i 1cone main.txt');
  writeFileSync(join(ada.dir, 'go'), '');
  const merged = await untilTask(ada, id, 'review');
  expect(sh(`git show ${merged.revision}:main.txt | head -n3`)).toBe('two\none\n2');

  sh('sed -i 1cada main.txt; git commit -qam Mine');
  await expect(land(ada.client, merged, merged.branches[0])).rejects.toMatchObject({ code: 'conflict' });
  expect(sh('git log --format=%s; git status --porcelain')).toBe('Mine\nStart');
  const resolved = await ask(ada, 'two', 'sed -i "/^[<=>]/d" main.txt', id);
  expect(resolved).toMatchObject({ state: 'review', added: 2, removed: 0, branches: [{ conflict: null }] });

  await discard(ada.client, resolved, resolved.branches[0]);
  expect((await untilTask(ada, id, 'discarded')).commit).toBeNull();
  expect([sh('git for-each-ref --format="%(refname)"'), existsSync(worktree('two', id))]).toEqual([
    'refs/heads/main',
    false,
  ]);
});
