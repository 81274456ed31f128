import { expect, test } from 'vitest';
import { encodeMessageTags } from '../../src/protocol/message-tags.ts';
import { message } from '../../src/protocol/templates.ts';
import { sqlite } from '../support/engines.ts';
import { setUpScout } from './support.ts';

test('whoever started a chain can resume it, even if they cannot read the ask that is held for budget', async () => {
  const { relay, host, scout } = await setUpScout(sqlite, { budget: 0 });
  const builder = await host.place('builder', { respondTo: 'anyone' });
  const solo = await scout.createChannel('scout+builder', { solo: true, members: [builder.pubkey] });
  const bo = (await relay.person('bo')).wilco;
  const sent = await bo.send('general', '@scout go');
  const turn = await host.take();
  const ask = await scout.publish(message('@builder help', [['h', solo.id], ...encodeMessageTags({ turn })]));
  await host.answer(turn, 'I have asked for help.');
  await expect(bo.call('resume', ask)).rejects.toMatchObject({ code: 'not_found' });

  const [{ id, circumstances }] = (await bo.call('deliveries', sent)).deliveries;
  expect(circumstances.stuckOn).toEqual({ id, to: 'another agent', reason: 'budget' });
  await bo.call('resume', { id });
  expect((await host.take()).agent).toBe(builder.pubkey);
});
