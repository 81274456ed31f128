// The relay, the host, the database, the clock and the home itself.
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { type Check, warning } from '../../src/admin/doctor/check.ts';
import { databaseCheck } from '../../src/admin/doctor/checks/database.ts';
import { runChecks } from '../../src/admin/doctor/doctor.ts';
import { agentPath } from '../../src/home/agents.ts';
import { saveHostError } from '../../src/home/host-error.ts';
import { clearHostRefusal, saveHostRefusal } from '../../src/home/host-stops.ts';
import { Key } from '../../src/protocol/keys.ts';
import { place } from '../agents/scripted.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { Machine } from '../support/machine.ts';
import { freePort } from '../support/ports.ts';
import { relayOn, type TestRelay } from '../support/relay.ts';
import { sharedWorkspace, startWorkspace } from '../support/workspace.ts';
import { codes, doctor, finds, snapshot } from './support.ts';

const cat = { type: 'exec', command: 'cat' } as const;

describe('a running workspace', () => {
  const workspace = sharedWorkspace({ run: 'up', env: { WILCO_LEASE: '15s' } });

  test('is reported in a few short lines', async () => {
    const { ada } = workspace;
    const withoutCode = await ada.run(['doctor', '--json']);
    expect(withoutCode.code).toBe(0);
    finds('account.recovery', withoutCode.json, 'wilco key recovery');
    await ada.wilco('key', 'recovery');
    const { code, stdout } = await ada.run(['doctor']);
    expect(code).toBe(0);
    expect(stdout).toMatch(/^(ok .*\n){5,9}\nNo problems found\.\n$/);
    expect(stdout).toContain(`answers at ${workspace.url}`);
  });

  test('a clock that is five minutes fast', async () => {
    const preload = join(workspace.ada.dir, 'fast.cjs');
    writeFileSync(preload, 'const { now } = Date; Date.now = () => now() + 300_000;');
    const { code, json } = await workspace.ada.run(['doctor', '--json'], { env: { NODE_OPTIONS: `-r ${preload}` } });
    expect(code).toBe(0);
    expect(json.findings).toEqual([
      { check: 'clock.skew', level: 'warning', message: expect.any(String), fix: expect.any(String) },
    ]);
    finds('clock.skew', json, "5 min ahead of the relay's", 'timedatectl');
  });

  test('a home that only logged in needs no host and no database; one that was removed is refused', async () => {
    const bo = await workspace.addPerson('bo');
    await bo.wilco('key', 'recovery');
    const healthy = await doctor(bo);
    expect(healthy).toMatchObject({ findings: [], unchecked: [] });
    expect(healthy.passed.map(({ check }) => check)).toEqual(['relay', 'clock', 'deliveries']);

    bo.home.saveWorkspace({ pubkey: Key.generate().pubkey, url: workspace.url });
    finds('relay.replaced', await doctor(bo), 'is now the workspace');
    await workspace.ada.wilco('members', 'remove', 'bo');
    finds('relay.refused', await doctor(bo), 'identity.key', 'wilco login LINK');
    bo.home.saveWorkspace({ pubkey: Key.generate().pubkey, url: `http://127.0.0.1:${await freePort()}` });
    finds('relay.unreachable', await doctor(bo), 'ECONNREFUSED');
  });

  test('a host whose heartbeats fail', async () => {
    const { ada } = workspace;
    saveHostError(ada.home, 'Upgrade the host.');
    const diagnosis = await doctor(ada);
    saveHostError(ada.home, null);
    finds('host.heartbeat', diagnosis, 'Upgrade the host.');
  });

  test('a host that has lost its access', async () => {
    const { ada } = workspace;
    const doctorAfter = (reason: 'unpaired' | 'removed') => {
      saveHostRefusal(ada.home, { reason, message: 'Refused.' });
      return doctor(ada).finally(() => clearHostRefusal(ada.home));
    };
    finds('host.unpaired', await doctorAfter('unpaired'), '`wilco hosts pair`');
    finds('host.removed', await doctorAfter('removed'), 'wilco hosts pair LINK');
  });

  test('an agent may not run it', async () => {
    const { ada } = workspace;
    await place(ada, { name: 'nosy', runtime: { type: 'exec', command: 'wilco doctor 2>&1; true' } });
    expect((await ada.wilco('ask', 'nosy', 'look')).answer.text).toContain('`wilco doctor` is only for people');
  });

  test('a frozen relay and a frozen host are named, and the rest is still checked', async () => {
    const { ada } = workspace;
    const { keeper, relay, host } = await ada.wilco('status');
    for (const { pid } of [keeper, relay, host]) process.kill(pid, 'SIGSTOP');
    const { code, json } = await ada.run(['doctor', '--json']);
    expect(code).toBe(1);
    finds('relay.frozen', json, `pid ${relay.pid}`, 'wilco down --now');
    finds('host.frozen', json, `pid ${host.pid}`);
    expect(json.passed.map(({ check }) => check)).toEqual(['database', 'programs']);
  });
});

/** The home of a relay that runs in this process, and so holds no lock there. */
function homeOf({ pubkey, url, ada, options }: TestRelay) {
  const machine = new Machine({ WILCO_DATABASE: options.database });
  machine.home.saveKey('identity', ada.key);
  machine.home.saveKey('relay', options.key);
  const owner = { pubkey: ada.pubkey, name: 'ada' };
  machine.home.saveWorkspace({ pubkey, url, relay: { port: 0, listen: '127.0.0.1', url: null, owner } });
  return machine;
}

onBothEngines('the database', (engine) => {
  test("is reported as healthy, empty, another workspace's, or unreachable", async () => {
    const relay = await relayOn(engine);
    const ada = homeOf(relay);
    expect((await doctor(ada)).passed.map(({ check }) => check)).toContain('database');
    finds('database.missing', await doctor(ada, {}, { WILCO_DATABASE: await engine.database() }), 'empty workspace');

    const nowhere = engine === sqlite ? ada.dir : `postgres://ada:hunter2@127.0.0.1:${await freePort()}/wilco`;
    const unreadable = await doctor(ada, {}, { WILCO_DATABASE: nowhere });
    finds('database.unreadable', unreadable, 'WILCO_DATABASE');
    expect(JSON.stringify(unreadable)).not.toContain('hunter2');

    ada.home.saveWorkspace({ ...ada.home.workspace(), pubkey: Key.generate().pubkey });
    finds('database.foreign', await doctor(ada), relay.pubkey.slice(0, 8));
  });
});

test('with everything down it reports each problem, and changes nothing', async () => {
  const relay = await relayOn(sqlite);
  const ada = homeOf(relay);
  await place(ada, { name: 'scout', runtime: cat, cwd: join(ada.dir, 'gone') });
  const { pubkey } = await place(ada, { name: 'builder', runtime: cat });
  await relay.restart(async () => {
    const path = ada.home.path('wilco.db');
    cpSync(relay.database, path);
    const env = { WILCO_DATABASE: path };
    writeFileSync(agentPath(ada.home, pubkey), '{"name": "buil');
    chmodSync(ada.home.dir, 0o755);
    chmodSync(ada.home.keyPath('identity'), 0o644);

    const before = snapshot(ada.dir);
    const { code, stdout } = await ada.run(['doctor', '--fix'], { env });
    expect(code).toBe(1);
    expect(stdout).toContain('Not checked, because the relay does not answer: background, retention, clock,');
    expect(stdout).toMatch(/There is nothing for --fix to repair\.\n\n4 errors and 1 warning\.\n$/);
    const down = await doctor(ada, {}, env);
    expect(snapshot(ada.dir)).toEqual(before);
    finds('relay.down', down, 'wilco up');
    finds('host.down', down, 'wilco up');
    finds('home.damaged', down, agentPath(ada.home, pubkey));
    finds('home.exposed', down, 'identity.key', 'chmod');
    finds('agent.directory', down, 'scout', join(ada.dir, 'gone'));

    const copy = new Database(path);
    copy.exec("insert into migration values ('9999-later', '')").close();
    finds('database.newer', await doctor(ada, {}, env), 'Upgrade Wilco');
    writeFileSync(path, readFileSync(path).fill(0xff, 4096 * 4, 4096 * 12));
    finds('database.unreadable', await doctor(ada, {}, env), path);
  });
});

test('a broken config.yaml, variable or file hides no other finding', async () => {
  const ada = homeOf(await relayOn(sqlite));
  writeFileSync(ada.home.path('config.yaml'), 'lease: 15s\nstal: 2m\n');
  const broken = await doctor(ada);
  finds('settings.invalid', broken, 'Did you mean stall?', 'config.yaml');
  expect(codes(broken)).toEqual(['settings.invalid', 'host.down']);
  expect(broken.unchecked).toEqual([{ check: 'database', message: 'the settings cannot be read' }]);
  rmSync(ada.home.path('config.yaml'));
  finds('settings.invalid', await doctor(ada, {}, { WILCO_STALL: '2' }), 'unset WILCO_STALL');

  finds('home.identity', await doctor(ada, {}, { WILCO_PRIVATE_KEY: 'nonsense' }), 'unset WILCO_PRIVATE_KEY');

  for (const file of ['workspace.json', 'keys/identity.key', 'keys/host.key', 'run/processes.json']) {
    const copy = new Machine({ WILCO_DATABASE: ada.env.WILCO_DATABASE });
    cpSync(ada.home.dir, copy.home.dir, { recursive: true });
    copy.home.saveKey('host', Key.generate());
    cpSync(join(ada.home.dir, 'workspace.json'), copy.home.path(file));
    writeFileSync(copy.home.path(file), '\0\0');
    const diagnosis = file.startsWith('run') ? (await copy.run(['doctor', '--json'])).json : await doctor(copy);
    finds('home.damaged', diagnosis, file);
    expect(codes(diagnosis).filter((code) => code !== 'host.down')).toEqual(['home.damaged']);
  }
  rmSync(ada.home.keyPath('relay'));
  finds('home.damaged', await doctor(ada), 'relay.key is missing');
});

test('a home with no workspace is told how to get one, and stays empty', async () => {
  const machine = new Machine();
  expect(finds('home.identity', await doctor(machine), 'There is no workspace', 'wilco up').level).toBe('error');
  expect(snapshot(machine.dir)).toEqual([]);
});

test('a disk that is nearly full, and a database whose clock is slow', () => {
  const found = { workspace: 'w', isNewer: false, ahead: -600_000, freeBytes: 300 * 2 ** 20 };
  const findings = databaseCheck.evaluate({
    workspace: 'w',
    where: 'wilco.db',
    isServed: true,
    found,
    reserve: 2 ** 28,
  });
  finds('database.disk', { findings }, '300 MiB free', '256 MiB');
  finds('clock.skew', { findings }, "10 min behind this machine's");
});

test('a relay whose disk is below its reserve', async () => {
  const { ada } = await startWorkspace({ run: 'relay', env: { WILCO_RESERVE: '1000TB' } });
  finds('relay.full', await doctor(ada), 'less than its reserve', 'df -h');
});

test('a check that fails or hangs is a finding, and the other checks still run', async () => {
  const check = (name: string, gather: () => Promise<unknown>): Check<unknown> => ({
    name,
    gather,
    evaluate: () => [warning(name, 'found', 'fix')],
  });
  const all = [
    check('throws', () => Promise.reject(new Error('no such luck'))),
    check('hangs', () => new Promise(() => undefined)),
    check('works', async () => true),
  ];
  const result = await runChecks({ home: new Machine().home, bin: [] }, all, 50);
  finds('doctor.check', result, 'throws', 'no such luck');
  finds('doctor.check', result, 'hangs', 'took more than');
  expect(codes(result)).toContain('works');
});
