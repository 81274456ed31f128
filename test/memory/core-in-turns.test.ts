import { expect, test } from 'vitest';
import { type Caller, memoryRoute } from '../../src/client/memory.ts';
import { MemoryCipher } from '../../src/client/memory-cipher.ts';
import { Home } from '../../src/home/home.ts';
import { openMemory } from '../../src/host/memory/memory.ts';
import type { Turn } from '../../src/protocol/host-operations.ts';
import { Key } from '../../src/protocol/keys.ts';
import { MINUTE } from '../../src/protocol/time.ts';
import { onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { scratchDir } from '../support/scope.ts';
import { sharedRelay } from '../support/wire.ts';

onBothEngines('core memory in a turn', (engine) => {
  const relay = sharedRelay(engine);

  test("is the agent's newest, by whoever wrote it, and saves the request only for the addresses that it covers", async () => {
    const { ada } = relay;
    const host = await createManualHost(relay);
    const [scout, other] = [await host.place('scout'), await host.place('other')];
    const coreAddress = (agent: string) => new MemoryCipher(ada.key, agent).address('core');
    const takeWith = async (addresses: string[]) => {
      await ada.wilco.send('general', '@scout hello');
      const [turn] = (await host.beat([], { coreMemory: { [scout.pubkey]: addresses } })).turns;
      await host.answer(turn, 'hi');
      return turn;
    };
    const requests: string[] = [];
    const asScout: Caller = {
      key: host.keyOf(scout.pubkey),
      ownerKeys: () => [ada.pubkey],
      now: () => scout.now(),
      call: (name, input) => {
        requests.push(name);
        return scout.call(name, input);
      },
    };
    const coreOf = async ({ coreMemory }: Turn) => {
      requests.length = 0;
      const entries = await memoryRoute({ ...asScout, preloaded: coreMemory }).recall({ slug: 'core' });
      return { core: entries.map(({ value }) => value), requests };
    };
    const own = [coreAddress(scout.pubkey)];
    await host.beat();

    expect(await coreOf(await takeWith(own))).toEqual({ core: [], requests: [] });
    await ada.wilco.memory('scout').set('core', 'by ada');
    expect(await coreOf(await takeWith(own))).toEqual({ core: ['by ada'], requests: [] });
    await memoryRoute(asScout).memorize({ slug: 'core', value: 'by scout' });
    expect(await coreOf(await takeWith(own))).toEqual({ core: ['by scout'], requests: [] });

    // As when the owner's key changes while the heartbeat is under way.
    const outdated = await takeWith([coreAddress(Key.generate().pubkey)]);
    expect(await coreOf(outdated)).toEqual({ core: ['by scout'], requests: ['memory.list'] });

    const { coreMemory } = await takeWith(own);
    await ada.wilco.memory('scout').set('core', 'changed while the turn waited');
    const [agent, owner] = [
      { name: 'scout', key: asScout.key },
      { current: ada.pubkey, trusted: [ada.pubkey] },
    ];
    const coreAfter = async (waitedMs: number) => {
      const preloaded = { ...coreMemory, readAt: scout.now() - waitedMs };
      return (await openMemory(new Home(scratchDir()), agent, owner, scout, preloaded).recall({ slug: 'core' }))[0]
        .value;
    };
    expect([await coreAfter(0), await coreAfter(MINUTE)]).toEqual(['by scout', 'changed while the turn waited']);

    await ada.wilco.memory('other').set('core', 'not for scout');
    expect((await takeWith([coreAddress(other.pubkey)])).coreMemory?.events).toEqual([]);
  });
});
