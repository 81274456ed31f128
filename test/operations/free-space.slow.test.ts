import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { expect, onTestFinished, test, vi } from 'vitest';
import { inspectDatabase } from '../../src/store/inspect.ts';
import { sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';

const MIB = 2 ** 20;

/** Other processes change the free space of the real disk. */
function fixFreeSpace() {
  const disk = { bavail: 1000, bsize: MIB };
  const spy = vi.spyOn(fs, 'statfsSync').mockReturnValue(disk as never);
  syncBuiltinESMExports();
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
  });
  return disk;
}

test('deleting a file makes room, although the database does not shrink', async () => {
  const disk = fixFreeSpace();
  const { ada, database } = await relayOn(sqlite, { reserve: 10 * MIB });
  const { wilco } = ada;
  const file = await wilco.upload(new File([Buffer.alloc(3 * MIB)], 'dump.bin'));
  const { id } = await wilco.send('general', 'the dump', { files: [file] });
  const isRefusing = async () => (await wilco.call('me', {})).diskTrouble !== null;
  disk.bavail = 8;
  await until('it refuses messages', isRefusing);

  await wilco.delete(id);
  await until('it takes messages again', async () => !(await isRefusing()));
  expect(await wilco.send('general', 'hello')).toMatchObject({ deliveries: [] });
  expect((await inspectDatabase(database, 1000)).freeBytes).toBeGreaterThan(10 * MIB);
});
