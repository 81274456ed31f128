import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findLockHolder } from '../../src/home/lock.ts';
import { setRelayRole } from '../../src/protocol/templates.ts';
import { startReceiver } from '../support/receiver.ts';
import { until } from '../support/until.ts';
import { startWorkspace } from '../support/workspace.ts';

test("a notifier is added and tested on the command line, and when the relay stays down the keeper calls it and the new owner's", async () => {
  const { ada, addPerson } = await startWorkspace({ run: 'up', env: { WILCO_ESCALATE: '1s' } });
  const receiver = await startReceiver();
  const { id, secret } = await ada.wilco('notify', 'add', 'webhook', receiver.url, '--allow-private');
  expect(secret).toMatch(/^whsec_/);

  receiver.reply.status = 404;
  expect(await ada.run(['notify', 'test'])).toMatchObject({ code: 2, stderr: expect.stringMatching(/HTTP 404/) });
  expect((await ada.run(['notify', 'list'])).stdout).toMatch(new RegExp(`${id.slice(0, 8)} +webhook .*failed at`));
  receiver.reply.status = 200;
  await until('the keeper knows of it', () => ada.logs().includes('if the relay stays down: 1'));

  const bo = await addPerson('bo');
  await ada.client.call('notifiers.allow', { url: receiver.url });
  await bo.client.call('notifiers.add', { kind: 'webhook', url: `${receiver.url}/bo` });
  await ada.client.publish(setRelayRole(bo.client.pubkey, 'owner'));
  await until("the keeper knows of the new owner's", () => ada.logs().includes('if the relay stays down: 2'));

  // With this the relay cannot start again.
  writeFileSync(ada.home.path('config.yaml'), 'nonsense: 1');
  process.kill(findLockHolder(ada.home, 'relay').pid, 'SIGKILL');
  for (const path of ['/', '/bo']) expect(await receiver.untilPushes(1, path)).toMatchObject([{ type: 'relay_down' }]);
});
