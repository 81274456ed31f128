// Giving a SQLite file's space back, when the disk is nearly full or a backup is reading.
import fs, { statSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { gunzipSync } from 'node:zlib';
import { sql } from 'kysely';
import { expect, test, vi } from 'vitest';
import { Home } from '../../src/home/home.ts';
import { withSnapshot } from '../../src/store/dump/snapshot.ts';
import { DatabaseSpace } from '../../src/store/retention/space.ts';
import { openEngine } from '../../src/store/store.ts';
import { runSql } from '../support/database.ts';
import { sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';

const MIB = 2 ** 20;
const FIXTURE = `${import.meta.dirname}/../compatibility/fixtures/0001`;

test('an upgrade on a nearly full disk starts without the rewrite, and the next start leaves a small file', async () => {
  const [database, home] = [await sqlite.database(), new Home(`${FIXTURE}/home`)];
  writeFileSync(database, gunzipSync(fs.readFileSync(`${FIXTURE}/wilco.db.gz`)));
  const disk = vi.spyOn(fs, 'statfsSync').mockReturnValue({ bavail: 1, bsize: 4096 } as never);
  const makeRoom = async () => {
    disk.mockRestore();
    syncBuiltinESMExports();
  };
  syncBuiltinESMExports();
  testScope.atEnd(makeRoom);
  const relay = await relayOn(sqlite, { database, key: home.key('relay'), ownerKey: home.key('identity') });
  const measure = async () => (await relay.ada.wilco.call('retention.get', {})).database;
  const before = await measure();
  expect(before?.shrinks).toBe(false);
  expect(statSync(`${database}-wal`).size).toBeLessThan(statSync(database).size / 2);

  await relay.restart(makeRoom);
  const after = await until('the relay answers', measure);
  expect(after?.shrinks).toBe(true);
  expect(after?.bytes).toBeLessThan(before?.bytes ?? 0);
});

test('shrinking waits while a backup reads, and goes on afterwards', async () => {
  const relay = await relayOn(sqlite);
  const { database } = relay;
  const size = () => statSync(database).size + statSync(`${database}-wal`).size;
  await relay.restart(async () => {
    const engine = await openEngine({ database, onError: console.error });
    const space = new DatabaseSpace(engine);
    const shrinkAll = async () => {
      while (await space.shrink());
    };
    await sql`insert into file_chunk values ('a', 0, zeroblob(${sql.lit(10 * MIB)}))`.execute(engine.writer);
    await sql`pragma wal_checkpoint(truncate)`.execute(engine.writer);
    const full = size();

    const backedUp = await withSnapshot(database, async ({ pages }) => {
      await sql`delete from file_chunk`.execute(engine.writer);
      await shrinkAll();
      expect(size() - full).toSatisfy((growth: number) => growth >= 0 && growth < 3 * MIB);
      for await (const { table, rows } of pages) if (table === 'file_chunk') return rows.length;
    });
    await shrinkAll();
    expect([backedUp, size() < MIB]).toEqual([1, true]);
    await engine.close();
  });
  expect(await runSql(database, 'pragma integrity_check')).toEqual([{ integrity_check: 'ok' }]);
});
