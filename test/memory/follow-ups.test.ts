import { expect, test } from 'vitest';
import { isForOwner } from '../../src/host/memory/memory.ts';
import type { Turn } from '../../src/protocol/host-operations.ts';
import { onlyKey } from '../host/fixtures.ts';
import { setUpScout } from '../ledger/support.ts';
import { sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';

test('background work has memory only if the turn that started it had', async () => {
  const { relay, host, ada } = await setUpScout(sqlite);
  const bosHost = await createManualHost(relay, await relay.person('bo'));
  await bosHost.place('helper', { respondTo: 'anyone' });
  await bosHost.beat();
  const hasMemoryInBoth = async (turn: Turn) => {
    await host.answer(turn, 'started');
    const [followUp] = (await host.beat([], { followUps: [{ id: 'f', delivery: turn.delivery }] })).turns;
    await host.answer(followUp, 'finished');
    return [turn, followUp].map((it) => isForOwner({ name: 'scout' }, onlyKey(relay.ada), it));
  };

  await ada.send('general', '@scout build it');
  expect(await hasMemoryInBoth(await host.take())).toEqual([true, true]);

  await ada.send('general', '@helper build it');
  await bosHost.answer(await bosHost.take(), '@scout build it');
  expect(await hasMemoryInBoth(await host.take())).toEqual([false, false]);
});
