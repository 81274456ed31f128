import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { waitForHostAccess } from '../../src/admin/keeper/host-access.ts';
import { sendChatCommand } from '../../src/home/host-link.ts';
import { saveHostRefusal } from '../../src/home/host-stops.ts';
import { findLockHolder } from '../../src/home/lock.ts';
import { removeFromRelay } from '../../src/protocol/templates.ts';
import { addEcho } from '../cli/agents.ts';
import type { Machine } from '../support/machine.ts';
import { isAlive } from '../support/processes.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, startWorkspace } from '../support/workspace.ts';

/** Writes a file, and then waits for ever for a child in a session of its own. */
const ENDLESS = 'echo half > draft; setsid sleep 600 & echo "$! $PWD" > ~/"$(cut -d" " -f2)"; wait';

const addEndless = (machine: Machine, name: string, ...flags: string[]) =>
  machine.wilco('agents', 'add', name, '--exec', ENDLESS, ...flags);

async function startTurn(machine: Machine, agent: string) {
  await machine.client.send('general', `@${agent} ${agent}.pid`);
  const read = () => /^(\d+) (.+)\n/.exec(readFileSync(join(machine.dir, `${agent}.pid`), 'utf8'));
  const [, pid, folder] = await until('the turn has a child', read);
  return { ended: () => until('the child has ended', () => !isAlive(Number(pid))), folder };
}

const untilHost = (machine: Machine, isRunning: boolean) =>
  until(`the host runs: ${isRunning}`, () => Boolean(findLockHolder(machine.home, 'host')) === isRunning);
const warningsOf = async (machine: Machine) => (await machine.wilco('status')).warnings;
const logOf = (machine: Machine, name: string) => readFileSync(machine.home.path('logs', `${name}.log`), 'utf8');
const problemsOf = async (machine: Machine) =>
  (await machine.run(['doctor', '--json'])).json.findings.filter(({ level }) => level === 'error');

test("the relay's own host ends its turn when it is unpaired, the relay runs on, and one command pairs it again", async () => {
  const { ada } = await startWorkspace({ run: 'up', env: LONG_LEASE });
  const app = ada.folder('app');
  const setUp = 'git init -q; git -c user.name=Ada -c user.email=ada@example.com commit -q --allow-empty -m Start';
  execFileSync('sh', ['-ec', setUp], { cwd: app, env: ada.env });
  await addEndless(ada, 'builder', '--cwd', app, '--worktree');
  const turn = await startTurn(ada, 'builder');

  await ada.client.call('hosts.remove', { name: ada.home.key('host').pubkey });
  await turn.ended();
  await untilHost(ada, false);
  expect(logOf(ada, 'host')).toMatch(/ending its turns.*unpaired/);
  expect(await warningsOf(ada)).toEqual([expect.stringMatching(/has stopped.*unpaired.*`wilco hosts pair`/)]);
  expect(logOf(ada, 'keeper')).not.toContain('Restarting');

  await ada.wilco('down');
  const up = await ada.run(['up', '--detach']);
  expect([up.code, up.stderr]).toEqual([0, expect.stringMatching(/No host is running.*`wilco hosts pair`/)]);
  expect(await problemsOf(ada)).toMatchObject([{ check: 'host.unpaired' }]);

  await ada.wilco('hosts', 'pair');
  await expect(sendChatCommand(ada.home, { type: 'list' })).resolves.toEqual([]);
  await addEcho(ada, 'echo');
  expect((await ada.wilco('ask', 'echo', 'hi')).answer.from).toBe('echo');
  expect(await warningsOf(ada)).toEqual([]);
  expect(readFileSync(join(turn.folder, 'draft'), 'utf8')).toBe('half\n');
});

test('a host ends the turn of a removed agent, stops when its owner is removed, and can be paired for someone else', async () => {
  const { ada, addPerson } = await startWorkspace({ run: 'relay', env: LONG_LEASE });
  const bo = await addPerson('bo');
  await bo.wilco('up', '--detach');
  await Promise.all([addEndless(bo, 'one'), addEndless(bo, 'two')]);
  const [one, two] = await Promise.all([startTurn(bo, 'one'), startTurn(bo, 'two')]);

  await bo.wilco('agents', 'remove', 'one');
  await one.ended();
  expect(await warningsOf(bo)).toEqual([expect.stringMatching(/^one was removed.*ended its turns/)]);

  await ada.client.publish(removeFromRelay(bo.client.pubkey));
  await two.ended();
  await untilHost(bo, false);
  expect(await warningsOf(bo)).toContainEqual(expect.stringMatching(/has stopped.*owner was removed/));

  await bo.wilco('hosts', 'pair', (await ada.client.call('links.pair', {})).url);
  await until('the host is online', async () => (await ada.client.call('hosts.list', {}))[0]?.online);

  // As if a backup from before the refusal had been restored.
  saveHostRefusal(bo.home, { reason: 'unpaired', message: 'Unpaired.' });
  await expect(waitForHostAccess(bo.home, 1, () => undefined)).resolves.toBeUndefined();
});

test('the relay runs while its host cannot even be started, and the host starts once it can', async () => {
  const { ada, relay } = await startWorkspace({ run: 'relay' });
  await relay.stop();
  const inTheWay = ada.home.path('logs', 'host.log');
  mkdirSync(inTheWay, { recursive: true });

  expect((await ada.up()).hostError).toContain('host.log');
  await until('a restart has failed too', () => logOf(ada, 'keeper').includes('cannot be started'));
  expect((await ada.client.call('me', {})).me.name).toBe('ada');
  rmSync(inTheWay, { recursive: true });
  await untilHost(ada, true);
});
