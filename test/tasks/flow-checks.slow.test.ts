import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { land } from '../../src/client/tasks.ts';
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
  const check = 'touch report; rm -f main.txt; test -e ~/killed || { touch ~/killed; sleep 600; }; cat new.txt';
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

describeWith(sandbox, 'in the sandbox', () => {
  test('a check is confined, and is ended at its time limit', async () => {
    const { ada } = workspace;
    const { dir } = makeRepository(ada, 'site');
    const canary = join(ada.dir, 'canary');
    writeFileSync(canary, 'chirp');
    const runtime = { type: 'exec' as const, command: 'echo new > new.txt; echo done' };
    const check = `cat ${canary}; echo changed > ${canary}; echo tried; sleep 600`;
    await addBuilder(ada, 'boxed', dir, { runtime, sandbox: true, check, checkTimeout: 2000 });
    const task = await ask(ada, 'boxed', 'go');
    expect(task.check).toEqual({
      status: 'failed',
      output: expect.stringMatching(/tried\s+\[It did not finish within 2/),
    });
    expect([task.check?.output.includes('chirp'), readFileSync(canary, 'utf8')]).toEqual([false, 'chirp']);
  });
});
