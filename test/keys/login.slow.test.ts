import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { finishKeyChange } from '../../src/admin/account/change-key.ts';
import { candidateUrls } from '../../src/admin/account/find-relay.ts';
import { makeRecoveryCode } from '../../src/admin/account/recovery.ts';
import { logInWithCode, logInWithResetLink } from '../../src/admin/account/regain.ts';
import { rotateHomeKey } from '../../src/admin/account/rotate.ts';
import { joinWorkspace } from '../../src/admin/join.ts';
import { isCurrentKey } from '../../src/client/keys.ts';
import { createSignInLink } from '../../src/client/sign-in.ts';
import { writeJson } from '../../src/home/files.ts';
import { Home } from '../../src/home/home.ts';
import { homeIdentity } from '../../src/home/identity.ts';
import { reserveNextKey, swapInNextKey } from '../../src/home/next-key.ts';
import { LOCAL_PATH, LOCAL_SECRET_HEADER } from '../../src/protocol/http.ts';
import { Key } from '../../src/protocol/keys.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { removeFromRelay } from '../../src/protocol/templates.ts';
import { DAY } from '../../src/protocol/time.ts';
import { sqlite } from '../support/engines.ts';
import { startReceiver } from '../support/receiver.ts';
import { type Actor, relayOn, type TestRelay } from '../support/relay.ts';
import { scratchDir } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { machineOf, passOn, startProxy } from './homes.ts';
import { addRecovery, recover, reset, rotate } from './support.ts';

const goAhead = async () => undefined;
const nameIn = async (relay: TestRelay, home: Home) =>
  (await relay.actor('', home.key('identity')).wilco.call('me', {})).me.name;

/** Each prepares a way in for a person, and returns the function that uses it at an address. */
const ways = {
  async 'a recovery code'(relay: TestRelay, person: Actor) {
    const { key } = await addRecovery(relay, person);
    return (home: Home, url: string) => logInWithCode(home, `${url}/c/general?thread=1#end`, key);
  },
  async 'a reset link'(relay: TestRelay, { name }: Actor) {
    const link = parseLink((await relay.ada.wilco.call('resets.create', { name })).url);
    return (home: Home, url: string) => logInWithResetLink(home, { ...link, url }, goAhead);
  },
  async 'a sign-in link'(_: TestRelay, { wilco, key }: Actor) {
    const link = parseLink(await createSignInLink(wilco, key));
    return (home: Home, url: string) => joinWorkspace(home, { ...link, url }, {});
  },
};

describe.each(Object.entries(ways))('%s', (_, prepare) => {
  test('works in a new home, and in one whose key is replaced, lost, damaged or still good, at any address', async () => {
    const relay = await relayOn(sqlite);
    const [proxy, first] = [await startProxy(relay), await relay.person('bo')];
    let bo = await rotate(relay, first);
    const withKeyFile = (change: (path: string) => void) => () => {
      const { home } = machineOf(relay, bo);
      change(home.keyPath('identity'));
      return home;
    };
    for (const makeHome of [
      () => new Home(scratchDir()),
      () => machineOf(relay, first).home,
      withKeyFile(rmSync),
      withKeyFile((path) => writeFileSync(path, 'nsec1cut')),
      () => machineOf(relay, bo).home,
    ]) {
      const home = makeHome();
      const result = await (await prepare(relay, bo))(home, proxy.url);
      bo = relay.actor('bo', home.key('identity'));
      expect(result).toMatchObject({ name: 'bo', pubkey: bo.pubkey });
      expect(await nameIn(relay, home)).toBe('bo');
      expect(home.workspace()).toMatchObject({ pubkey: relay.pubkey, url: proxy.url });
      expect(existsSync(home.nextKeyPath())).toBe(false);
    }
  });

  test("is refused, and not used up, in another person's or another workspace's home", async () => {
    const [relay, other] = await Promise.all([relayOn(sqlite), relayOn(sqlite)]);
    const logIn = await prepare(relay, await relay.person('bo'));
    for (const workspace of [relay, other]) {
      const { home } = machineOf(workspace, workspace.ada);
      await expect(logIn(home, relay.url)).rejects.toMatchObject({ code: 'conflict' });
      expect(await nameIn(workspace, home)).toBe('ada');
    }
    const { home } = machineOf(relay, relay.actor('unknown'));
    const unknownKey = readFileSync(home.keyPath('identity'), 'utf8');
    expect(await logIn(home, relay.url)).toMatchObject({ name: 'bo' });
    const [copy = ''] = readdirSync(home.path('keys')).filter((name) => name.startsWith('earlier-'));
    expect(readFileSync(home.path('keys', copy), 'utf8')).toBe(unknownKey);
  });
});

test('an address is read as people paste it', () => {
  expect(candidateUrls(' "chat.example.com/wilco/tasks/". ')).toEqual([
    'https://chat.example.com/wilco/tasks',
    'https://chat.example.com/wilco',
    'https://chat.example.com',
  ]);
  expect(candidateUrls('localhost:7447')).toEqual(['http://localhost:7447']);
  expect(candidateUrls('<wss://chat.example.com/?a=b#c>')).toEqual(['https://chat.example.com']);
});

test('a removed person rejoins by an invite that has another address', async () => {
  const relay = await relayOn(sqlite);
  const [proxy, bo] = [await startProxy(relay), await relay.person('bo')];
  const { home } = machineOf(relay, bo, proxy.url);
  await relay.ada.wilco.publish(removeFromRelay(bo.pubkey));
  const link = parseLink((await relay.ada.wilco.call('links.invite', {})).url);
  expect(await joinWorkspace(home, link, {})).toEqual({ name: 'bo', pubkey: bo.pubkey });
});

test('a reset that is called off changes nothing, and one that is done can be run again', async () => {
  const relay = await relayOn(sqlite);
  const { home } = machineOf(relay, await relay.person('bo'));
  const link = parseLink((await relay.ada.wilco.call('resets.create', { name: 'bo' })).url);
  await expect(logInWithResetLink(home, link, () => Promise.reject(new Error('no')))).rejects.toThrow('no');
  const { pubkey } = await logInWithResetLink(home, link, goAhead);
  expect(await logInWithResetLink(home, link, goAhead)).toEqual({ name: 'bo', pubkey });
  const elsewhere = machineOf(relay, relay.ada).home;
  await expect(logInWithResetLink(elsewhere, link, goAhead)).rejects.toMatchObject({ reason: 'invite_exhausted' });
});

describe('the next key', () => {
  async function setUp() {
    const relay = await relayOn(sqlite);
    const proxy = await startProxy(relay);
    const { home } = machineOf(relay, relay.ada, proxy.url);
    const reserve = (url: string | null = null) =>
      reserveNextKey(home, { type: 'rotate', workspace: relay.pubkey, url });
    return { relay, proxy, home, reserve, rotateHome: () => rotateHomeKey(home, homeIdentity(home)) };
  }

  test('is swapped in although every reply to the change is lost', async () => {
    const { relay, proxy, home, rotateHome } = await setUp();
    proxy.intercept = (path, send) => send().then(() => !path.endsWith('keys.change'));
    expect((await rotateHome()).pubkey).not.toBe(relay.ada.pubkey);
    expect(await nameIn(relay, home)).toBe('ada');
  });

  test('is shared by two runs at once', async () => {
    const { relay, proxy, home, rotateHome } = await setUp();
    let sending = 0;
    proxy.intercept = async (path, send) => {
      if (path.endsWith('keys.change') && ++sending === 1) await until('both runs are sending', () => sending > 1);
      return passOn(path, send);
    };
    const results = await Promise.all([rotateHome(), rotateHome()]);
    const { pubkey } = home.key('identity');
    expect(results).toMatchObject([{ pubkey }, { pubkey }]);
    expect(await nameIn(relay, home)).toBe('ada');
  });

  test('is kept for its own address, until no request for it can be on its way', async () => {
    const { relay, home, reserve } = await setUp();
    const { key } = reserve();
    await finishKeyChange(home);
    expect(reserve().key.pubkey).toBe(key.pubkey);
    expect(() => reserve(relay.url)).toThrow('has not finished');

    const saved = JSON.parse(readFileSync(home.nextKeyPath(), 'utf8'));
    writeJson(home.nextKeyPath(), { ...saved, startedAt: Date.now() - DAY });
    await finishKeyChange(home, (await relayOn(sqlite)).url);
    expect(existsSync(home.nextKeyPath())).toBe(true);
    await finishKeyChange(home);
    expect(existsSync(home.nextKeyPath())).toBe(false);
    expect(await nameIn(relay, home)).toBe('ada');
  });

  test('of a run that was overtaken does not overwrite a later key', async () => {
    const { relay, home, reserve, rotateHome } = await setUp();
    const slow = reserve();
    await rotateHome();
    await rotateHome();
    swapInNextKey(home, slow, () => home.saveKey('identity', slow.key));
    expect(await isCurrentKey(relay.url, home.key('identity'))).toBe(true);
  });
});

test('a recovery code is not registered unless it was handed over', async () => {
  const relay = await relayOn(sqlite);
  const old = await addRecovery(relay, relay.ada);
  const identity = { url: relay.url, key: relay.ada.key };
  await expect(makeRecoveryCode(identity, old.key, () => Promise.reject(new Error('full')))).rejects.toThrow('full');
  await expect(makeRecoveryCode(identity, Key.generate(), goAhead)).rejects.toThrow("not one of ada's");
  expect((await relay.ada.wilco.call('keys.get', {})).history.changes).toHaveLength(1);
});

test("the routes for the relay's machine refuse a request without its secret", async () => {
  const relay = await relayOn(sqlite);
  for (const name of ['resets.preview', 'resets.create'])
    for (const headers of [{}, { [LOCAL_SECRET_HEADER]: 'wrong' }]) {
      const request = { method: 'POST', headers, body: '{"name":"ada"}' };
      expect((await fetch(`${relay.url}${LOCAL_PATH}/${name}`, request)).status).toBe(403);
    }
});

test("a person's notifiers are told of each change to their keys", async () => {
  const [relay, receiver] = [await relayOn(sqlite, { timers: { retryPause: 10 } }), await startReceiver()];
  const bo = await relay.person('bo');
  await relay.ada.wilco.call('notifiers.allow', { url: receiver.url, allowed: true });
  await bo.wilco.call('notifiers.add', { kind: 'webhook', url: receiver.url });
  const recovery = await addRecovery(relay, bo);
  await rotate(relay, bo);
  await recover(relay, recovery);
  await reset(relay, 'bo');
  const pushes = await receiver.untilPushes(4);
  expect(pushes.map(({ type, line }) => `${type}: ${line.split('.')[0]}`).sort()).toEqual([
    'key: Your account @bo has a new key',
    'key: Your account @bo has a new key, by a reset link',
    'key: Your account @bo has a new key, by its recovery code',
    'key: Your account @bo has a new recovery code',
  ]);
});
