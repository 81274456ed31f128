// A later version is simulated by adding one more migration to this one.
import { existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { backUp } from '../../src/admin/backup/backup.ts';
import { restore } from '../../src/admin/backup/restore.ts';
import { Home } from '../../src/home/home.ts';
import { migrate, migrations } from '../../src/store/migrate.ts';
import { openEngine } from '../../src/store/store.ts';
import { makeRelayHome } from '../backup/sample-workspace.ts';
import { tablesOf } from '../backup/tables.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import { scratchDir } from '../support/scope.ts';

const NEXT = '9000-next';
const downgrade = () => void delete migrations[NEXT];

function upgrade(...statements: string[]) {
  migrations[NEXT] = {
    async up(db) {
      for (const statement of statements) await sql.raw(statement).execute(db);
    },
  };
  onTestFinished(downgrade);
}

async function open(database: string) {
  const engine = await openEngine({ database, onError: console.error });
  await migrate(engine).finally(() => engine.close());
}

test('SQLite is copied before a migration, and the previous version opens only the copy', async () => {
  const database = await sqlite.database();
  const copy = `${database}.before-9000`;
  await open(database);
  await open(database);
  expect(readdirSync(dirname(database))).toEqual(['wilco.db']);
  const engine = await openEngine({ database, onError: console.error });
  await engine.writer.insertInto('throttle').values({ id: 'a', body: 'only in the write-ahead log' }).execute();
  const before = await tablesOf(database);

  upgrade('delete from throttle');
  await open(database);
  await engine.close();
  expect([(await tablesOf(database)).throttle, await tablesOf(copy)]).toEqual([[], before]);
  expect(statSync(copy).mode & 0o777).toBe(0o600);

  downgrade();
  await expect(open(database)).rejects.toThrow(/newer Wilco/);
  await open(copy);
});

test('SQLite is not migrated if it cannot be copied', async () => {
  const database = await sqlite.database();
  await open(database);
  mkdirSync(`${database}.before-9000`);
  upgrade('drop table throttle');
  await expect(open(database)).rejects.toThrow(/Cannot copy the database/);
  expect([(await tablesOf(database)).throttle, existsSync(`${database}.before-9000.tmp`)]).toEqual([[], false]);
});

onBothEngines('a later version', (engine) => {
  test('leaves the database as it was if its migration fails', async () => {
    const database = await engine.database();
    await open(database);
    const before = await tablesOf(database);
    upgrade('drop table throttle', 'drop table nonesuch');
    await expect(open(database)).rejects.toThrow(/nonesuch/);
    expect(await tablesOf(database)).toEqual(before);
  });

  test("backs up the database before it has migrated it, and restores that backup's rows through the migration", async () => {
    const relay = await relayOn(engine);
    const home = makeRelayHome(new Home(scratchDir()), relay);
    const [file, database] = [join(home.dir, 'backup.wilco'), await engine.database()];
    upgrade('alter table channel rename to room');
    await backUp(home, file, relay);
    await restore(new Home(scratchDir()), file, { database });
    expect((await tablesOf(database)).room).toEqual([expect.stringContaining(relay.general)]);
  });
});
