import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { backUp } from '../../src/admin/backup/backup.ts';
import { restore } from '../../src/admin/backup/restore.ts';
import { Home } from '../../src/home/home.ts';
import { makeRelayHome } from '../backup/sample-workspace.ts';
import { sqlite } from '../support/engines.ts';
import { Machine } from '../support/machine.ts';
import { relayOn } from '../support/relay.ts';
import { scratchDir } from '../support/scope.ts';
import { describeInBrowser, messageRow } from './support/browser.ts';
import { button, rowWith } from './support/chat.ts';

describeInBrowser('a restore', ({ signIn }) => {
  test('an open page drops what was lost, and its Retry gives held work to a host that ran all along', async () => {
    const [machine, relay] = [new Machine(), await relayOn(sqlite)];
    const { wilco } = relay.ada;
    const file = join(machine.dir, 'backup.wilco');
    makeRelayHome(machine.home, relay);
    await machine.host.start();
    await machine.wilco('agents', 'add', 'scout', '--exec', 'echo pong');
    await machine.wilco('agents', 'stop', 'scout');
    const ask = await wilco.send('general', '@scout ping');
    await backUp(machine.home, file, relay);
    await wilco.send('general', 'after the backup');
    const page = await signIn(machine, `/c/${relay.general}`);
    await rowWith(page, 'after the backup').waitFor();

    await relay.restart(async () => {
      rmSync(relay.database);
      await restore(new Home(scratchDir()), file, relay);
    });
    await rowWith(page, 'after the backup').waitFor({ state: 'detached' });
    await machine.wilco('agents', 'start', 'scout');
    const row = messageRow(page, ask.id);
    await row.getByText('restored from a backup').waitFor();
    await button(row, 'Retry').click();
    expect((await wilco.wait(ask.id)).deliveries).toMatchObject([{ state: 'answered', attempt: 1 }]);
    await machine.host.stop();
  });
});
