import { join } from 'node:path';
import { test } from 'vitest';
import { backUp } from '../../src/admin/backup/backup.ts';
import { restore } from '../../src/admin/backup/restore.ts';
import { makeRelayHome } from '../backup/sample-workspace.ts';
import { sqlite } from '../support/engines.ts';
import { Machine } from '../support/machine.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { whySays } from './support.ts';

test('why explains work that was restored from a backup', async () => {
  const relay = await relayOn(sqlite);
  await (await createManualHost(relay)).place('scout');
  const { id } = await relay.ada.wilco.send('general', '@scout deploy');
  const [before, after] = [new Machine(), new Machine()];
  const [file, database] = [join(before.dir, 'backup.wilco'), await sqlite.database()];
  await backUp(makeRelayHome(before.home, relay), file, relay);
  await relay.restart(async () => {
    await restore(after.home, file, { database });
    relay.options.database = database;
  });
  await whySays('restored', after, id, 'from a backup', 'wilco retry', 'wilco cancel');
});
