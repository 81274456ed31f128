import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { backUp } from '../../src/admin/backup/backup.ts';
import { restore } from '../../src/admin/backup/restore.ts';
import { replaceHostKey } from '../../src/admin/replace-host-key.ts';
import { sendCommand } from '../../src/client/control.ts';
import { writeJson } from '../../src/home/files.ts';
import { Home } from '../../src/home/home.ts';
import { RelayLink } from '../../src/host/link/relay-link.ts';
import { signHostKeyChange } from '../../src/protocol/host-key-change.ts';
import { AGENT_HEADER, INTERNAL_PATH, INTERNAL_VERSION, VERSION_HEADER } from '../../src/protocol/host-operations.ts';
import { Key } from '../../src/protocol/keys.ts';
import { makeRelayHome } from '../backup/sample-workspace.ts';
import { type Engine, onBothEngines, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { scratchDir } from '../support/scope.ts';
import { addRevision } from '../tasks/manual-revisions.ts';
import { reset } from './support.ts';

async function start(engine: Engine = sqlite) {
  const relay = await relayOn(engine, { timers: { lease: 600_000 } });
  const host = await createManualHost(relay);
  const home = makeRelayHome(new Home(scratchDir()), relay);
  home.saveKey('host', host.key);
  writeJson(home.path('pairing.json'), { workspace: relay.pubkey, owner: relay.ada.pubkey });
  const file = join(scratchDir(), 'backup.wilco');
  return {
    ...{ relay, host, home, wilco: relay.ada.wilco },
    scout: await host.place('scout', { confinement: 'sandboxed' }),
    change: (by: Key, key = Key.generate()) => signHostKeyChange(relay.pubkey, by, key),
    backUp: () => backUp(home, file, relay),
    /** Restarts the relay at the same address, from the backup, and returns its new home. */
    async restoreBackup() {
      const [server, database] = [new Home(scratchDir()), await engine.database()];
      await relay.restart(async () => {
        await restore(server, file, { database, agents: false });
        relay.options.database = database;
      });
      return server;
    },
  };
}

const isAccepted = (home: Home) => new RelayLink(home).call('tasks', () => ({ ids: [] })).then(() => true);

onBothEngines("replacing a host's key", (engine) => {
  test('keeps its name, agents, branches and running turns, and ends the old key', async () => {
    const { host, home, wilco, scout } = await start(engine);
    const ask = await wilco.send('general', '@scout work');
    const turn = await host.take();
    await addRevision(host, turn, '+1');
    const link = new RelayLink(home);
    const before = await wilco.call('agents.get', { name: 'scout' });

    const replaced = await replaceHostKey(home);
    const { pubkey } = home.key('host');
    expect(replaced).toEqual({ host: { name: 'laptop', pubkey }, oldHost: null });
    expect(await wilco.call('hosts.list', {})).toMatchObject([{ name: 'laptop', pubkey, online: true }]);
    expect(await wilco.call('agents.get', { name: 'scout' })).toMatchObject({
      sandbox: before.sandbox,
      hosts: [{ pubkey }],
    });
    expect(await link.call('tasks', () => ({ ids: [turn.task] }))).toMatchObject([{ branches: [{ isOwn: true }] }]);
    expect((await wilco.call('deliveries', ask)).deliveries).toMatchObject([{ state: 'working' }]);
    for (const attempt of [() => host.beat(), () => scout.call('me', {})])
      await expect(attempt()).rejects.toMatchObject({
        reason: 'unpaired',
        message: expect.stringContaining('was replaced'),
      });
    expect(JSON.stringify(await wilco.call('audit.list', {}))).toContain('ada replaced the key of the host laptop');
  });
});

test('a call that is under way is refused for its old key, which tells the host to repeat it with the new one', async () => {
  const { relay, host, home, wilco } = await start();
  await wilco.send('general', '@scout work');
  const { agent, delivery, attempt, task } = await host.take();
  const { token } = await relay.actor('host', host.key).wilco.call('token', {});
  const headers = { authorization: `Bearer ${token}`, [VERSION_HEADER]: INTERNAL_VERSION, [AGENT_HEADER]: agent };
  const inputs = {
    finish: { delivery, attempt, outcome: { type: 'error', detail: 'No luck.', retry: false } },
    tasks: { ids: [task] },
  };
  // The relay admits a caller before it reads the body.
  const calls = Object.entries(inputs).map(([name, input]) => {
    const call = request(`${relay.url}${INTERNAL_PATH}/${name}`, { method: 'POST', headers, agent: false });
    call.flushHeaders();
    const reply = once(call, 'response').then(([response]) => json(response));
    return () => call.end(JSON.stringify(input)) && reply;
  });

  await replaceHostKey(home);
  expect(await Promise.all(calls.map((end) => end()))).toMatchObject([{ reason: 'unpaired' }, { reason: 'unpaired' }]);
  await expect(sendCommand(wilco, host.key.pubkey, 'land')).rejects.toThrow(
    /laptop has been replaced. Run the command again/,
  );
});

test("it takes both the owner's key and the host's", async () => {
  const { relay, host, wilco, change } = await start();
  const bo = await relay.person('bo');
  const bosHost = await createManualHost(relay, bo);
  const send = (caller, input) => caller.wilco.call('hosts.replaceKey', input);
  for (const caller of [relay.actor('copy', host.key), bo])
    await expect(send(caller, change(host.key))).rejects.toMatchObject({ code: 'auth_error' });
  const adminAsBo = await reset(relay, 'bo');
  await expect(send(adminAsBo, { ...change(Key.generate()), by: bosHost.key.pubkey })).rejects.toThrow(
    /must be signed/,
  );
  await expect(send({ wilco }, change(host.key, bo.key))).rejects.toThrow(/seen that key/);
  await Promise.all([host.beat(), bosHost.beat()]);
});

test('the owner takes the host back from a thief who replaced its key first', async () => {
  const { relay, host, home, wilco, change } = await start();
  const thief = relay.actor('thief');
  await wilco.call('hosts.replaceKey', change(host.key, thief.key));
  await replaceHostKey(home);
  await expect(thief.wilco.call('token', {})).rejects.toMatchObject({ reason: 'unpaired' });
  expect(await isAccepted(home)).toBe(true);
});

test.each(['before', 'after'])('a crash %s the relay has the new key leaves a host that works', async (when) => {
  const { host, home, wilco, change } = await start();
  const next = Key.generate();
  home.saveKey('next-host', next);
  if (when === 'after') await wilco.call('hosts.replaceKey', change(host.key, next));
  expect(await isAccepted(home)).toBe(true);
  expect(home.key('host').pubkey).toBe((when === 'after' ? next : host.key).pubkey);
  expect((await replaceHostKey(home)).host?.pubkey).not.toBe(next.pubkey);
  expect(existsSync(home.keyPath('next-host'))).toBe(false);
});

test('an unpaired host stays unpaired', async () => {
  const { home, wilco } = await start();
  await wilco.call('hosts.remove', { name: 'laptop' });
  expect(await replaceHostKey(home)).toEqual({ host: null, oldHost: null });
  await expect(isAccepted(home)).rejects.toMatchObject({ reason: 'unpaired' });
});

test("a host whose key is newer than the relay's backup gets its agents back", async () => {
  const { home, wilco, backUp, restoreBackup } = await start();
  await backUp();
  await replaceHostKey(home);
  await replaceHostKey(home);
  await restoreBackup();
  const { host } = await replaceHostKey(home);
  expect((await wilco.call('agents.get', { name: 'scout' })).hosts).toMatchObject([{ pubkey: host?.pubkey }]);
});

test('a host that a restore left behind is locked out, keeps its agents, and can be brought back', async () => {
  const { host, home, wilco, backUp, restoreBackup } = await start();
  await host.beat();
  await backUp();
  const server = await restoreBackup();
  expect((await replaceHostKey(server)).oldHost).toEqual({ name: 'laptop', isLockedOut: true });
  await expect(host.beat()).rejects.toMatchObject({ reason: 'unpaired' });
  await replaceHostKey(home);
  expect((await replaceHostKey(server)).oldHost).toBeNull();
  expect((await wilco.call('agents.get', { name: 'scout' })).hosts).toMatchObject([
    { pubkey: home.key('host').pubkey },
  ]);
});

test('a host that has followed the workspace to its new machine is not locked out', async () => {
  const { host, backUp, restoreBackup } = await start();
  await backUp();
  const server = await restoreBackup();
  await host.beat([], { mode: 'goodbye' });
  expect((await replaceHostKey(server)).oldHost).toEqual({ name: 'laptop', isLockedOut: false });
  await host.beat();
});
