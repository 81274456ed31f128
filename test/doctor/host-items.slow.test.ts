import { mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { agentPath, listAgents } from '../../src/home/agents.ts';
import { readHostProblems } from '../../src/home/host-error.ts';
import { createResolver } from '../../src/host/sandbox/file-access.ts';
import { place } from '../agents/scripted.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, startWorkspace } from '../support/workspace.ts';
import { addBuilder, ask, makeRepository } from '../tasks/support.ts';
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
  const shared = ada.folder('shared');
  await place(ada, { name: 'broken', runtime: { type: 'exec', command: ':' }, sandbox: true, cwd: shared });
  const agentFile = agentPath(ada.home, (await ada.client.call('agents.get', { name: 'broken' })).pubkey);
  write(agentFile, '{"name":');
  await host.start();
  await addBuilder(ada, 'scout', makeRepository(ada, 'api').dir);
  expect((await ask(ada, 'scout', 'touch new.txt')).state).toBe('review');
  // The damaged agent may have left a link there.
  const resolve = () => createResolver(ada.home, listAgents(ada.home)[0]);
  expect(resolve().isAgentWritable(realpathSync(shared))).toBe(true);

  await until('the host has reported it', () => readHostProblems(ada.home).length);
  const report = await doctor(ada);
  finds('host.failing', report, `cannot list the tasks in ${cwd}`);
  finds('home.damaged', report, outboxFile);
  finds('home.damaged', report, agentFile);

  rmSync(ada.home.path('run', 'writable'), { recursive: true });
  expect(resolve).toThrow(`${agentFile} is damaged`);
});
