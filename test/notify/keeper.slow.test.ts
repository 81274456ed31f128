import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findLockHolder } from '../../src/home/lock.ts';
import { startReceiver } from '../support/receiver.ts';
import { until } from '../support/until.ts';
import { startWorkspace } from '../support/workspace.ts';

test('a notifier is added and tested on the command line, and the keeper calls it when the relay stays down', async () => {
  const { ada } = await startWorkspace({ run: 'up', env: { WILCO_ESCALATE: '1s' } });
  const receiver = await startReceiver();
  const { id, secret } = await ada.wilco('notify', 'add', 'webhook', receiver.url, '--allow-private');
  expect(secret).toMatch(/^whsec_/);

  receiver.reply.status = 404;
  expect(await ada.run(['notify', 'test'])).toMatchObject({ code: 2, stderr: expect.stringMatching(/HTTP 404/) });
  expect((await ada.run(['notify', 'list'])).stdout).toMatch(new RegExp(`${id.slice(0, 8)} +webhook .*failed at`));
  receiver.reply.status = 200;
  await until('the keeper knows of it', () => ada.logs().includes('if the relay stays down: 1'));

  // With this the relay cannot start again.
  writeFileSync(ada.home.path('config.yaml'), 'nonsense: 1');
  process.kill(findLockHolder(ada.home, 'relay').pid, 'SIGKILL');
  expect(await receiver.untilPushes(1)).toMatchObject([{ type: 'relay_down' }]);
});
