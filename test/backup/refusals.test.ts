import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { backUp } from '../../src/admin/backup/backup.ts';
import { restore } from '../../src/admin/backup/restore.ts';
import { writePrivate } from '../../src/home/files.ts';
import { Home } from '../../src/home/home.ts';
import { acquireLock } from '../../src/home/lock.ts';
import { readSettings } from '../../src/home/settings.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { relayOn, type TestRelay } from '../support/relay.ts';
import { scratchDir, suiteScope } from '../support/scope.ts';
import { makeRelayHome } from './sample-workspace.ts';
import { tablesOf } from './tables.ts';

const scope = suiteScope();
let relay: TestRelay;
let home: Home;
let file: string;

beforeAll(async () => {
  relay = await relayOn(sqlite, { scope });
  home = makeRelayHome(new Home(scratchDir(scope)), relay);
  writePrivate(home.path('config.yaml'), '\ufeffDatabase: postgres://ada:hunter2@db/x\r\nLease: 20s\r\nbudget: 7\r\n');
  file = join(home.dir, 'backup.wilco');
  await backUp(home, file, relay);
});

const newHome = () => new Home(join(scratchDir(), 'home'));
const rewriteText = (change: (text: string) => string) => (bytes: Buffer) =>
  gzipSync(change(String(gunzipSync(bytes))));
const dropLastRows = rewriteText((text) => text.replace(/.*\n(.*\n)$/, '$1'));

function writeDamagedCopy(damage: (bytes: Buffer) => Buffer) {
  const path = join(scratchDir(), 'damaged.wilco');
  writeFileSync(path, damage(readFileSync(file)));
  return path;
}

describe('a restore', () => {
  test.each([
    ['that is truncated', (bytes) => bytes.subarray(0, bytes.length / 2), /damaged or incomplete/],
    ['without its checksum', (bytes) => bytes.subarray(0, -4), /damaged or incomplete/],
    ['with a wrong byte', (bytes) => bytes.map((it, at) => (at === 900 ? it ^ 1 : it)), /damaged or incomplete/],
    ['without some rows', dropLastRows, /rows are missing/],
    ['without its key', rewriteText((text) => text.replace(/.*keys\/relay.*\n/, '')), /lacks the workspace's key/],
    ['with a path out of the home', rewriteText((text) => text.replace('keys/identity', 'agents/../../x')), /a line/],
    ['that is empty', () => Buffer.alloc(0), /damaged or incomplete/],
    ['that is a database', () => readFileSync(relay.database), /not a Wilco backup/],
    ["that is another program's", () => gzipSync('hello'), /not a Wilco backup/],
    ['in a newer format', rewriteText((text) => text.replace('"format":1', '"format":2')), /newer Wilco/],
    ['with a newer schema', rewriteText((text) => text.replace('"migrations":[', '$&"9999-x",')), /newer Wilco/],
  ])('refuses a file %s, and leaves nothing', async (_, damage, message) => {
    const target = newHome();
    await expect(restore(target, writeDamagedCopy(damage), { database: target.path('wilco.db') })).rejects.toThrow(
      message,
    );
    expect(existsSync(target.dir)).toBe(false);
  });

  test('refuses a file that is missing, a home that has a workspace, and one that is in use', async () => {
    const options = { database: await sqlite.database() };
    await expect(restore(newHome(), `${file}2`, options)).rejects.toThrow(/Cannot read .*no such file/);
    await expect(restore(home, file, options)).rejects.toThrow(/is not empty: it has workspace.json/);
    const busy = newHome();
    const unlock = acquireLock(busy, 'keeper');
    await expect(restore(busy, file, options)).rejects.toThrow(/already running/);
    unlock();
    expect(existsSync(options.database)).toBe(false);
  });

  test("keeps the new home's settings, and adds the old home's, except for `database`", async () => {
    expect(String(gunzipSync(readFileSync(file)))).not.toContain('hunter2');
    const target = newHome();
    writePrivate(target.path('config.yaml'), '# mine\ndatabase: other.db\nlease: 30s');
    await restore(target, file, readSettings(target, {}));
    const settings = { database: target.path('other.db'), timers: { lease: 30_000, budget: 7 } };
    expect(readSettings(target, {})).toMatchObject(settings);
  });
});

onBothEngines('a restore', (engine) => {
  test('leaves the database empty if it fails late, and never changes a database that is not empty', async () => {
    const database = await engine.database();
    await expect(restore(newHome(), writeDamagedCopy(dropLastRows), { database })).rejects.toThrow(/rows are missing/);
    await restore(newHome(), file, { database });
    const [before, target] = [await tablesOf(database), newHome()];
    await expect(restore(target, file, { database })).rejects.toThrow(/database is not empty/);
    expect([await tablesOf(database), existsSync(target.dir)]).toEqual([before, false]);
  });
});

describe('a backup', () => {
  test("holds every file about keys, and nothing of a running relay's", async () => {
    const [source, target] = [makeRelayHome(newHome(), relay), newHome()];
    const keyFiles = ['identity.next.json', 'earlier-1a2b3c4d.key', 'next-host.key', 'first-host.key'];
    const paths = ['pairing.json', ...keyFiles.map((name) => `keys/${name}`)];
    for (const path of [...paths, 'run/relay-secret.json']) writePrivate(source.path(path), path);
    const { file, keys } = await backUp(source, source.path('backup.wilco'), relay);
    expect(keys.map(({ type }) => type)).toEqual(['workspace', 'identity']);
    expect(String(gunzipSync(readFileSync(file)))).not.toContain('relay-secret');
    await restore(target, file, { database: target.path('wilco.db'), agents: true });
    expect(paths.map((path) => readFileSync(target.path(path), 'utf8'))).toEqual(paths);
  });

  test('replaces only a backup, and only with --force', async () => {
    const dir = scratchDir();
    const [earlier, notes, folder] = ['earlier', 'notes', 'folder'].map((name) => join(dir, name));
    writeFileSync(earlier, readFileSync(file));
    writeFileSync(notes, 'mine');
    mkdirSync(folder);
    await expect(backUp(home, earlier, relay)).rejects.toThrow(/--force/);
    const forced = { database: relay.database, force: true };
    for (const path of [notes, folder]) await expect(backUp(home, path, forced)).rejects.toThrow(/not a backup/);
    await backUp(home, earlier, forced);
    expect([readFileSync(earlier).equals(readFileSync(file)), readFileSync(notes, 'utf8')]).toEqual([false, 'mine']);
  });

  test('refuses a missing folder, a folder name and standard output', async () => {
    const dir = scratchDir();
    for (const path of [join(dir, 'no/such'), join(file, 'below')])
      await expect(backUp(home, path, relay)).rejects.toThrow(/no folder/);
    await expect(backUp(home, `${dir}/backups/`, relay)).rejects.toThrow(
      /is a folder name.* like .*backups\/all.wilco/,
    );
    await expect(backUp(home, '-', relay)).rejects.toThrow(/cannot be written to standard output/);
    expect(readdirSync(dir)).toEqual([]);
  });

  test('that is interrupted, or finds no workspace, leaves no file', async () => {
    const dir = scratchDir();
    const path = join(dir, 'backup.wilco');
    await expect(backUp(home, path, { ...relay, signal: AbortSignal.abort() })).rejects.toThrow(/was not written/);
    for (const database of [join(dir, 'none.db'), (await relayOn(sqlite)).database])
      await expect(backUp(home, path, { database })).rejects.toThrow(/does not hold this home's workspace/);
    const joined = newHome();
    joined.saveWorkspace({ pubkey: relay.pubkey, url: relay.url });
    await expect(backUp(joined, path, relay)).rejects.toThrow(/has no relay/);
    expect(readdirSync(dir)).toEqual([]);
  });
});
