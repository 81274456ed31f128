import { DefaultQueryExecutor } from 'kysely';
import { expect, onTestFinished, test, vi } from 'vitest';
import { limits } from '../../src/protocol/limits.ts';
import { Rows } from '../../src/store/rows.ts';
import { onBothEngines } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import { postponeCopies } from '../support/repeats.ts';
import { say } from '../support/wire.ts';

onBothEngines('unread counts and needs', (engine) => {
  test('take no query for each channel, and load no unseen mention', async () => {
    postponeCopies();
    const relay = await relayOn(engine);
    const [ada, bo] = [relay.ada, await relay.person('bo')];
    const queries = vi.spyOn(DefaultQueryExecutor.prototype, 'executeQuery');
    const loads = vi.spyOn(Rows.prototype, 'fill');
    onTestFinished(() => void [queries, loads].map((spy) => spy.mockRestore()));
    async function measure() {
      for (const spy of [queries, loads]) spy.mockClear();
      const [unread] = await Promise.all([bo.wilco.call('unread.list', {}), bo.wilco.call('needs', {})]);
      return {
        unread: unread.find(({ channel }) => channel === relay.general),
        queries: queries.mock.calls.filter(([{ sql }]) => /from "?event\b|open_in/.test(sql)).length,
        deliveries: loads.mock.calls.flatMap(([, , rows]) => rows).filter((row) => 'purpose' in Object(row)).length,
      };
    }
    const before = await measure();

    const many = <Result>(length: number, create: (index: number) => Promise<Result>) =>
      Promise.all(Array.from({ length }, (_, index) => create(index)));
    await many(20, (index) => ada.wilco.createChannel(`room-${index}`, { members: [bo.pubkey] }));
    await many(limits.unreadCount + 5, (index) => ada.wilco.publish(say(relay.general, `@bo look at ${index}`)));
    const after = await measure();
    expect(after).toMatchObject({ queries: before.queries, deliveries: 0, unread: { unread: 100, mentions: 100 } });

    await bo.wilco.call('unread.mark', { channel: relay.general, upTo: 1e6 });
    expect((await bo.wilco.call('inbox', {})).deliveries).toEqual([]);
  });
});
