import { cpSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isCurrentKey, rotateKey } from '../../src/client/keys.ts';
import { reserveNextKey } from '../../src/home/next-key.ts';
import { LOCAL_PATH, LOCAL_SECRET_HEADER } from '../../src/protocol/http.ts';
import { Key } from '../../src/protocol/keys.ts';
import { parseRecoveryCode } from '../../src/protocol/recovery-code.ts';
import { postgresql, sqlite } from '../support/engines.ts';
import { Machine } from '../support/machine.ts';
import { describeWith, postgres } from '../support/needs.ts';
import { Running } from '../support/processes.ts';
import { BIN, findProgram } from '../support/programs.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, startWorkspace } from '../support/workspace.ts';
import { machineOf, passOn, startProxy } from './homes.ts';
import { addRecovery, rotate } from './support.ts';

const CODE = /WILCO(-\w{4}){8}/;

test("the output of `key recovery` undoes a thief's rotation, and lists what the thief left", async () => {
  const relay = await relayOn(sqlite);
  const [bo, fresh] = [await relay.person('bo'), new Machine()];
  const machine = machineOf(relay, bo);
  expect((await machine.run(['status'])).stdout).toContain(`${bo.pubkey.slice(0, 24)}, with no recovery code`);
  const first = await machine.run(['key', 'recovery']);
  expect(first.stdout).toMatch(new RegExp(`^${CODE.source}\n$`));
  expect((await machine.run(['key', 'recovery'])).stderr).toContain('An earlier code works until');
  const last = await machine.run(['key', 'recovery', '--json', '--recovery-file', '-'], { input: first.stdout });
  expect([Object.keys(last.json), last.stderr]).toEqual([['code'], expect.stringContaining('has stopped working')]);

  await relay.outsideAgent('spy', await rotate(relay, bo));
  writeFileSync(join(machine.dir, 'code.json'), `\ufeff${last.stdout.trim()}\r\n`);
  const [ended, typed] = await Promise.all([
    fresh.run(['login', relay.url, '--recovery-file', '-'], { input: first.stdout }),
    fresh.run(['login', relay.url, '--recovery-file', last.json.code]),
  ]);
  expect([ended.code, typed.code, existsSync(fresh.home.dir)]).toEqual([3, 1, false]);
  expect(typed.stderr).not.toMatch(CODE);

  const back = await machine.run(['login', `${relay.url}/settings`, '--recovery-file', 'code.json', '--json']);
  expect(back.json).toEqual({ name: 'bo', pubkey: machine.home.key('identity').pubkey });
  expect(back.stderr).toMatch(/tokens and unused links are revoked.*wilco agents remove spy/s);
  expect(await machine.wilco('status')).toMatchObject({ me: back.json, hasRecoveryCode: true, warnings: [] });
});

test('a key in a variable is not rotated, and a code that cannot be printed is not registered', async () => {
  const relay = await relayOn(sqlite);
  const env = { WILCO_RELAY_URL: relay.url, WILCO_PRIVATE_KEY: relay.ada.key.exportNsec() };
  expect(await new Machine(env).run(['key', 'rotate'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('unset WILCO_PRIVATE_KEY'),
  });
  const closed = new Machine(env).spawn(['key', 'recovery']);
  closed.child.stdout.destroy();
  await closed.exited;
  expect((await relay.ada.wilco.call('keys.get', {})).history.changes).toEqual([]);
});

describe('a process that is killed', () => {
  async function setUp() {
    const relay = await relayOn(sqlite);
    const proxy = await startProxy(relay);
    /** Kills the command as it makes this call. Returns the function that lets the relay have the call. */
    async function killAt(machine: Machine, args: string[], call: string) {
      let held: (() => Promise<void>) | undefined;
      proxy.intercept = async (path, send) => {
        if (!path.endsWith(call)) return passOn(path, send);
        held ??= send;
        await running.end('SIGKILL');
        return false;
      };
      const running = machine.spawn(args);
      expect(await running.exited, running.stderr).toBeNull();
      proxy.intercept = passOn;
      return held;
    }
    return { relay, proxy, killAt };
  }

  test('at any call of `key rotate` leaves a key that works', async () => {
    const { relay, proxy, killAt } = await setUp();
    const ada = machineOf(relay, relay.ada, proxy.url);
    for (const call of ['keys.get', 'keys.change', 'prove', 'keys.remainingAccess']) {
      const before = ada.home.key('identity');
      await (await killAt(ada, ['key', 'rotate'], call))();
      const me = { name: 'ada', pubkey: expect.any(String) };
      expect(await ada.wilco('status'), call).toMatchObject({ me, warnings: [] });
      expect(await isCurrentKey(relay.url, before), call).toBe(call === 'keys.get');
      expect(existsSync(ada.home.nextKeyPath()), call).toBe(false);
    }
  });

  test('while its request is on its way keeps the next key, also in a new home', async () => {
    const { relay, proxy, killAt } = await setUp();
    const [bo, fresh] = [await relay.person('bo'), new Machine()];
    const link = (await relay.ada.wilco.call('resets.create', { name: 'bo' })).url.replace(relay.url, proxy.url);
    const deliver = await killAt(fresh, ['login', link], 'resets.claim');
    expect(statSync(fresh.home.nextKeyPath()).mode & 0o777).toBe(0o600);
    expect((await fresh.run(['who'])).code).toBe(1);
    await deliver();
    expect(await isCurrentKey(relay.url, bo.key)).toBe(false);
    expect(await fresh.run(['who'])).toMatchObject({ code: 0, stderr: expect.stringContaining('cut short') });
  });
});

test("the owner gets back in on the relay's machine, whatever has become of their key", async () => {
  const ada = new Machine(LONG_LEASE);
  const keyFile = join(ada.dir, 'first.key');
  writeFileSync(keyFile, Key.generate().exportNsec());
  const first = await ada.run(['up', '--detach', '--port', '0', '--name', 'ada', '--key-file', keyFile]);
  expect(first.stderr).toMatch(/^Run `wilco key recovery`.*\n$/);
  const { url, pubkey: workspace } = ada.home.workspace();
  await ada.wilco('agents', 'add', 'nosy', '--exec', 'wilco members reset ada 2>&1; wilco key rotate 2>&1; true');
  expect((await ada.wilco('ask', 'nosy', 'go')).answer.text.match(/only for people/g)).toHaveLength(2);

  // A rotation that the relay took just before the machine lost power.
  const secretPath = ada.home.path('run', 'relay-secret.json');
  const oldSecret = JSON.parse(readFileSync(secretPath, 'utf8'));
  expect(statSync(secretPath).mode & 0o777).toBe(0o600);
  const before = ada.home.key('identity');
  const down = () => ada.wilco('down', '--now');
  const next = Key.generate();
  await rotateKey(url, before, next);
  await down();
  expect(existsSync(secretPath)).toBe(false);
  reserveNextKey(ada.home, { type: 'rotate', workspace, url: null });
  const reserved = JSON.parse(readFileSync(ada.home.nextKeyPath(), 'utf8'));
  writeFileSync(ada.home.nextKeyPath(), JSON.stringify({ ...reserved, nsec: next.exportNsec() }));
  expect((await ada.up('--key-file', keyFile)).signInUrl).toContain('/sign-in/');
  expect(ada.home.workspace().relay?.owner.pubkey).toBe(next.pubkey);
  const stale = { method: 'POST', headers: { [LOCAL_SECRET_HEADER]: oldSecret }, body: '{"name":"ada"}' };
  expect((await fetch(`${url}${LOCAL_PATH}/resets.create`, stale)).status).toBe(403);

  await rotateKey(url, next, Key.generate());
  await down();
  expect((await ada.wilco('status')).me.name).toBe('ada');
  expect(await ada.run(['members', 'reset', 'ada'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('wilco up --detach'),
  });
  expect(await ada.run(['up', '--detach', '--key-file', keyFile])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('wilco members reset ada'),
  });
  const made = await ada.run(['members', 'reset', 'ada', '--json']);
  expect([Object.keys(made.json), made.stderr]).toEqual([
    ['url', 'expiresAt'],
    expect.stringContaining('doctor, nosy'),
  ]);
  expect(await ada.run(['login', made.json.url])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/doctor, nosy.*\(this machine\).*wilco key recovery/s),
  });
  expect((await ada.wilco('ask', 'nosy', 'go')).deliveries).toMatchObject([{ state: 'answered' }]);
});

test("`up` runs the relay after its home's person is removed or their key is lost, and the shell resets anyone", async () => {
  const { ada, addPerson, relay } = await startWorkspace({ env: LONG_LEASE });
  const bo = await addPerson('bo');
  await ada.wilco('members', 'role', 'bo', 'owner');
  await bo.wilco('members', 'remove', 'ada');
  await ada.host.stop();
  await relay.stop();
  expect(await ada.run(['up', '--detach'])).toMatchObject({ code: 0, stderr: expect.stringContaining('were removed') });
  expect((await bo.client.call('me', {})).me.role).toBe('owner');
  expect((await ada.wilco('members', 'reset', 'bo')).url).toContain('/reset/');

  await ada.wilco('down', '--now');
  rmSync(ada.home.keyPath('identity'));
  expect(await ada.run(['up', '--detach'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('members reset'),
  });
  expect((await bo.run(['members', 'reset', 'bo'])).code).toBe(3);
  expect(await ada.wilco('login', (await ada.wilco('members', 'reset', 'bo')).url)).toMatchObject({ name: 'bo' });
});

describeWith(postgres, 'in a cluster', () => {
  test("a node with no person's key makes a link that works on another node", async () => {
    const { ada, url } = await startWorkspace({ engine: postgresql, run: 'relay' });
    const second = new Machine({ WILCO_DATABASE: ada.env.WILCO_DATABASE });
    for (const file of ['workspace.json', 'keys/relay.key']) cpSync(ada.home.path(file), second.home.path(file));
    await second.spawn(['relay', '--port', '0', '--json']).ready();
    const link = (await second.wilco('members', 'reset', 'ada')).url.replace(second.home.workspace().url, url);
    expect(await new Machine().wilco('login', link)).toMatchObject({ name: 'ada' });
  });
});

test('`uninstall --purge` warns a person who has no recovery code', async () => {
  const relay = await relayOn(sqlite);
  const bo = await relay.person('bo');
  await addRecovery(relay, bo);
  const [warned, quiet] = await Promise.all(
    [relay.ada, bo].map((person) => machineOf(relay, person).run(['uninstall', '--purge'])),
  );
  expect([warned.stderr, quiet.stderr]).toEqual([expect.stringContaining('You have no recovery code'), '']);
});

const script = { name: 'script', path: findProgram('script'), install: 'sudo apt-get install bsdutils' };

describeWith(script, 'on a terminal', (program) => {
  async function answer({ env, dir }: Machine, command: string, keys: string) {
    const args = ['-qec', `node '${BIN}' ${command}`, '/dev/null'];
    const running = new Running(program, args, { env: { ...env, NO_COLOR: '1' }, cwd: dir });
    await until('it asks', () => /\[y\/n\]/i.test(running.stdout));
    running.child.stdin.write(keys);
    return { code: await running.exited, screen: running.stdout };
  }

  test('joining offers a recovery code, and both ends of a reset ask first', async () => {
    const relay = await relayOn(sqlite);
    const [ada, bo] = [machineOf(relay, relay.ada), new Machine()];
    const { url: invite } = await relay.ada.wilco.call('links.invite', {});
    const { screen } = await answer(bo, `login ${invite} --name bo`, '\n');
    expect(await relay.actor('', parseRecoveryCode(screen)).wilco.call('keys.get', {})).toMatchObject({ name: 'bo' });

    const { url } = await relay.ada.wilco.call('resets.create', { name: 'bo' });
    const declined = { code: 1, screen: expect.stringMatching(/recovery code stops working.*Nothing was changed/s) };
    const answers = await Promise.all([answer(ada, 'members reset bo', '\n'), answer(bo, `login ${url}`, 'n\n')]);
    expect(answers).toEqual([declined, declined]);
    expect(await isCurrentKey(relay.url, bo.home.key('identity'))).toBe(true);
  });
});
