import { expect, test } from 'vitest';
import { confirmOwnerKey } from '../../src/admin/confirm-host.ts';
import { pairHost } from '../../src/host/link/pair.ts';
import { machineOf } from '../keys/homes.ts';
import { reset } from '../keys/support.ts';
import { sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { codes, doctor, finds } from './support.ts';

test('after a reset, it names the host and the agents that do not obey the new key', async () => {
  const relay = await relayOn(sqlite);
  const bo = await relay.person('bo');
  const machine = machineOf(relay, bo);
  await pairHost(machine.home, (await bo.wilco.call('links.pair', {})).url);
  await (await createManualHost(relay, bo, 'server')).place('scout');
  await relay.outsideAgent('bot', bo);
  const next = await reset(relay, 'bo');
  machine.home.saveKey('identity', next.key);

  const diagnosis = await doctor(machine);
  finds('host.unconfirmed', diagnosis, '`wilco hosts confirm` here');
  finds('agent.unconfirmed', diagnosis, 'scout', '`wilco hosts confirm` on server');
  finds('agent.unconfirmed', diagnosis, 'bot', '`wilco agents add bot --outside');
  await confirmOwnerKey(machine.home, next.pubkey);
  expect(codes(await doctor(machine))).not.toContain('host.unconfirmed');
});
