import { expect, onTestFinished, test, vi } from 'vitest';
import { HOUR } from '../../src/protocol/time.ts';
import { Transaction } from '../../src/relay/core/transaction.ts';
import { sqlite } from '../support/engines.ts';
import { setUpScout } from './support.ts';

test('an owner can be alerted twice with the same text in the same second', async () => {
  const { host, scout, ada } = await setUpScout(sqlite, { lease: HOUR });
  const frozenClock = vi.spyOn(Transaction.prototype, 'now', 'get').mockReturnValue(Date.now());
  onTestFinished(() => frozenClock.mockRestore());
  const hold = { reason: 'login' as const, until: null, detail: 'invalid API key' };
  const runtimes = [{ agent: scout.pubkey, status: 'asleep' as const, pid: null, hold }];

  await host.beat([], { runtimes });
  await ada.send('general', '@scout hi');
  await host.answer(await host.take(), 'hello');
  await host.beat([], { runtimes });
  const { messages } = await ada.call('messages.list', { channel: '@scout' });
  expect(messages.filter(({ notice }) => notice)).toHaveLength(2);
});
