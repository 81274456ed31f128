import { expect, test } from 'vitest';
import { Transport } from '../../src/client/transport.ts';
import { Wilco } from '../../src/client/wilco.ts';
import { explain } from '../../src/protocol/explain.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';

onBothEngines('unpairing a host', (engine) => {
  test('locks it and its agents out permanently, and its work can be handed over', async () => {
    const relay = await relayOn(engine);
    const { wilco } = relay.ada;
    const lost = await createManualHost(relay);
    const scout = await lost.place('scout');
    const working = await wilco.send('general', '@scout one');
    const turn = await lost.take();
    const queued = await wilco.send('general', '@scout two');

    for (const other of [await relay.person('bo'), await relay.outsideAgent('bot')])
      await expect(other.wilco.call('hosts.remove', { name: lost.key.pubkey })).rejects.toThrow('You have no host');
    expect(await wilco.call('hosts.remove', { name: 'Laptop' })).toMatchObject({ name: 'laptop', agents: ['scout'] });
    expect(await wilco.call('hosts.list', {})).toEqual([]);

    for (const attempt of [
      () => lost.beat(),
      () => lost.place('anew'),
      () => lost.answer(turn, 'late'),
      () => scout.call('who', {}),
    ])
      await expect(attempt()).rejects.toThrow(/unpaired this host.*wilco hosts pair/);
    const { code } = parseLink((await wilco.call('links.pair', {})).url);
    const asHost = new Wilco(new Transport({ url: relay.url, key: lost.key }));
    await expect(asHost.call('links.claim', { code })).rejects.toThrow('needs a key of its own');

    const next = await createManualHost(relay);
    await next.place('scout');
    expect(await wilco.call('hosts.list', {})).toMatchObject([{ name: 'laptop', pubkey: next.key.pubkey }]);
    for (const { id } of [working, queued]) {
      const [delivery] = (await wilco.call('deliveries', { id })).deliveries;
      expect(delivery).toMatchObject({ state: 'failed', reason: 'left' });
      expect(explain(delivery, { now: 0, format: String }).fix).toContain('--to AGENT');
      await wilco.call('retry', { id: delivery.id, to: 'scout' });
      const again = await next.take();
      expect(again.thread).toBe(id);
      await next.answer(again, 'done');
    }
  });
});
