import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createWorkspace } from '../../src/admin/first-run.ts';
import { findLockHolder, processNames } from '../../src/home/lock.ts';
import { Key } from '../../src/protocol/keys.ts';
import { onBothEngines } from '../support/engines.ts';
import { Machine } from '../support/machine.ts';
import { freePort, occupyPort } from '../support/ports.ts';
import { isAlive } from '../support/processes.ts';
import { scratchDir } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, startWorkspace, untilDelivery } from '../support/workspace.ts';
import { addGated } from './agents.ts';

const pidOf = (machine, service) => findLockHolder(machine.home, service)?.pid;
const runningServices = (machine) => processNames.filter((service) => pidOf(machine, service));
const untilReplaced = (machine, service, pid) =>
  until(
    `the ${service} is replaced`,
    () => pidOf(machine, service),
    (now) => now && now !== pid,
  );
const agentNames = async (machine) => (await machine.client.call('agents.list', {})).map(({ name }) => name);

onBothEngines('the first run', (engine) => {
  test('makes a workspace whose doctor answers, and later runs keep it as it is', async () => {
    const ada = new Machine({ WILCO_DATABASE: await engine.database() });
    const { url, signInUrl } = await ada.up('--name', 'ada');
    expect(signInUrl).toMatch(`${url}/sign-in/`);
    const { answer, deliveries } = await ada.wilco('ask', 'doctor', 'How are things?');
    expect(answer.text).toMatch(new RegExp(`All is well[^@]*${url}[^@]*People: ada[^@]*wilco agents add`));
    expect(deliveries).toHaveLength(1);
    const status = await ada.wilco('status');
    expect(status).toMatchObject({ url, workspace: ada.home.workspace().pubkey, me: { name: 'ada' } });
    expect([status.relay.pid, status.host.pid].map(isAlive)).toEqual([true, true]);

    await ada.wilco('agents', 'remove', 'doctor');
    expect(await ada.wilco('down')).toEqual({ ended: ['keeper', 'host', 'relay'] });
    expect(await ada.wilco('status')).toMatchObject({ reachable: false, me: { name: 'ada' }, relay: { pid: null } });

    expect((await ada.up('--port', '0')).url).toBe(url);
    expect(await agentNames(ada)).toEqual([]);
    expect(await ada.wilco('search', 'things')).toMatchObject([{ text: 'How are things?' }]);
  });

  test('changes nothing when the port is in use', async () => {
    const ada = new Machine({ WILCO_DATABASE: await engine.database() });
    const { port, release } = await occupyPort();
    onTestFinished(release);
    const { code, error } = await ada.run(['up', '--detach', '--port', String(port), '--json']);
    expect([code, error.message]).toEqual([5, expect.stringMatching(new RegExp(`${port}.*--port`))]);
    expect(readdirSync(ada.dir)).toEqual([]);

    await ada.up();
    expect(await agentNames(ada)).toEqual(['doctor']);
  });
});

describe('the first run', () => {
  test('changes nothing when a setting or the database is bad', async () => {
    const ada = new Machine();
    const database = `postgres://wilco:hunter2@127.0.0.1:${await freePort()}/wilco`;
    for (const [env, cause] of [
      [{ WILCO_LEASE: '15' }, /WILCO_LEASE.*15s/],
      [{ WILCO_DATABASE: database }, /^(?!.*hunter2).*database/],
    ]) {
      const { code, stderr } = await ada.run(['up', '--port', '0'], { env });
      expect(code).not.toBe(0);
      expect(stderr).toMatch(cause);
      expect(readdirSync(ada.dir)).toEqual([]);
    }
  });

  test('that was interrupted is completed by the next', async () => {
    const ada = new Machine();
    createWorkspace(ada.home, { name: 'ada', key: Key.generate() }, { port: 0 });
    await ada.relay.start();
    await ada.relay.kill();
    await ada.up();
    expect((await ada.wilco('ask', 'doctor', 'hi')).answer.from).toBe('doctor');
  });

  test('takes a key and an address for links, in a home with a long path', async () => {
    const WILCO_HOME = join(scratchDir(), "ada's home", 'x'.repeat(200));
    const [ada, key] = [new Machine({ WILCO_HOME }), Key.generate()];
    writeFileSync(join(ada.dir, 'ada.key'), key.exportNsec());
    await ada.up('--key-file', 'ada.key', '--name', 'ada', '--url', 'https://chat.example.com/');
    expect((await ada.wilco('ask', 'doctor', 'hi')).answer.from).toBe('doctor');
    await ada.wilco('down', '--now');

    expect((await ada.run(['up', '--name', 'eve'])).code).toBe(5);
    expect((await ada.up()).url).toBe('https://chat.example.com');
    expect((await ada.wilco('invite')).url).toMatch(/^https:\/\/chat\.example\.com\/invite\//);
    expect(ada.client.pubkey).toBe(key.pubkey);
  });
});

describe('the keeper', () => {
  test('restarts a service that is killed or frozen, and logs why', async () => {
    const { ada } = await startWorkspace({ run: 'up', env: { WILCO_LEASE: '2s' } });
    const [relay, host] = [pidOf(ada, 'relay'), pidOf(ada, 'host')];
    process.kill(relay, 'SIGKILL');
    process.kill(host, 'SIGSTOP');
    await untilReplaced(ada, 'relay', relay);
    const { id } = await until('the relay takes a mention', () =>
      ada.client.send('general', '@doctor hi', { key: 'k' }),
    );
    await untilReplaced(ada, 'host', host);
    await untilDelivery(ada.client, id, { state: 'answered' });

    const log = readFileSync(ada.home.path('logs', 'keeper.log'), 'utf8');
    expect(log).toContain(`The relay (pid ${relay}) was killed by SIGKILL`);
    expect(log).toContain(`The host (pid ${host}) has not responded for`);
  });

  test('allows no second up, relay or host, and names the one that runs', async () => {
    const { ada } = await startWorkspace({ run: 'up', env: LONG_LEASE });
    for (const [command, service] of Object.entries({ up: 'keeper', relay: 'relay', host: 'host' })) {
      const { code, error } = await ada.run([command, '--json']);
      expect([code, error.error, error.message]).toEqual([
        5,
        'conflict',
        expect.stringContaining(`pid ${pidOf(ada, service)}`),
      ]);
    }
    expect(runningServices(ada)).toEqual(['keeper', 'host', 'relay']);
  });

  test('when killed leaves no child behind, and a frozen one does not block the next up', async () => {
    const { ada } = await startWorkspace({ run: 'up', env: LONG_LEASE });
    const [keeper, host, relay] = processNames.map((service) => pidOf(ada, service));
    process.kill(host, 'SIGSTOP');
    process.kill(keeper, 'SIGKILL');
    await until('the relay has exited too', () => !isAlive(relay));
    expect(await ada.wilco('status')).toMatchObject({ keeper: { pid: null }, host: { pid: host } });

    await ada.up();
    expect(isAlive(host)).toBe(false);
    expect((await ada.wilco('ask', 'doctor', 'hi')).answer.from).toBe('doctor');
  });

  test('in the foreground ends at Ctrl-C, once the running turn has finished', async () => {
    const ada = new Machine(LONG_LEASE);
    const up = ada.spawn(['up', '--port', '0', '--name', 'ada']);
    expect(await up.ready()).toMatch(/^Wilco is up at http:\S+ You are ada/);
    await until('it prints the sign-in link', () => /http:\S+\/sign-in\/\w+#\w{64}/.test(up.stdout));
    const release = await addGated(ada, 'slow');
    const { id } = await ada.client.send('general', '@slow go');
    await untilDelivery(ada.client, id, { state: 'working' });

    up.child.kill('SIGINT');
    release();
    expect(await up.exited).toBe(0);
    expect(runningServices(ada)).toEqual([]);
    await ada.relay.start();
    expect((await ada.client.call('deliveries', { id })).deliveries).toMatchObject([{ state: 'answered', attempt: 1 }]);
  });
});

test('status, up and down find a relay and a host that were started separately', async () => {
  const { ada, relay, host } = await startWorkspace();
  expect(await ada.wilco('status')).toMatchObject({
    keeper: { pid: null },
    relay: { pid: relay.pid },
    host: { pid: host.pid },
  });
  expect((await ada.run(['up'])).code).toBe(5);

  expect(await ada.wilco('down')).toEqual({ ended: ['host', 'relay'] });
  expect([await host.process.exited, await relay.process.exited]).toEqual([0, 0]);
  expect((await ada.run(['down'])).stdout).toMatch(/^Nothing was running/);
});

test('a saved port that is in use is a conflict, and --port 0 then picks another', async () => {
  const { ada, relay } = await startWorkspace({ run: 'relay' });
  await relay.stop();
  const { port, release } = await occupyPort();
  onTestFinished(release);
  const workspace = ada.home.workspace();
  ada.home.saveWorkspace({ ...workspace, relay: { ...workspace.relay, port } });

  expect((await ada.run(['up'])).stderr).toMatch(/in use.*--port 0/);
  await ada.up('--port', '0');
  expect(await ada.wilco('status')).toMatchObject({ reachable: true, workspace: workspace.pubkey });
});

test('a pid that another process has reused is neither shown nor stopped', async () => {
  const { ada, relay } = await startWorkspace({ run: 'relay' });
  const other = await startWorkspace({ run: 'relay' });
  await relay.kill();
  writeFileSync(ada.home.path('run', 'relay.json'), JSON.stringify({ pid: other.relay.pid, kept: false }));
  expect(await ada.wilco('down')).toEqual({ ended: [] });
  expect(isAlive(other.relay.pid)).toBe(true);
});
