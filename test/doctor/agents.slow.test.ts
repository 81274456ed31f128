// Agents that cannot work, and mentions that get no answer.
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentPath } from '../../src/home/agents.ts';
import { pairHost } from '../../src/host/link/pair.ts';
import { placeAgent } from '../../src/host/provision/place.ts';
import { Key } from '../../src/protocol/keys.ts';
import { addScripted, place } from '../agents/scripted.ts';
import { Machine } from '../support/machine.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, startWorkspace, untilDelivery } from '../support/workspace.ts';
import { codes, doctor, finds, whySays } from './support.ts';

const exec = (command: string) => ({ type: 'exec', command }) as const;
const echo = exec('tr -d @');

// Like a service, the host has a shorter PATH than the shell.
const workspace = sharedWorkspace({
  run: 'relay',
  env: { WILCO_LEASE: '15s', WILCO_ATTEMPTS: '1' },
});
const MINIMAL_PATH = '/usr/bin:/bin';

async function ensureHostRunning() {
  const { ada, host } = workspace;
  if (!host.process) await host.start({ PATH: MINIMAL_PATH });
  return ada;
}

const findingsAbout = async (machine: Machine, name: string) => ({
  findings: (await doctor(machine)).findings.filter(({ message }) => message.includes(name)),
});

test("it names the missing interpreter and the PATH searched, which is the host's and not the shell's", async () => {
  const ada = await ensureHostRunning();
  const tools = join(ada.dir, 'tools');
  mkdirSync(tools);
  symlinkSync(process.execPath, join(tools, 'node20'));
  writeFileSync(join(ada.dir, 'server'), '#!/usr/bin/env node20\n', { mode: 0o755 });
  await place(ada, { name: 'scout', runtime: exec('./server') });
  await place(ada, { name: 'other', runtime: echo });

  const { code, json } = await ada.run(['doctor', '--json'], { env: { PATH: `${tools}:${MINIMAL_PATH}` } });
  expect(code).toBe(1);
  finds('agent.program', json, 'scout cannot start', 'needs node20', `PATH (${ada.home.path('bin')}:${MINIMAL_PATH})`);
  expect(codes(json)).toEqual(['agent.program']);

  const { id } = await ada.client.send('general', '@scout look');
  await untilDelivery(ada.client, id, { reason: 'crashed' });
  expect(codes(await doctor(ada))).toEqual(['agent.program', 'delivery.stuck']);

  // The suggested command really fixes the problem.
  finds('agent.program', json, '`wilco agents edit scout`');
  expect(await ada.run(['agents', 'edit', 'scout'], { env: { PATH: `${tools}:${MINIMAL_PATH}` } })).toMatchObject({
    code: 0,
  });
  expect(codes(await doctor(ada))).not.toContain('agent.program');
});

test('a crash is reported once its cause can no longer be found', async () => {
  const ada = await ensureHostRunning();
  await place(ada, { name: 'homeless', runtime: echo, cwd: join(ada.dir, 'later') });
  await untilDelivery(ada.client, (await ada.client.send('general', '@homeless look')).id, { reason: 'crashed' });
  expect(codes(await findingsAbout(ada, 'homeless'))).toEqual(['agent.directory', 'delivery.stuck']);
  mkdirSync(join(ada.dir, 'later'));
  finds('agent.crashed', await doctor(ada), 'There is no directory', 'wilco agents restart homeless');
});

test('it flags an agent in no channel, and the mention that is held for that', async () => {
  const ada = await ensureHostRunning();
  await place(ada, { name: 'loner', runtime: echo });
  await ada.wilco('channels', 'remove', 'general', 'loner');
  await ada.client.createChannel('dev');
  const { id } = await ada.client.send('dev', '@loner look');
  await ada.client.send('dev', '@loner and here');

  const flagged = await findingsAbout(ada, 'loner');
  finds('agent.channels', flagged, 'not a member of any channel');
  finds('delivery.stuck', flagged, 'oldest of 2 messages', 'not a member of #dev', 'wilco channels add dev loner');
  await whySays('not_member', ada, id, 'wilco channels add dev loner');

  await ada.wilco('channels', 'add', 'dev', 'loner');
  expect((await findingsAbout(ada, 'loner')).findings).toEqual([]);
});

test("it reports both hosts of one agent; and on a paired host's home, that host's agents", async () => {
  const ada = await ensureHostRunning();
  const key = Key.generate();
  const { hosts } = await place(ada, { name: 'twin', key, runtime: echo });
  const box = new Machine();
  await pairHost(box.home, (await ada.client.call('links.pair', {})).url, 'buildbox');
  const spec = { runtime: echo, cwd: box.dir, env: {}, respondTo: 'owner', parallel: 1 } as const;
  await placeAgent(box.home, { ...spec, name: 'remote' }, (pubkey) => ada.client.attest(pubkey));
  finds('agent.offline', await doctor(ada), 'remote is offline', 'has never run', '`wilco doctor` on buildbox');
  expect(codes(await doctor(box))).toEqual(['host.down']);

  await placeAgent(box.home, { ...spec, name: 'twin', key }, (pubkey) => ada.client.attest(pubkey));
  await box.host.start();
  finds('agent.hosts', await doctor(ada), 'twin runs on 2 hosts', 'buildbox', hosts[0].name);
  const there = await doctor(box);
  expect(codes(there)).toEqual(['agent.hosts']);
  expect(there.unchecked).toEqual([]);
});

test('profiles: one that is missing, one that is shared through a link, and one that Hermes ignores', async () => {
  const ada = await ensureHostRunning();
  const [writer, link] = [join(ada.dir, 'writer'), join(ada.dir, 'link')];
  mkdirSync(writer);
  symlinkSync(writer, link);
  await place(ada, { name: 'notes', runtime: echo, profile: writer });
  await place(ada, { name: 'poems', runtime: echo, env: { HERMES_HOME: `${link}/` } });
  await place(ada, { name: 'lost', runtime: echo, profile: join(ada.dir, 'nowhere') });
  await place(ada, { name: 'named', runtime: echo, env: { HERMES_PROFILE: 'writer' } });

  const diagnosis = await doctor(ada);
  finds('profile.shared', diagnosis, 'notes and poems', writer, 'wilco agents edit poems --profile');
  finds('profile.missing', diagnosis, 'lost', join(ada.dir, 'nowhere'));
  finds('profile.ignored', diagnosis, 'named');
  expect(codes(diagnosis).filter((code) => code.startsWith('profile'))).toHaveLength(3);
});

test('an expired login, and a usage limit', async () => {
  const ada = await ensureHostRunning();
  const outages = {
    expired: { code: -32000, message: 'Authentication required' },
    limited: { message: 'usage limit reached' },
  };
  for (const [name, error] of Object.entries(outages)) {
    (await addScripted(ada, name, [[{ say: 'hi' }]], { preset: 'claude' })).outage(error);
    await untilDelivery(ada.client, (await ada.client.send('general', `@${name} hi`)).id, { state: 'held' });
  }
  await addScripted(ada, 'eager', [], { preset: 'hermes', allow: 'ask' });
  const diagnosis = await until(
    'both are held',
    () => doctor(ada),
    (it) => codes(it).includes('agent.login') && codes(it).includes('agent.quota'),
  );
  finds('agent.login', diagnosis, 'expired', '`wilco agents login expired`');
  finds('agent.ignored', diagnosis, 'eager', '--allow ask would not hold');
  finds('agent.quota', diagnosis, 'limited', 'usage limit reached');
});

test('an agent that is stopped, one that declines, and what doctor hides from another person', async () => {
  const ada = await ensureHostRunning();
  const bo = await workspace.addPerson('bo');
  await place(ada, { name: 'picky', runtime: echo });
  await place(ada, { name: 'resting', runtime: echo, respondTo: 'anyone' });
  await ada.wilco('agents', 'stop', 'resting');
  const declined = await bo.client.send('general', '@picky look');
  await bo.client.send('general', '@resting look');

  const diagnosis = await doctor(ada);
  finds('agent.declines', diagnosis, 'picky does not accept work from bo', 'wilco agents edit picky --respond-to');
  expect(finds('agent.stopped', diagnosis, 'wilco agents start resting').level).toBe('info');
  finds('delivery.stuck', diagnosis, 'A message for resting has been held');
  await whySays('not_allowed', bo, declined.id, 'does not accept work from this sender');
  await bo.wilco('key', 'recovery');
  expect((await doctor(bo)).findings).toMatchObject([{ message: expect.stringContaining('for resting') }]);
});

test('an agent whose file is gone, a file whose agent is gone, and an outside agent that is not connected', async () => {
  const ada = await ensureHostRunning();
  const { pubkey } = await place(ada, { name: 'fileless', runtime: echo });
  rmSync(agentPath(ada.home, pubkey));
  const removed = await place(ada, { name: 'removed', runtime: echo });
  await ada.client.call('agents.remove', { name: 'removed' });
  await workspace.addOutsideAgent('fizz');

  const diagnosis = await doctor(ada);
  finds('agent.lost', diagnosis, 'fileless', agentPath(ada.home, pubkey));
  finds('agent.unknown', diagnosis, 'removed', `rm ${agentPath(ada.home, removed.pubkey)}`);
  finds('agent.offline', diagnosis, 'fizz is an outside agent');
});

test('why explains a turn that failed, said nothing or waits for approval, and an ask that expired', async () => {
  const ada = await ensureHostRunning();
  await place(ada, { name: 'failing', runtime: exec('echo out of cheese >&2; exit 3') });
  await place(ada, { name: 'mute', runtime: exec('true') });
  await addScripted(ada, 'asking', [[{ ask: { command: 'rm -r build' } }]]);
  await addScripted(ada, 'planner', [[{ askSilently: { kind: 'switch_mode', rawInput: { plan: 'Rewrite it.' } } }]]);
  await workspace.addOutsideAgent('away');
  const askUntil = async (name: string, wanted: object, options = {}) => {
    const { id } = await ada.client.send('general', `@${name} look`, options);
    await untilDelivery(ada.client, id, wanted);
    return id;
  };

  await whySays('failed', ada, await askUntil('failing', { state: 'failed' }), 'out of cheese', 'wilco retry');
  await whySays('question', ada, await askUntil('planner', { reason: 'question' }), 'wilco questions');
  await whySays('empty_answer', ada, await askUntil('mute', { state: 'failed' }), 'no answer');
  await whySays('expired', ada, await askUntil('away', { state: 'expired' }, { within: 1000 }), 'wilco retry');
  await whySays('approval', ada, await askUntil('asking', { reason: 'approval' }), 'rm -r build', 'wilco approvals');
  finds('delivery.stuck', await doctor(ada), 'asking', 'rm -r build');
});

// This uses a chat, because a stalled hosted turn is soon ended.
test('why explains work that has stalled', async () => {
  const { ada } = await startWorkspace({ env: { WILCO_LEASE: '6s', WILCO_STALL: '100ms' } });
  const { session, name } = await ada.wilco('join');
  const { id } = await ada.client.send('general', `@${name} look`);
  await ada.wilco('recv', '--session', session);
  await untilDelivery(ada.client, id, { reason: 'stalled' });
  await whySays('stalled', ada, id, 'no progress', 'wilco cancel');
});
