// Edits and deletions that arrive after an ask is claimed, and before its text is loaded.
import { expect, test, vi } from 'vitest';
import { MessageQueries } from '../../src/store/message-queries.ts';
import { type Engine, onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { testScope } from '../support/scope.ts';
import { untilDelivery } from '../support/workspace.ts';

async function askScout(engine: Engine) {
  const relay = await relayOn(engine, { timers: { retryPause: 1 } });
  const host = await createManualHost(relay);
  await host.place('scout');
  await host.beat();
  const { wilco } = relay.ada;
  return { wilco, host, id: (await wilco.send('general', '@scout check CI')).id };
}

/** Runs `change` just before the relay next loads a message's text. */
function beforeNextLoad(change: () => Promise<unknown>) {
  const spy = vi.spyOn(MessageQueries.prototype, 'withAllParts').mockImplementation(async function (...args) {
    spy.mockRestore();
    await change();
    return this.withAllParts(...args);
  });
  testScope.atEnd(() => spy.mockRestore());
}

onBothEngines('at the moment of the claim', (engine) => {
  test('an edit that removes the mention changes neither the turn, nor its repeats, until it is undone', async () => {
    const { wilco, host, id } = await askScout(engine);
    await wilco.edit(id, '@scout check CI twice');
    beforeNextLoad(() => wilco.edit(id, 'drop the database'));
    const turn = await host.take();
    expect((await wilco.call('messages.get', { id })).text).toBe('drop the database');
    expect(turn.request.text).toBe('@scout check CI twice');
    expect(turn.request.proofs.map(({ event }) => event.content)).toEqual(['@scout check CI twice']);

    const afterLostReply = await host.take();
    await wilco.edit(id, 'drop every database');
    await host.finish(turn, { type: 'error', detail: 'it crashed', retry: true });
    await untilDelivery(wilco, id, { state: 'queued', reason: null });
    const secondAttempt = await host.take();
    expect([afterLostReply, secondAttempt].map(({ request }) => request.text)).toEqual(
      Array(2).fill(turn.request.text),
    );

    await wilco.edit(id, '@scout check CI again');
    expect((await host.take()).request.text).toBe('@scout check CI again');
  });

  test('an edit that keeps the mention does not change the turn either', async () => {
    const { wilco, host, id } = await askScout(engine);
    beforeNextLoad(() => wilco.edit(id, '@scout deploy'));
    expect((await host.take()).request.text).toBe('@scout check CI');
  });

  test('a deletion cancels the ask, and the host gets no turn', async () => {
    const { wilco, host, id } = await askScout(engine);
    beforeNextLoad(() => wilco.delete(id));
    expect((await host.beat()).turns).toEqual([]);
    expect((await wilco.call('sent', {})).deliveries).toMatchObject([{ state: 'cancelled', reason: 'deleted' }]);
  });
});
