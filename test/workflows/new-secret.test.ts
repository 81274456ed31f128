import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { save } from '../../src/client/workflows.ts';
import { sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import { create } from './support.ts';

const statusOf = async ({ url, secret }) =>
  (await fetch(url, { method: 'POST', body: '{}', headers: { 'x-webhook-secret': secret } })).status;

test('a new secret ends the old one, keeps the address and the runs, and outlasts a change to the file', async () => {
  const relay = await relayOn(sqlite);
  const bo = await relay.person('bo');
  const flow = await create(bo, 'general', { on: 'webhook' }, 'hello');
  const input = { workflow: flow.id };
  expect(await statusOf(flow.webhook)).toBe(202);
  await expect(relay.ada.wilco.call('workflows.newSecret', input)).rejects.toMatchObject({ code: 'auth_error' });

  const { webhook } = await bo.wilco.call('workflows.newSecret', input);
  expect([webhook?.url, await statusOf(flow.webhook), await statusOf(webhook)]).toEqual([flow.webhook.url, 401, 202]);
  expect(await bo.wilco.call('workflows.runs', input)).toHaveLength(2);
  expect((await save(bo.wilco, 'general', `${flow.source}\n`)).webhook).toEqual(webhook);

  await expect(bo.wilco.call('workflows.newSecrets', {})).rejects.toMatchObject({ code: 'auth_error' });
  expect(await relay.ada.wilco.call('workflows.newSecrets', {})).toEqual({ count: 1, authors: ['bo'] });
  expect(await statusOf(webhook)).toBe(401);
  expect(await statusOf((await bo.wilco.call('workflows.get', input)).webhook)).toBe(202);
});

test('a webhook that is added later has a secret that an older database does not lead to', async () => {
  const { ada, options } = await relayOn(sqlite);
  const flow = await create(ada, 'general', { on: 'message_posted' }, 'hello');
  await expect(ada.wilco.call('workflows.newSecret', { workflow: flow.id })).rejects.toThrow(/has no webhook/);
  const { webhook } = await save(ada.wilco, 'general', flow.source.replace('message_posted', 'webhook'));
  const secret = createHmac('sha256', options.key.exportBytes()).update(`webhook:${flow.event}`).digest('hex');
  expect([await statusOf({ ...webhook, secret }), await statusOf(webhook)]).toEqual([401, 202]);
});
