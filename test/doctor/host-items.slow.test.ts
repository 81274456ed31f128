import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { readHostProblems } from '../../src/home/host-error.ts';
import { place } from '../agents/scripted.ts';
import { answersOf } from '../host/threads.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, startWorkspace } from '../support/workspace.ts';
import { doctor, finds } from './support.ts';

function write(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

test('a host with damaged files answers, and doctor names each', async () => {
  const { ada, host } = await startWorkspace({ run: 'relay', env: LONG_LEASE });
  const [cwd, outboxFile] = [ada.folder('repo'), ada.home.path('outbox', `${'a'.repeat(32)}.json`)];
  write(outboxFile, '{"id":');
  write(join(cwd, 'wilco', 'tasks'), 'a file in place of the folder');
  write(ada.home.path('run', 'repositories.json'), JSON.stringify([{ name: 'old', cwd, path: [], commonDir: cwd }]));
  await host.start();
  await place(ada, { name: 'scout', runtime: { type: 'exec', command: 'echo fine' } });
  expect(await answersOf(ada, (await ada.client.send('general', '@scout hi')).id)).toEqual(['fine']);

  await until('the host has reported it', () => readHostProblems(ada.home).length);
  const report = await doctor(ada);
  finds('host.failing', report, `cannot list the tasks in ${cwd}`);
  finds('home.damaged', report, outboxFile);
});
