import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { land } from '../../src/client/tasks.ts';
import { Script } from '../agents/scripted.ts';
import { describeWith, sandbox } from '../support/needs.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { addBuilder, ask, makeRepository, untilTask } from './support.ts';

const workspace = sharedWorkspace();

test('a failed check goes back twice at most, and only --force lands it', async () => {
  const { ada } = workspace;
  const { dir, sh } = makeRepository(ada, 'app');
  await addBuilder(ada, 'builder', dir, { check: 'echo check | tee report >> main.txt; exit 1' });
  writeFileSync(join(ada.dir, 'on-check'), 'echo fix >> new.txt; git add -A; git commit -qm fix');
  const task = await ask(ada, 'builder', 'echo draft > new.txt');
  expect(task.revisions.map(({ check, files }) => [check?.status, files])).toEqual(Array(3).fill(['failed', 1]));
  await expect(land(ada.client, task, task.branches[0])).rejects.toThrow('The check has failed');
  await land(ada.client, task, task.branches[0], { force: true });
  expect(sh('cat new.txt; ls')).toBe('draft\nfix\nfix\nmain.txt\nnew.txt');
});

test('a check outlasts a kill of its host, and runs on the revision of an agent that has none', async () => {
  const { ada, host } = workspace;
  const { dir } = makeRepository(ada, 'lib');
  const check =
    'mkdir report || exit; touch report/a; rm main.txt; test -e ~/killed || { touch ~/killed; sleep 600; }; cat new.txt';
  await addBuilder(ada, 'checked', dir, { check });
  await addBuilder(ada, 'unchecked', dir);
  const { id } = await ada.client.send('general', '@checked echo one > new.txt');
  await until('the check runs', () => existsSync(join(ada.dir, 'killed')));
  await host.kill();
  await host.start();
  await untilTask(ada, id, 'review');
  const { revisions } = await ask(ada, 'unchecked', 'echo two > new.txt', id);
  expect(revisions.map(({ files, check }) => ({ files, ...check }))).toEqual([
    { files: 1, status: 'passed', output: 'one' },
    { files: 1, status: 'passed', output: 'two' },
  ]);
});

test('what a check writes does not make a later check pass', async () => {
  const { ada } = workspace;
  const { dir, sh, worktree } = makeRepository(ada, 'tool', 'echo cache > .gitignore');
  const repair = 'grep -q tidy new.txt || test -e made || { echo tidy | tee made cache > new.txt; exit 1; }';
  await addBuilder(ada, 'formatted', dir, { check: repair });
  writeFileSync(join(ada.dir, 'on-check'), ':');
  const { id, branches } = await ask(ada, 'formatted', 'echo draft > new.txt');
  await ada.client.call('tasks.check', { branch: branches[0].id });
  expect((await untilTask(ada, id, 'review')).check?.status).toBe('failed');
  const files = sh('ls; cat new.txt; git show refs/worktree/check:made', worktree('formatted', id));
  expect(files).toBe('cache\nnew.txt\ndraft\ntidy');
});

test('what is written during a check is kept if the agent is at work in the background', async () => {
  const { ada } = workspace;
  const update = { sessionUpdate: 'async_task_spawned', asyncTaskId: 'b', taskType: 'shell', name: 'Build' };
  const { dir, worktree } = makeRepository(ada, 'busy');
  const script = new Script(dir, [[{ update }, { wait: 'edited' }, { say: 'Started.' }]]);
  await addBuilder(ada, 'busy', dir, { runtime: Script.runtime('acp'), check: 'touch meanwhile' });
  const { id } = await ada.client.send('general', '@busy go');
  await script.turn(1);
  writeFileSync(join(worktree('busy', id), 'new.txt'), '');
  script.open('edited');
  const { check } = await untilTask(ada, id, 'review');
  expect([check?.status, existsSync(join(worktree('busy', id), 'meanwhile'))]).toEqual(['passed', true]);
});

describeWith(sandbox, 'in the sandbox', () => {
  test('a check is confined, and is ended at its time limit', async () => {
    const { ada } = workspace;
    const { dir } = makeRepository(ada, 'site');
    const canary = join(ada.dir, 'canary');
    writeFileSync(canary, 'chirp');
    const runtime = { type: 'exec' as const, command: 'echo new > new.txt; echo done' };
    const check = `cat ${canary}; echo changed > ${canary}; echo tried; sleep 600`;
    await addBuilder(ada, 'boxed', dir, { runtime, sandbox: true, check, checkTimeout: 6000 });
    const task = await ask(ada, 'boxed', 'go');
    expect(task.check).toEqual({
      status: 'failed',
      output: expect.stringMatching(/tried\s+\[It did not finish within 6/),
    });
    expect([task.check?.output.includes('chirp'), readFileSync(canary, 'utf8')]).toEqual([false, 'chirp']);
  });
});
