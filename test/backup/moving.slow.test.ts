import { once } from 'node:events';
import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { backUp } from '../../src/admin/backup/backup.ts';
import { restore } from '../../src/admin/backup/restore.ts';
import { relocate } from '../../src/admin/relocate.ts';
import { Home } from '../../src/home/home.ts';
import { findLockHolder } from '../../src/home/lock.ts';
import { pairHost } from '../../src/host/link/pair.ts';
import { RelayLink } from '../../src/host/link/relay-link.ts';
import { TIME_HEADER } from '../../src/protocol/http.ts';
import { randomHex } from '../../src/protocol/keys.ts';
import { sqlite } from '../support/engines.ts';
import { Machine } from '../support/machine.ts';
import { relayOn } from '../support/relay.ts';
import { scratchDir, testScope } from '../support/scope.ts';
import { startWorkspace, untilDelivery } from '../support/workspace.ts';
import { makeRelayHome } from './sample-workspace.ts';

test("a laptop's workspace moves to a server, and its agents stay", async () => {
  const { ada: laptop } = await startWorkspace();
  await laptop.wilco('agents', 'add', 'scout', '--exec', 'echo "from $HOME"');
  const file = join(laptop.dir, 'move.wilco');
  const { stdout } = await laptop.run(['backup', 'move.wilco']);
  expect(stdout).toContain('It holds the secret keys of the workspace, you, this host, and @scout.');
  await laptop.client.send('general', 'too late for the backup');

  const server = new Machine();
  const keys = [{ type: 'workspace' }, { type: 'identity' }];
  expect(await server.wilco('restore', file)).toMatchObject({ keys, agentsLeft: ['scout'] });
  const { url } = await server.up('--port', '0');
  await expect(relocate(laptop.home, url, '')).rejects.toThrow(/`wilco down` first/);
  await laptop.host.stop();
  await laptop.relay.stop();
  expect(await laptop.wilco('relocate', url)).toEqual({ url, hadRelay: true, messagesLeft: 1 });
  expect(await laptop.up()).toMatchObject({ url });
  expect(findLockHolder(laptop.home, 'relay')).toBeUndefined();

  const { client } = server;
  const { answer } = await untilDelivery(client, (await client.send('general', '@scout where?')).id, {
    state: 'answered',
  });
  expect((await client.call('messages.get', { id: answer })).text).toBe(`from ${laptop.dir}`);
  expect((await client.call('agents.get', { name: 'scout' })).hosts).toMatchObject([
    { pubkey: laptop.home.key('host').pubkey },
  ]);
  expect(server.home.key('host').pubkey).not.toBe(laptop.home.key('host').pubkey);
  expect(existsSync(server.home.path('agents'))).toBe(false);
});

/** A home with a relay and a paired host, and its backup. */
async function createBackedUpHome() {
  const relay = await relayOn(sqlite);
  const home = makeRelayHome(new Home(join(scratchDir(), 'home')), relay);
  await pairHost(home, (await relay.ada.wilco.call('links.pair', {})).url);
  const file = join(scratchDir(), 'backup.wilco');
  await backUp(home, file, relay);
  return { relay, home, file };
}

async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  testScope.atEnd(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

test('a restore includes the host by default if its old home is gone', async () => {
  const { home, file } = await createBackedUpHome();
  const { pubkey } = home.key('host');
  renameSync(home.dir, `${home.dir}.old`);
  await restore(home, file, { database: home.path('wilco.db') });
  expect(home.key('host').pubkey).toBe(pubkey);
});

describe('relocate', () => {
  test('refuses another workspace, and a server that names the key but does not hold it', async () => {
    const { relay, home } = await createBackedUpHome();
    const before = home.workspace();
    await expect(relocate(home, (await relayOn(sqlite)).url, '')).rejects.toThrow(/and this home belongs to/);

    // The most that an impostor can offer is a real proof of the same nonce, which it obtained as a member.
    const member = await relay.person('bo');
    const impostor = await serve(async (request, response) => {
      const body = await text(request);
      const reply = body ? await member.wilco.call('prove', JSON.parse(body)) : { self: relay.pubkey };
      response.writeHead(200, { [TIME_HEADER]: Date.now() }).end(JSON.stringify(reply));
    });
    await expect(relocate(home, impostor, '')).rejects.toThrow(/cannot prove/);
    expect(home.workspace()).toEqual(before);
  });

  test("refuses a server that runs a copy of this home's host", async () => {
    const { relay, home, file } = await createBackedUpHome();
    const [copy, database] = [new Home(scratchDir()), await sqlite.database()];
    await restore(copy, file, { database, agents: true });
    const { url } = await relayOn(sqlite, {
      database,
      key: relay.options.key,
      ownerKey: relay.ada.key,
      timers: { lease: 600_000 },
    });
    copy.saveWorkspace({ ...copy.workspace(), url });
    const beat = { instance: randomHex(16), beat: 1, replaces: null, directoryVersion: null, mode: 'working' as const };
    await new RelayLink(copy).call('heartbeat', () => ({ ...beat, runtimes: [], turns: [], commandsDone: [] }));
    await expect(relocate(home, url, relay.database)).rejects.toThrow(/would run in two places/);
  });

  test('says that an address has no path, and does not need the old database', async () => {
    const { relay, home, file } = await createBackedUpHome();
    const database = await sqlite.database();
    await restore(new Home(scratchDir()), file, { database });
    const { url } = await relayOn(sqlite, { database, key: relay.options.key, ownerKey: relay.ada.key });
    const damaged = home.path('wilco.db');
    writeFileSync(damaged, 'no longer a database');
    await expect(relocate(home, `${url}/c/general`, damaged)).rejects.toThrow(`with no path: ${url}.`);
    expect(await relocate(home, url, damaged)).toEqual({
      url,
      hadRelay: true,
      messagesLeft: null,
      unreadable: expect.stringContaining('not a database'),
    });
  });

  test("also works in a paired host's home", async () => {
    const relay = await relayOn(sqlite);
    const home = new Home(scratchDir());
    await pairHost(home, (await relay.ada.wilco.call('links.pair', {})).url);
    const url = relay.url.replace('127.0.0.1', 'localhost');
    expect(await relocate(home, url, '')).toEqual({ url, hadRelay: false, messagesLeft: 0 });
    expect(home.workspace().url).toBe(url);
  });
});
