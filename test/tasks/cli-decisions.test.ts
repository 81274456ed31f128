import { expect, test } from 'vitest';
import { decisionTemplate } from '../../src/protocol/control.ts';
import { onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { sharedRelay } from '../support/wire.ts';

onBothEngines('what was decided in a task', (engine) => {
  const relay = sharedRelay(engine);

  test('is kept, cut to length and hidden from others, unless the host refused the decision', async () => {
    const { wilco } = relay.ada;
    const [host, bo] = [await createManualHost(relay), await relay.person('bo')];
    const { pubkey } = await host.place('careful');
    const { id } = await wilco.send(relay.general, '@careful tidy up');
    const { delivery, attempt } = await host.take();
    const approvals = ['make clean', 'x'.repeat(1000), 'make'].map((command, at) => ({
      id: `${at}`.repeat(64),
      command,
    }));
    const turns = [{ delivery, attempt, quietMs: 0, tool: null, approvals }];
    await host.beat([], { turns });
    const decide = async (at: number, action: 'approve' | 'deny') => {
      const request = await wilco.call('approvals.get', { id: approvals[at].id });
      return wilco.publish(decisionTemplate(pubkey, action, request, action === 'approve'));
    };
    await decide(0, 'approve');
    await decide(1, 'deny');
    const refused = await decide(2, 'approve');
    await host.beat([], { turns, commandsDone: [{ id: refused.id, error: 'No.' }] });

    expect((await wilco.call('tasks.decisions', { id })).decisions).toMatchObject([
      { agent: 'careful', by: 'ada', verdict: 'approved', always: true, command: 'make clean' },
      { verdict: 'denied', always: false, command: `${'x'.repeat(300)}…` },
    ]);
    const { decisions } = await bo.wilco.call('tasks.decisions', { id });
    expect(decisions.map(({ command }) => command)).toEqual([null, null]);
    expect(await wilco.call('tasks.landedAs', { commit: 'abcdef' })).toBeNull();
  });
});
