import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { renderUnicodeCompact } from 'uqr';
import { beforeAll, describe, expect, test } from 'vitest';
import { Key } from '../../src/protocol/keys.ts';
import { Machine } from '../support/machine.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { addEcho } from './agents.ts';

const workspace = sharedWorkspace();
let ada: Machine;
let bo: Machine;

beforeAll(async () => {
  ada = workspace.ada;
  bo = await workspace.addPerson('bo');
});

describe('login', () => {
  test('by an invite works once, with an existing key', async () => {
    const [cy, late, key] = [new Machine(), new Machine(), Key.generate()];
    writeFileSync(join(cy.dir, 'cy.key'), key.exportNsec());
    const { url } = await ada.wilco('invite');

    expect(await cy.wilco('login', url, '--name', 'cy', '--key-file', 'cy.key')).toEqual({
      name: 'cy',
      pubkey: key.pubkey,
    });
    expect(await cy.wilco('key', 'export')).toEqual({ nsec: key.exportNsec() });
    expect(statSync(cy.home.keyPath('identity')).mode & 0o077).toBe(0);

    expect((await late.run(['login', url, '--name', 'late'])).code).not.toBe(0);
    expect(existsSync(late.home.dir)).toBe(false);
  });

  test('with a taken handle, or in a home that has a workspace, does not use the link up', async () => {
    const di = new Machine();
    const { url } = await ada.client.call('links.invite', {});
    expect((await di.run(['login', url, '--name', 'ada'])).code).toBe(5);
    expect((await bo.run(['login', url])).code).toBe(5);
    expect((await di.wilco('login', url, '--name', 'di')).name).toBe('di');
  });

  test('with the link from `open` signs in as the same person', async () => {
    const laptop = new Machine();
    expect(await laptop.wilco('login', (await bo.wilco('open')).url)).toEqual({ name: 'bo', pubkey: bo.client.pubkey });
  });

  test('`open --qr` draws the link, and says that no phone can reach this machine', async () => {
    const { json, stderr } = await bo.run(['open', '--qr', '--json']);
    expect(stderr).toContain(renderUnicodeCompact(json.url, { border: 2 }));
    expect(stderr).toContain('--listen 0.0.0.0');
  });

  test('makes a home in which `up` runs only a host', async () => {
    const ed = await workspace.addPerson('ed');
    expect((await ed.run(['agents', 'add', 'helper', '--exec', 'echo from ed'])).stderr).toContain('wilco up');
    expect((await ed.up()).url).toBe(workspace.url);
    expect(await ed.wilco('status')).toMatchObject({ relay: { pid: null }, host: { pid: expect.any(Number) } });
    expect((await ed.wilco('ask', 'helper', 'hi')).answer.text).toBe('from ed');
    expect((await ed.run(['relay'])).stderr).toContain('wilco host');
  });
});

test('invite prints only the link on standard output, and warns of loopback', async () => {
  const { stdout, stderr } = await ada.run(['invite', '--uses', '2', '--expires', '1h']);
  expect(stdout).toMatch(/^http:\/\/\S+\/invite\/\w+\n$/);
  expect(stderr).toMatch(/2 people[\s\S]*warning:.*--listen/);
});

test('who lists everyone, and members remove revokes access', async () => {
  const gone = await workspace.addPerson('gone');
  await addEcho(gone, 'theirs');
  await gone.client.channel('@ada');
  expect(await bo.wilco('who')).toContainEqual(expect.objectContaining({ name: 'gone', status: expect.any(String) }));
  expect((await bo.run(['members', 'remove', 'gone'])).code).toBe(3);
  expect((await ada.wilco('members', 'remove', 'gone')).name).toBe('gone');
  expect((await ada.wilco('members', 'list')).map(({ name }) => name)).not.toContain('gone');
  expect(await gone.run(['read', 'general'])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('You were removed from this workspace.'),
  });
  expect((await gone.run(['host'])).code).toBe(3);
  expect((await ada.run(['channels', 'list'])).stdout).toContain('@gone (removed)');
  expect(await ada.wilco('channels', 'list')).toContainEqual(expect.objectContaining({ name: '@gone' }));
});

test('channels are made, joined and left', async () => {
  const made = await ada.wilco('channels', 'create', '#dev');
  expect(made).toMatchObject({ id: expect.any(String), name: 'dev', type: 'stream', members: ['ada'] });
  expect((await bo.wilco('channels', 'join', 'dev')).members.toSorted()).toEqual(['ada', 'bo']);
  expect((await bo.wilco('channels', 'leave', made.id.slice(0, 8))).members).toEqual(['ada']);

  await ada.wilco('channels', 'create', 'plans', '--private');
  expect((await bo.wilco('channels', 'list')).map(({ name }) => name)).not.toContain('plans');
  expect((await ada.wilco('channels', 'add', 'plans', '@bo')).members).toContain('bo');
  expect((await bo.run(['channels', 'list'])).stdout).toMatch(/#plans +private/);
  expect((await ada.wilco('channels', 'remove', 'plans', 'bo')).members).toEqual(['ada']);
});

describe('agents', () => {
  test('add passes on the directory, the variables and whom it answers', async () => {
    mkdirSync(join(ada.dir, 'my app'));
    const flags = ['--cwd', '~/my app', '--env', 'A=1=2', '--env', 'B=', '--respond-to', '@bo', '--parallel', '2'];
    const agent = await ada.wilco('agents', 'add', 'Probe', '--exec', 'echo "$PWD $A [$B]"', ...flags);
    expect(agent).toMatchObject({ name: 'probe', owner: 'ada', status: 'asleep', reason: null, pid: null });
    expect((await bo.wilco('ask', 'probe', '--channel', 'general', 'hi')).answer.text).toBe(`${ada.dir}/my app 1=2 []`);
  });

  test('stop holds its work until start, and remove deletes its key', async () => {
    const { pubkey } = await addEcho(ada, 'scout');
    expect((await bo.run(['agents', 'stop', 'scout'])).code).toBe(3);
    expect((await ada.wilco('agents', 'stop', 'scout')).status).toBe('stopped');
    const { id, deliveries } = await ada.wilco('send', '@scout', 'later');
    expect(deliveries).toMatchObject([{ state: 'held', reason: 'stopped' }]);

    expect((await ada.wilco('agents', 'start', 'scout')).status).not.toBe('stopped');
    await ada.wilco('wait', id);
    expect((await ada.wilco('agents', 'sleep', 'scout')).status).toBe('asleep');
    expect(await bo.wilco('agents', 'status', 'scout')).toMatchObject({ name: 'scout', pubkey, status: 'asleep' });
    expect((await bo.run(['agents', 'status'])).stdout).toMatch(/scout +asleep +0 +no +ada/);

    expect((await ada.wilco('agents', 'remove', 'scout')).name).toBe('scout');
    expect(readdirSync(ada.home.path('agents')).join()).not.toContain(pubkey);
    expect((await ada.wilco('agents', 'status')).map(({ name }) => name)).not.toContain('scout');
  });

  test('add --outside prints variables that make the CLI act as that agent', async () => {
    const { nsec, authTag, relayUrl, pubkey } = await ada.wilco('agents', 'add', 'bot', '--outside');
    const variables = (prefix) => ({
      [`${prefix}_RELAY_URL`]: relayUrl,
      [`${prefix}_PRIVATE_KEY`]: nsec,
      [`${prefix}_AUTH_TAG`]: JSON.stringify(authTag),
    });
    const whoAmI = async (machine, env) => (await machine.run(['status', '--json'], { env })).json;

    expect(await whoAmI(bo, variables('WILCO'))).toMatchObject({
      me: { name: 'bot', pubkey },
      identity: 'WILCO_PRIVATE_KEY',
    });
    expect(await whoAmI(new Machine(), variables('BUZZ'))).toMatchObject({
      me: { name: 'bot' },
      identity: 'BUZZ_PRIVATE_KEY',
    });
    expect(await whoAmI(bo, variables('BUZZ'))).toMatchObject({
      me: { name: 'bo' },
      identity: bo.home.keyPath('identity'),
    });
  });
});
