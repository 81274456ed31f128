import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { removeFromRelay } from '../../src/protocol/templates.ts';
import { startRelay } from '../../src/relay/relay.ts';
import { onBothEngines } from '../support/engines.ts';
import { until } from '../support/until.ts';
import { sharedRelay } from '../support/wire.ts';

onBothEngines('a subscription', (engine) => {
  const relay = sharedRelay(engine);

  function follow({ wilco }) {
    const seen = { texts: [], errors: [], liveStates: [] };
    const subscription = wilco.subscribe({
      filters: [{ kinds: [9] }],
      onEvent: ({ content }) => seen.texts.push(content),
      onLive: (state) => seen.liveStates.push(state),
      onError: (error) => seen.errors.push(error),
    });
    onTestFinished(() => subscription.close());
    return until('it is live', () => seen.liveStates.length > 0 && seen);
  }

  test('resumes after a restart of the relay, and misses nothing that was stored while it was away', async () => {
    await relay.ada.wilco.send('general', 'old');
    const seen = await follow(relay.ada);
    await relay.ada.wilco.send('general', 'before');
    await relay.restart(async () => {
      const elsewhere = await startRelay(relay.options);
      await connect({ url: elsewhere.localUrl, key: relay.ada.key.exportNsec() }).send('general', 'meanwhile');
      await elsewhere.close();
    });
    await until('it is live again', () => seen.liveStates.length === 2);
    await relay.ada.wilco.send('general', 'after');
    await until('the last has come', () => seen.texts.includes('after'));
    expect(seen.texts).toEqual(['before', 'meanwhile', 'after']);
    expect(seen.liveStates).toEqual([{ restored: false }, { restored: false }]);
    expect(new Set(seen.errors.map(({ code }) => code))).toEqual(new Set(['network_error']));
  });

  test('ends with the reason when its reader is removed', async () => {
    const bo = await relay.person('bo');
    const { errors } = await follow(bo);
    await relay.ada.wilco.publish(removeFromRelay(bo.pubkey));
    expect(await until('it has failed', () => errors[0])).toMatchObject({
      retryable: false,
      reason: 'removed',
      message: expect.stringMatching(/^You were removed from this workspace\. /),
    });
  });
});
