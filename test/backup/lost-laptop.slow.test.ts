import { createHmac } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

import { Transport } from '../../src/client/transport.ts';
import { Wilco } from '../../src/client/wilco.ts';
import { listAgents } from '../../src/home/agents.ts';
import { listChats } from '../../src/home/chats.ts';
import { findLockHolder } from '../../src/home/lock.ts';
import { attest } from '../../src/protocol/attestation.ts';
import { signHostKeyChange } from '../../src/protocol/host-key-change.ts';
import { Key } from '../../src/protocol/keys.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { Machine } from '../support/machine.ts';
import { until } from '../support/until.ts';
import { say, signed, Wire } from '../support/wire.ts';
import { LONG_LEASE, startWorkspace, untilDelivery } from '../support/workspace.ts';
import { create } from '../workflows/support.ts';

test('after a restore and a change of key, nothing on the lost laptop gets in, and its agents work on', async () => {
  const { ada: laptop } = await startWorkspace({ env: LONG_LEASE });
  const [started, release] = ['started', 'release'].map((name) => join(laptop.dir, name));
  const work = `echo run >> ${started}; until [ -e ${release} ]; do sleep 0.05; done; echo done`;
  await laptop.wilco('agents', 'add', 'scout', '--exec', work);
  await laptop.wilco('join', '--name', 'terminal', '--room', 'api');
  const flow = await create({ wilco: laptop.client }, 'general', { on: 'webhook' }, 'hello');
  const invite = parseLink((await laptop.client.call('links.invite', {})).url);
  await laptop.wilco('backup', 'all.wilco');
  await laptop.host.kill();
  await laptop.relay.kill();

  const server = new Machine(LONG_LEASE);
  const { stdout } = await server.run(['restore', join(laptop.dir, 'all.wilco'), '--agents']);
  expect(stdout).toMatch(
    /ada +\w{8} +joining +host .*, webhook [\s\S]*lost or stolen[\s\S]*wilco key rotate[\s\S]*new-secret --all/,
  );
  expect(readFileSync(server.home.path('restored-access.txt'), 'utf8')).toContain(flow.name);
  const { url } = await server.up('--port', '0');

  const [identity, relayKey, hostKey] = (['identity', 'relay', 'host'] as const).map((name) => laptop.home.key(name));
  const as = (key: Key, authTag?) => new Wilco(new Transport({ url, key, authTag }));
  const postStatus = async (path: string, headers) =>
    (await fetch(url + path, { method: 'POST', body: '{}', headers })).status;
  const statusWithToken = (token: string) => postStatus('/api/v1/me', { authorization: `Bearer ${token}` });
  const hookStatus = (secret: string) => postStatus(new URL(flow.webhook.url).pathname, { 'x-webhook-secret': secret });
  const chats = listChats(laptop.home, 'present').map((chat) => ({ ...chat, key: Key.parse(chat.nsec, 'chat') }));
  const agents = [...listAgents(laptop.home), ...chats];
  expect(agents).toHaveLength(2);

  // Until the key is replaced the laptop is let in, so it can learn the log's id, get tokens and keep sockets open.
  const holders = [{ key: identity }, ...agents];
  const sockets = await Promise.all(holders.map((holder) => Wire.as(url, holder)));
  const tokens = await Promise.all(
    [...holders, { key: hostKey }].map((it) => as(it.key, it.authTag).call('token', {})),
  );
  const { log } = (await sockets[0].subscribe({ kinds: [9], after_seq: 0 })).end[2];
  const pairLink = parseLink((await as(identity).call('links.pair', {})).url);
  await expect(as(relayKey, attest(identity, relayKey.pubkey)).call('me', {})).rejects.toThrow(/workspace's own key/);
  expect(await hookStatus(flow.webhook.secret)).toBe(202);

  const ask = await server.client.send('general', '@scout work');
  await until('the turn is running', () => existsSync(started));
  const hostPid = findLockHolder(server.home, 'host')?.pid;
  await server.wilco('key', 'rotate');
  const next = server.home.key('identity');
  await server.wilco('workflows', 'new-secret', '--all');

  await Promise.all(sockets.map(({ closed }) => closed));
  for (const { token } of tokens) expect(await statusWithToken(token)).toBe(403);
  const attestedAgain = agents.map(({ key }) => ({ key, authTag: attest(next, key.pubkey) }));
  for (const { key, authTag } of [...holders, ...attestedAgain, { key: hostKey }, { key: relayKey }]) {
    await expect(as(key, authTag).call('token', {})).rejects.toMatchObject({ code: 'auth_error' });
    expect(await new Wire(url).signIn({ key, authTag })).toMatch(/^restricted/);
    const change = signHostKeyChange(relayKey.pubkey, hostKey, Key.generate());
    await expect(as(key, authTag).call('hosts.replaceKey', change)).rejects.toMatchObject({ code: 'auth_error' });
  }
  for (const { code } of [invite, pairLink])
    await expect(as(Key.generate()).call('links.claim', { code })).rejects.toThrow(/withdrawn/);
  const payload = `${next.pubkey}.${Date.now() + 60_000}`;
  const tokenSecret = createHmac('sha256', relayKey.exportBytes()).update(`bearer:${log}`).digest();
  expect(
    await statusWithToken(`${payload}.${createHmac('sha256', tokenSecret).update(payload).digest('base64url')}`),
  ).toBe(401);
  await expect(as(relayKey).call('notifiers.forOutage', { secret: '' })).rejects.toMatchObject({ code: 'auth_error' });
  expect(await hookStatus(flow.webhook.secret)).toBe(401);
  const owner = as(next);
  const notice = signed({ key: relayKey }, say(ask.channel, 'a notice'));
  await expect(owner.call('publish', { event: notice })).rejects.toThrow(/does not match/);

  writeFileSync(release, '');
  await untilDelivery(owner, ask.id, { state: 'answered' });
  expect([readFileSync(started, 'utf8'), findLockHolder(server.home, 'host')?.pid]).toEqual(['run\n', hostPid]);
  expect((await owner.call('who', {})).map(({ name }) => name).sort()).toEqual(['ada', 'scout', 'terminal']);
  expect(await owner.call('hosts.list', {})).toMatchObject([{ pubkey: server.home.key('host').pubkey, online: true }]);
});
