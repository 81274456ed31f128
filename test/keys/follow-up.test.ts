// What a change of key does to the host in the same home.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { finishKeyChange } from '../../src/admin/account/change-key.ts';
import { logInWithResetLink } from '../../src/admin/account/regain.ts';
import { rotateHomeKey } from '../../src/admin/account/rotate.ts';
import { filesCheck } from '../../src/admin/doctor/checks/files.ts';
import { joinWorkspace } from '../../src/admin/join.ts';
import { readStatus } from '../../src/admin/status.ts';
import { Home, howToGetBackIn } from '../../src/home/home.ts';
import { homeIdentity } from '../../src/home/identity.ts';
import { acquireLock } from '../../src/home/lock.ts';
import { ownerKeysIn, readPairing, savePairing } from '../../src/home/pairing.ts';
import { checkHostAccess } from '../../src/host/link/access.ts';
import { settleHostKey } from '../../src/host/link/next-key.ts';
import { ChatRegistry } from '../../src/host/terminal-chats/chat-registry.ts';
import { signHostKeyChange } from '../../src/protocol/host-key-change.ts';
import { Key } from '../../src/protocol/keys.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { postponeCopies } from '../support/repeats.ts';
import { scratchDir, testScope } from '../support/scope.ts';
import { machineOf, passOn, startProxy } from './homes.ts';
import { rotate } from './support.ts';

async function setUp(hostOwner: 'ada' | 'bo' = 'bo') {
  const relay = await relayOn(sqlite);
  const [proxy, bo] = [await startProxy(relay), await relay.person('bo')];
  const owner = hostOwner === 'bo' ? bo : relay.ada;
  const host = await createManualHost(relay, owner);
  const { home } = machineOf(relay, bo, proxy.url);
  home.saveKey('host', host.key);
  savePairing(home, { workspace: relay.pubkey, owner: owner.pubkey });
  async function resetHere() {
    const link = parseLink((await relay.ada.wilco.call('resets.create', { name: 'bo' })).url);
    return logInWithResetLink(home, { ...link, url: proxy.url }, async () => undefined);
  }
  return { relay, proxy, bo, host, home, resetHere };
}

test.each(['unpaired', "someone else's"])('a host that is %s is left alone, with no warning', async (state) => {
  const { bo, host, home, resetHere } = await setUp(state === 'unpaired' ? 'bo' : 'ada');
  if (state === 'unpaired') await bo.wilco.call('hosts.remove', { name: 'laptop' });
  const pairing = readPairing(home);
  const quiet = { warnings: [], remainingAccess: { hosts: [] } };
  expect(await rotateHomeKey(home, homeIdentity(home))).toMatchObject(quiet);
  expect(await resetHere()).toMatchObject(quiet);
  expect([home.key('host').pubkey, readPairing(home)]).toEqual([host.key.pubkey, pairing]);
  expect([home.nextKeyPath(), home.keyPath('next-host')].filter(existsSync)).toEqual([]);
});

test('a step that fails for good does not skip the others', async () => {
  const { home, resetHere } = await setUp();
  writeFileSync(home.keyPath('first-host'), 'damaged');
  expect(await resetHere()).toMatchObject({
    warnings: [expect.stringMatching(/host's key was not replaced.*first-host\.key.*wilco key rotate/)],
    remainingAccess: { hosts: [{ name: 'laptop', awaitsConfirmation: false }] },
  });
  expect(existsSync(home.nextKeyPath())).toBe(false);
});

test('a step that the network cut off is done by the next command', async () => {
  const { proxy, host, home, resetHere } = await setUp();
  proxy.intercept = async (path, send) => !path.endsWith('hosts.replaceKey') && passOn(path, send);
  expect(await resetHere()).toMatchObject({
    warnings: [expect.stringContaining('tries again')],
    remainingAccess: { hosts: [{ awaitsConfirmation: false }] },
  });
  proxy.intercept = passOn;
  expect(await finishKeyChange(home)).toMatchObject({ warnings: [] });
  await expect(host.beat()).rejects.toMatchObject({ reason: 'unpaired' });
  await checkHostAccess(home);
});

test('a running host that is slow to follow one change does not undo the next', async () => {
  postponeCopies();
  const { relay, proxy, bo, host, home } = await setUp();
  const next = Key.generate();
  home.saveKey('next-host', next);
  await bo.wilco.call('hosts.replaceKey', signHostKeyChange(relay.pubkey, host.key, next));
  proxy.intercept = async (_, send) => {
    proxy.intercept = passOn;
    await send();
    await rotateHomeKey(home, homeIdentity(home));
    return true;
  };
  expect((await settleHostKey(home)).pubkey).not.toBe(next.pubkey);
  await checkHostAccess(home);
});

test('a home that has lost its key says so, though its host runs on', async () => {
  const { relay, host } = await setUp();
  const home = new Home(scratchDir());
  await joinWorkspace(home, parseLink((await relay.ada.wilco.call('links.invite', {})).url), { name: 'cy' });
  home.saveKey('host', host.key);
  rmSync(home.keyPath('identity'));
  const fix = howToGetBackIn(home.workspace());
  expect((await readStatus(home, undefined)).warnings).toEqual([expect.stringContaining(fix)]);
  const context = { home, installation: { env: {} }, identity: async () => homeIdentity(home, 'host') };
  expect(filesCheck.evaluate(await filesCheck.gather(context as never))).toMatchObject([{ level: 'warning', fix }]);
});

test('status says when the host waits for a confirmation', async () => {
  const { relay, bo, home } = await setUp();
  savePairing(home, { workspace: relay.pubkey, owner: bo.pubkey, relayKeys: [bo.pubkey, Key.generate().pubkey] });
  testScope.atEnd(acquireLock(home, 'host'));
  expect((await readStatus(home, undefined)).warnings).toEqual([expect.stringContaining('wilco hosts confirm')]);
});

test('a new terminal chat says that the key was replaced, and how to get back in', async () => {
  const { bo, home } = await setUp();
  const ownerKeys = () => ownerKeysIn({ owner: Key.generate().pubkey, earlierKeys: [bo.pubkey] });
  const chats = new ChatRegistry({ home, ownerKeys } as never);
  expect(() => chats.create({ repository: { name: 'api' } } as never)).toThrow(
    `was replaced. ${howToGetBackIn(home.workspace())}`,
  );
});

test('a replaced key is offered a sign-in link first, and the owner is not sent to an admin', async () => {
  const { relay, bo, home } = await setUp();
  expect(howToGetBackIn(home.workspace())).toMatch(/^If another device is signed in.*Settings.*--recovery-file/);
  await Promise.all([rotate(relay, relay.ada), rotate(relay, bo)]);
  await expect(bo.wilco.call('me', {})).rejects.toThrow(/Settings.*wilco login LINK.*ask an admin/);
  await expect(relay.ada.wilco.call('me', {})).rejects.toThrow("`wilco members reset ada` on the relay's machine");
});
