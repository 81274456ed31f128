import { expect, test } from 'vitest';
import { startReceiver } from '../support/receiver.ts';
import { startWorkspace } from '../support/workspace.ts';
import { codes, doctor, finds } from './support.ts';

test('a notifier whose last push failed, until one succeeds', async () => {
  const [{ ada }, receiver] = [await startWorkspace({ run: 'relay' }), await startReceiver()];
  const { id } = await ada.client.call('notifiers.add', { kind: 'slack', url: receiver.url, allowPrivate: true });
  const afterPush = async (status: number) => {
    receiver.reply.status = status;
    await ada.client.call('notifiers.test', { id });
    return doctor(ada);
  };
  finds('notifier.failing', await afterPush(404), 'HTTP 404', `wilco notify test ${id.slice(0, 8)}`);
  expect(codes(await afterPush(200))).not.toContain('notifier.failing');
});
