// Agents of the release before the sandbox, on a machine where theirs cannot start.
import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentPath, readAgent } from '../../src/home/agents.ts';
import { addPuppet } from '../agents/puppet.ts';
import { addScripted } from '../agents/scripted.ts';
import { createBinDir, writeProgram } from '../host/add-helpers.ts';
import type { Machine } from '../support/machine.ts';
import { findProgram } from '../support/programs.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, startWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { codes, finds } from './support.ts';

/** Neither its file nor the relay says anything of a sandbox. */
async function addOldAgent(ada: Machine, name: string, spec = {}) {
  const agent = await addPuppet(ada, name, spec);
  const path = agentPath(ada.home, agent.pubkey);
  const { sandbox, readable, writable, network, unixSockets, ...old } = JSON.parse(readFileSync(path, 'utf8'));
  writeFileSync(path, JSON.stringify(old));
  return agent;
}

const doctorOn = async (ada: Machine) => (await ada.run(['doctor', '--json'])).json;

test('work is held with the steps that fix the sandbox, and then goes on in it', async () => {
  const { ada, host } = await startWorkspace({ run: 'relay', env: LONG_LEASE });
  const scout = await addOldAgent(ada, 'scout');
  const homely = await addOldAgent(ada, 'homely', { cwd: ada.dir });
  await addScripted(ada, 'free', [[]]);
  const bin = createBinDir(ada, 'bin', {});
  for (const name of readdirSync('/usr/bin'))
    if (name !== 'bwrap') symlinkSync(join('/usr/bin', name), join(bin, name));
  await host.start({ PATH: bin });
  await until(
    'the relay knows of the sandbox',
    async () => (await ada.client.call('agents.get', { name: 'scout' })).sandbox,
  );

  const { id } = await ada.client.send('general', '@scout @homely go');
  for (const to of ['scout', 'homely']) await untilDelivery(ada.client, id, { to, state: 'held', reason: 'crashed' });
  const notices = (await threadOf(ada.client, id)).map(({ text }) => text).join('\n');
  expect(notices).toMatch(/scout runs only in a sandbox, and that cannot start\. ada can run `wilco doctor` on /);
  const [why, status, missing] = await Promise.all([
    ada.run(['why', id]),
    ada.run(['agents', 'status', 'scout']),
    doctorOn(ada),
  ]);
  for (const { stdout } of [why, status]) expect(stdout).toContain('apt-get install bubblewrap');
  expect(why.stdout).toContain('contains your home');
  expect(status.stdout).toMatch(/sandbox +yes/);
  finds('sandbox.start', missing, 'homely and scout', 'apt-get install bubblewrap');
  finds('sandbox.directory', missing, 'homely', 'contains your home', '--cwd');
  finds('sandbox.off', missing, 'free', '--sandbox');
  expect(codes(missing)).toEqual(['sandbox.start', 'sandbox.directory', 'sandbox.off']);

  const bwrap = writeProgram(
    join(bin, 'bwrap'),
    '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2\nexit 1\n',
  );
  const [restart, failing] = await Promise.all([ada.run(['agents', 'restart', 'scout']), doctorOn(ada)]);
  expect(restart.stderr).toContain('No permissions to create new namespace');
  finds('sandbox.start', failing, 'No permissions to create new namespace', 'namespaces');
  expect(scout.unexpectedTurns()).toBe(0);

  rmSync(bwrap);
  symlinkSync(findProgram('bwrap') as string, bwrap);
  await ada.wilco('agents', 'restart', 'scout');
  await ada.wilco('agents', 'edit', 'homely', '--cwd', 'homely');
  for (const agent of [scout, homely]) {
    const turn = await agent.nextTurn();
    expect(turn.env.HOME).toContain(ada.home.path('sandboxes'));
    turn.end('Done.');
  }
  for (const to of ['scout', 'homely']) await untilDelivery(ada.client, id, { to, state: 'answered' });
  const fixed = await doctorOn(ada);
  expect(codes(fixed)).toEqual(['sandbox.off']);
  expect(fixed.passed).toContainEqual({ check: 'sandbox', message: 'a command runs in it' });
});

test('commands tell the truth in a sandbox, and cope with what its agent leaves in its home', async () => {
  const { ada } = await startWorkspace({ env: LONG_LEASE });
  const scout = await addPuppet(ada, 'scout', { sandbox: true });
  const kept = join(ada.dir, 'kept');
  mkdirSync(kept, { mode: 0o500 });
  const { id } = await ada.client.send('general', '@scout go');
  const turn = await scout.nextTurn();
  const status = await turn.shell('wilco status');
  expect(status).toMatchObject({
    code: 0,
    stderr: '',
    stdout: expect.stringMatching(/is reachable[\s\S]*sandbox +yes/),
  });
  expect(status.stdout).not.toContain('not running');
  expect((await turn.shell('wilco doctor')).stderr).toContain('Ask your owner');
  const litter = `cd && mkfifo pipe && ln -s ${kept} link && mkdir -p closed/inner && chmod 0 closed`;
  expect(await turn.shell(litter)).toMatchObject({ code: 0 });
  turn.end('Done.');
  await untilDelivery(ada.client, id, { state: 'answered' });

  mkdirSync(join(ada.dir, 'app'));
  execFileSync('git', ['init', '-q', join(ada.dir, 'app')]);
  const add = (name: string, ...flags: string[]) => ada.run(['agents', 'add', name, '--cwd', 'app', ...flags]);
  const [boxed, free] = await Promise.all([
    add('boxed', '--acp', readAgent(ada.home, scout.pubkey).runtime.command),
    add('free', '--exec', 'cat'),
  ]);
  expect(boxed.stdout).toMatch(/runs in a sandbox[\s\S]*edits your checkout directly and you commit/);
  expect(free.stderr).toContain('free has no sandbox');

  const [found] = await Promise.all([doctorOn(ada), ada.wilco('backup', 'saved.wilco')]);
  expect(codes(found)).toEqual([]);
  expect(readdirSync(ada.home.path('sandboxes'))).toHaveLength(1);
  await ada.client.call('agents.remove', { name: 'scout' });
  await until('its folder is gone', () => readdirSync(ada.home.path('sandboxes')).length === 0);

  mkdirSync(ada.home.path('logins', 'claude'), { recursive: true });
  symlinkSync(kept, ada.home.path('logins', 'claude', 'link'));
  chmodSync(ada.home.path('logins', 'claude'), 0);
  expect(await ada.wilco('uninstall', '--purge', '--yes')).toMatchObject({ purged: true, warnings: [] });
  expect(existsSync(ada.home.dir)).toBe(false);
  expect(statSync(kept).mode & 0o777).toBe(0o500);
});
