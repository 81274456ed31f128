// Creates the fixture for the current storage format, named after the last migration. Its keys are used nowhere else.
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { runMain } from '../bench/support/scope.ts';
import { BACKED_UP_PATHS } from '../src/admin/backup/home-files.ts';
import { restore } from '../src/admin/backup/restore.ts';
import { Home } from '../src/home/home.ts';
import { migrations } from '../src/store/migrate.ts';
import { makeRelayHome, populateWorkspace } from '../test/backup/sample-workspace.ts';
import { findEmptyTables, tablesOf } from '../test/backup/tables.ts';
import { readVisibleState } from '../test/backup/visible-state.ts';
import { sqlite } from '../test/support/engines.ts';
import { Machine } from '../test/support/machine.ts';
import { relayOn } from '../test/support/relay.ts';
import { scratchDir } from '../test/support/scope.ts';
import { untilDelivery } from '../test/support/workspace.ts';

const format = Object.keys(migrations).at(-1)?.slice(0, 4);
const out = new URL(`../test/compatibility/fixtures/${format}`, import.meta.url);

await runMain(async (scope) => {
  const machine = new Machine({ PATH: '/usr/bin:/bin' }, scope);
  const { home } = machine;
  const database = home.path('wilco.db');
  const relay = await relayOn(sqlite, { scope, database, timers: { retryPause: 50, lease: 600_000 } });
  makeRelayHome(home, relay);
  writeFileSync(home.path('config.yaml'), 'budget: 7\n');

  // Back up and restore once, because a restore writes a record that the fixture should include.
  await relay.restart(async () => {
    await machine.wilco('backup', 'blank.wilco');
    rmSync(database);
    await restore(new Home(scratchDir(scope)), join(machine.dir, 'blank.wilco'), { database });
  });
  await populateWorkspace(relay, scope);
  await machine.host.start();
  await machine.wilco('agents', 'add', 'echo', '--exec', 'echo pong', '--cwd', '/', '--env', 'FLAVOUR=plain');
  await untilDelivery(machine.client, (await machine.client.send('general', '@echo ping')).id, { state: 'answered' });
  await machine.wilco('join', '--name', 'terminal', '--room', 'api');
  await machine.host.stop();
  const visibleState = await readVisibleState(machine.client);

  await relay.restart(async () => {
    const empty = findEmptyTables(await tablesOf(database));
    if (empty.length > 0)
      throw new Error(`These tables have no rows: ${empty.join(', ')}. Add some in test/backup/sample-workspace.ts.`);
    rmSync(out, { recursive: true, force: true });
    mkdirSync(out, { recursive: true });
    const fixturePath = (...path: string[]) => join(fileURLToPath(out), ...path);
    await machine.wilco('backup', fixturePath('backup.wilco'));
    for (const path of BACKED_UP_PATHS)
      if (existsSync(home.path(path))) cpSync(home.path(path), fixturePath('home', path), { recursive: true });
    writeFileSync(fixturePath('wilco.db.gz'), gzipSync(readFileSync(database), { level: 9 }));
    writeFileSync(fixturePath('visible-state.json'), `${JSON.stringify(visibleState, null, 2)}\n`);
  });
});
