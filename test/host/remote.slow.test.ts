import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { sendCommand } from '../../src/client/control.ts';
import { listAgents } from '../../src/home/agents.ts';
import { Script } from '../agents/scripted.ts';
import { Machine } from '../support/machine.ts';
import type { Running } from '../support/processes.ts';
import { suiteScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, startWorkspace, type Workspace } from '../support/workspace.ts';
import { agentFiles, answerOf, scriptedPath } from './add-helpers.ts';
import { outboxOf } from './threads.ts';

const scope = suiteScope();
let workspace: Workspace;
let ada: Machine;
let box: Machine;
let link: string;
let paired: Running;

const onBox = ['--host', 'box', '--runtime', 'goose', '--cwd', 'app'];

beforeAll(async () => {
  workspace = await startWorkspace({ run: 'relay', env: LONG_LEASE }, scope);
  ({ ada } = workspace);
  box = new Machine({}, scope);
  box.env.PATH = scriptedPath(box, 'goose');
  new Script(join(box.dir, 'app'), [[{ sayVariable: 'GOOSE_MODEL' }]]);
  link = (await ada.wilco('invite', '--host')).url;
  paired = box.spawn(['host', '--pair', link, '--name', 'box', '--json']);
  await paired.ready();
});

test("an agent is added to and changed on a host that never has the owner's key", async () => {
  const { pubkey, hosts } = await ada.wilco('agents', 'add', 'scout', ...onBox, '--model', 'small');
  expect(hosts).toMatchObject([{ name: 'box', online: true }]);
  expect(await answerOf(ada, 'scout')).toBe('small');
  expect(await ada.wilco('hosts')).toMatchObject([{ name: 'box', online: true, agents: ['scout'] }]);

  expect(await ada.wilco('agents', 'edit', 'scout', '--model', 'large')).toMatchObject({ pubkey });
  expect(await answerOf(ada, 'scout')).toBe('large');

  await until('the outbox is empty', () => outboxOf(box).length === 0);
  const files = readdirSync(box.home.dir, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
  const everything = files.map((it) => readFileSync(join(it.parentPath, it.name), 'utf8')).join();
  expect(everything).toContain(box.home.key('host').exportNsec());
  expect(everything).not.toContain(ada.home.key('identity').exportNsec());
  expect(agentFiles(ada)).toEqual([]);
});

test("a removed agent's file is replaced by a later agent of that name", async () => {
  await ada.wilco('agents', 'add', 'temp', ...onBox, '--model', 'first');
  await ada.wilco('agents', 'remove', 'temp');
  const { pubkey } = await ada.wilco('agents', 'add', 'temp', ...onBox, '--model', 'second');
  expect(await answerOf(ada, 'temp')).toBe('second');
  const named = listAgents(box.home).filter(({ name }) => name === 'temp');
  expect(named.map(({ key }) => key.pubkey)).toEqual([pubkey]);
});

test.each([
  ['--acp', { runtime: { type: 'acp', command: 'goose acp' } }],
  ['--exec', { runtime: { type: 'exec', command: 'echo hi' } }],
  ['--env', { preset: 'goose', env: { A: '1' } }],
  ['--allow all', { preset: 'goose', allow: 'all' }],
  ['--no-sandbox', { preset: 'goose', sandbox: false }],
  ['--readable', { preset: 'goose', readable: ['app'] }],
  ['--writable', { preset: 'goose', writable: ['app'] }],
  ['--unix-sockets', { preset: 'goose', unixSockets: true }],
])('the host itself refuses %s from another machine', async (flag, changes) => {
  const before = agentFiles(box);
  const content = JSON.stringify({ changes: { name: 'wild', ...changes } });
  const refusal = `${flag} can be set only on the host's own machine`;
  await expect(sendCommand(ada.client, box.home.key('host').pubkey, 'prepare', content)).rejects.toThrow(refusal);
  expect(agentFiles(box)).toEqual(before);
});

test('a directory missing on the host is reported, and only the owner can add an agent there', async () => {
  const before = agentFiles(box);
  const lost = await ada.run(['agents', 'add', 'lost', ...onBox, '--cwd', '~/gone']);
  expect(lost.stderr).toContain(`no directory ${join(box.dir, 'gone')} `);
  const bo = await workspace.addPerson('bo');
  const content = JSON.stringify({ changes: { name: 'spy', preset: 'goose' } });
  await expect(sendCommand(bo.client, box.home.key('host').pubkey, 'prepare', content)).rejects.toThrow('only ada');
  expect(agentFiles(box)).toEqual(before);
});

test("on the host's own machine, add takes any option and prints the command that finishes it", async () => {
  const finish = ({ next }) => ada.wilco(...next.split(' ').slice(1));
  const prepared = await box.wilco('agents', 'add', 'shout', '--exec', 'echo "$A"', '--env', 'A=here');
  expect(await finish(prepared)).toMatchObject({ name: 'shout', pubkey: prepared.pubkey });
  expect(await answerOf(ada, 'shout')).toBe('here');

  await finish(await box.wilco('agents', 'edit', 'shout', '--env', 'A=changed'));
  expect(await answerOf(ada, 'shout')).toBe('changed');
  expect(readdirSync(box.home.path('prepared'))).toEqual([]);
});

test("a removed agent's unfinished edit does not pass to a later agent of that name", async () => {
  await ada.wilco('agents', 'add', 'gone', ...onBox);
  await box.wilco('agents', 'edit', 'gone', '--allow', 'all');
  await ada.wilco('agents', 'remove', 'gone');
  expect((await ada.run(['agents', 'add', 'gone', '--host', 'box'])).stderr).toContain('has no settings for gone');
});

test('a link pairs once, and a paired home runs again by `up`', async () => {
  const other = new Machine();
  expect((await other.run(['host', '--pair', link])).code).not.toBe(0);
  expect(readdirSync(other.dir)).toEqual([]);
  expect((await box.run(['host', '--pair', link])).stderr).toContain('already belongs');

  await ada.wilco('agents', 'add', 'late', ...onBox, '--model', 'awake');
  await paired.end('SIGTERM');
  expect((await ada.run(['hosts'])).stdout).toMatch(/box +offline/);
  expect((await ada.run(['agents', 'add', 'later', ...onBox])).stderr).toMatch(/error: .*box/);
  expect(await box.wilco('up', '--detach')).toMatchObject({ signInUrl: null });
  expect(await answerOf(ada, 'late')).toBe('awake');
  expect(await box.wilco('status')).toMatchObject({ reachable: true, host: { pid: expect.any(Number) } });
});

test('an unpaired host is told how to pair again, and that works', async () => {
  expect((await ada.run(['hosts', 'remove', 'box'])).stdout).toMatch(/Unpaired box.*Removed with it: .*late/s);
  await box.wilco('down');
  expect((await box.run(['host'])).stderr).toMatch(/unpaired this host.*wilco hosts pair/);

  expect((await box.run(['hosts', 'pair'])).stderr).toContain('pairing needs a link');
  const oldKey = box.home.key('host').pubkey;
  expect((await box.run(['hosts', 'pair', link])).code).toBe(3);
  expect(box.home.key('host').pubkey).toBe(oldKey);
  await box.wilco('hosts', 'pair', (await ada.wilco('invite', '--host')).url, '--name', 'box');
  await ada.wilco('agents', 'add', 'late', ...onBox, '--model', 'back');
  expect(await answerOf(ada, 'late')).toBe('back');
});
