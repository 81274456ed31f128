// What the owner of a workspace does at the command line, after a real first run.
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Key } from '../../src/protocol/keys.ts';
import { Machine } from '../support/machine.ts';
import { Wire } from '../support/wire.ts';
import { sharedWorkspace } from '../support/workspace.ts';

const workspace = sharedWorkspace({ run: 'up' });

test('members role and archive, and channels topic and archive', async () => {
  const { ada } = workspace;
  const bo = await workspace.addPerson('bo');
  expect((await ada.run(['members', 'role', 'bo', 'boss'])).stderr).toContain('admin or member');
  expect((await ada.run(['members', 'role', 'ada', 'member'])).stderr).toContain('it must have an owner');
  await ada.wilco('members', 'role', 'bo', 'admin');
  await ada.wilco('members', 'archive', 'bo');
  expect((await bo.client.call('me', {})).me).toMatchObject({ role: 'admin', archived: true });

  expect((await bo.wilco('channels', 'topic', 'general', 'Friday')).topic).toBe('Friday');
  expect((await ada.wilco('channels', 'archive', (await ada.client.createChannel('old')).id)).archived).toBe(true);
});

test('imported keys stay in private files, and no secret reaches a log or an error', async () => {
  const { ada, url } = workspace;
  const [outside, hosted] = [Key.generate(), Key.generate()];
  writeFileSync(join(ada.dir, 'outside.key'), Buffer.from(outside.exportBytes()).toString('hex'));
  writeFileSync(join(ada.dir, 'hosted.key'), hosted.exportNsec());
  const { authTag, pubkey } = await ada.wilco('agents', 'add', 'visitor', '--outside', '--key-file', 'outside.key');
  expect(pubkey).toBe(outside.pubkey);
  expect(await new Wire(url).signIn({ key: outside, authTag })).toBeNull();

  const invite = (await ada.client.call('links.invite', {})).url;
  const signIn = (await ada.wilco('open')).url;
  const outputs = [
    await ada.run([
      'agents',
      'add',
      'resident',
      '--exec',
      'exit 3',
      '--key-file',
      'hosted.key',
      '--env',
      'TOKEN=hunter2',
    ]),
    await ada.run(['ask', 'resident', 'hi']),
    await ada.run(['agents', 'status', '--json']),
    await ada.run(['status'], { env: { WILCO_PRIVATE_KEY: `${hosted.exportNsec()}x` } }),
    await new Machine().run(['login', invite, '--name', 'ada']),
    await new Machine().run(['login', signIn]),
  ];
  expect(outputs.map(({ code }) => code)).toEqual([0, 6, 0, 3, 5, 0]);

  const keys = [outside, hosted, ...['identity', 'relay', 'host'].map((name) => ada.home.key(name))];
  const secrets = [
    ...keys.flatMap((key) => [key.exportNsec(), Buffer.from(key.exportBytes()).toString('hex')]),
    ...[invite, signIn].flatMap((link) => link.match(/[0-9a-f]{32,}/g)),
    'hunter2',
  ];
  const files = readdirSync(ada.home.dir, { recursive: true }).filter((name) => statSync(ada.home.path(name)).isFile());
  const holders = files.filter((name) => secrets.some((secret) => readFileSync(ada.home.path(name)).includes(secret)));
  expect(files).toContain('logs/relay.log');
  expect(new Set(holders.map((name) => name.split('/')[0]))).toEqual(new Set(['keys', 'agents']));
  for (const name of ['.', ...holders]) expect(statSync(ada.home.path(name)).mode & 0o077, name).toBe(0);
  const printed = outputs.map(({ stdout, stderr }) => stdout + stderr).join();
  expect(secrets.filter((secret) => printed.includes(secret))).toEqual([]);
});

test('the origins setting lets a site in, and a wrong one is named', async () => {
  const ada = new Machine();
  expect((await ada.run(['up', '--port', '0'], { env: { WILCO_ORIGINS: 'chat.example.com' } })).stderr).toContain(
    'is not an origin',
  );
  ada.env.WILCO_ORIGINS = 'https://a.example, https://B.example/';
  const { url } = await ada.up();
  const statusFor = async (origin) => (await fetch(`${url}/info`, { headers: { origin } })).status;
  expect([await statusFor('https://b.example'), await statusFor('https://c.example')]).toEqual([200, 403]);
});
