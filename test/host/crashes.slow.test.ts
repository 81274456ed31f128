import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Key } from '../../src/protocol/keys.ts';
import { message } from '../../src/protocol/templates.ts';
import { HOUR, MINUTE } from '../../src/protocol/time.ts';
import { addScripted, place, Script } from '../agents/scripted.ts';
import { onBothEngines } from '../support/engines.ts';
import { Machine } from '../support/machine.ts';
import { isAlive } from '../support/processes.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, startWorkspace, untilDelivery } from '../support/workspace.ts';
import { startHostBehindProxy } from './proxy.ts';
import { answersOf, outboxOf } from './threads.ts';

const answers = [[{ say: '42' }]];
const answersOnCue = [[{ wait: 'go' }, { say: '42' }]];

onBothEngines('there is exactly one answer despite', (engine) => {
  test('`kill -9` of the relay just after OK', async () => {
    const { ada, relay } = await startWorkspace({ engine });
    const scout = await addScripted(ada, 'scout', answers);
    const { id } = await ada.client.send('general', '@scout look');
    await relay.kill();
    await relay.start();
    expect(await answersOf(ada, id)).toEqual(['42']);
    expect(scout.turns).toHaveLength(1);
  });

  test('`kill -9` of the host in mid-turn, where the next host first stops the old runtime', async () => {
    const { ada, host } = await startWorkspace({ engine });
    const scout = await addScripted(ada, 'scout', [[{ startChild: true }, { wait: 'never' }], ...answers], {
      type: 'exec',
    });
    const { id } = await ada.client.send('general', '@scout look');
    const left = [await scout.child(), scout.turns[0].pid];
    await host.kill();
    expect(left.filter(isAlive)).toEqual(left);
    await host.start();
    expect(left.filter(isAlive)).toEqual([]);
    expect(await answersOf(ada, id)).toEqual(['42']);
    expect(scout.turns.map(({ context }) => context.repeated)).toEqual([false, true]);
  });

  test.each(['acp', 'exec'] as const)('`kill -9` of the %s runtime, by the pid in its status', async (type) => {
    const { ada } = await startWorkspace({ engine });
    const scout = await addScripted(ada, 'scout', [[{ say: 'half' }, { wait: 'never' }], [{ say: '42' }]], { type });
    const { id } = await ada.client.send('general', '@scout look');
    const { pid } = await scout.turn(1);
    process.kill(
      await until('it has a pid', async () => (await ada.client.call('agents.get', { name: 'scout' })).pid),
      'SIGKILL',
    );
    expect(await answersOf(ada, id)).toEqual(['42']);
    expect(isAlive(pid)).toBe(false);
    expect(await ada.client.call('usage', {})).toMatchObject([{ turns: 2 }]);
  });

  test('a host that is frozen for longer than the lease (the same turn answers)', async () => {
    const { ada, host } = await startWorkspace({ engine });
    const scout = await addScripted(ada, 'scout', answersOnCue);
    const { id } = await ada.client.send('general', '@scout look');
    await scout.turn(1);
    host.freeze();
    await untilDelivery(ada.client, id, { state: 'held', reason: 'offline' });
    host.thaw();
    await untilDelivery(ada.client, id, { state: 'working', attempt: 1 });
    scout.open('go');
    expect(await answersOf(ada, id)).toEqual(['42']);
    expect(scout.turns).toHaveLength(1);
  });

  test('`kill -9` of a host whose answer waits for the relay (the outbox resends it)', async () => {
    const { ada, host, relay } = await startWorkspace({ engine });
    const scout = await addScripted(ada, 'scout', answersOnCue);
    const { id } = await ada.client.send('general', '@scout look');
    await scout.turn(1);
    await relay.kill();
    scout.open('go');
    await until('the answer is in the outbox', () => outboxOf(ada).length === 1);
    await host.kill();
    await relay.start();
    await host.start();
    expect(await answersOf(ada, id)).toEqual(['42']);
    await until('the outbox is empty', () => outboxOf(ada).length === 0);
    expect(scout.turns).toHaveLength(1);
    expect(await ada.client.call('usage', {})).toMatchObject([{ turns: 1, tokens: 10 }]);
  });

  test('a host that is killed after taking a delivery and before the turn begins', async () => {
    const { ada, host } = await startWorkspace({ engine, run: 'relay' });
    const scout = await addScripted(ada, 'scout', answers);
    await startHostBehindProxy(ada, async ({ path }, pass) => {
      const reply = await pass();
      return path === '/internal/heartbeat' && JSON.parse(reply.body).turns?.length > 0 ? null : reply;
    });
    const { id } = await ada.client.send('general', '@scout look');
    await untilDelivery(ada.client, id, { state: 'working' });
    await host.kill();
    expect(scout.turns).toEqual([]);
    await host.start();
    expect(await answersOf(ada, id)).toEqual(['42']);
    expect(scout.turns).toHaveLength(1);
  });

  test('wrong clocks (and if the relay refuses a timestamp, the error mentions the clock)', async () => {
    const { ada, host, addPerson } = await startWorkspace({ engine, run: 'relay' });
    const bo = await addPerson('bo');
    const clockOff = (ms: number) => {
      const path = join(ada.dir, `clock${ms}.cjs`);
      writeFileSync(path, `const { now } = Date; Date.now = () => now() + ${ms};`);
      return { NODE_OPTIONS: `--require ${path}` };
    };
    await addScripted(ada, 'scout', answers, { respondTo: 'anyone' });
    await host.start(clockOff(-20 * MINUTE));
    for (const [person, off] of [
      [bo, 5 * MINUTE],
      [ada, -5 * MINUTE],
    ] as const) {
      const { json } = await person.run(['send', 'general', '@scout look', '--json'], { env: clockOff(off) });
      expect(await answersOf(ada, json.id)).toEqual(['42']);
    }
    const { id: general } = await ada.client.channel('general');
    const event = ada.home.key('identity').sign(message('@scout look', [['h', general]]), Date.now() - HOUR);
    await expect(ada.client.call('publish', { event })).rejects.toThrow(/clock/);
  });

  test('two hosts that run one agent', async () => {
    const { ada, url } = await startWorkspace({ engine, env: LONG_LEASE });
    const key = Key.generate();
    const scout = await addScripted(ada, 'scout', answers, { key });
    const desktop = new Machine();
    desktop.home.saveKey('identity', ada.home.key('identity'));
    desktop.home.saveWorkspace({ pubkey: ada.home.workspace().pubkey, url });
    await place(desktop, { name: 'scout', key, runtime: Script.runtime('acp'), cwd: scout.dir });
    await desktop.host.start();
    expect((await ada.client.call('agents.get', { name: 'scout' })).hosts).toHaveLength(2);

    const { id } = await ada.client.send('general', '@scout look');
    await answersOf(ada, id);
    await Promise.all([ada.host.stop(), desktop.host.stop()]);
    expect(await answersOf(ada, id)).toEqual(['42']);
    expect(scout.turns).toHaveLength(1);
  });

  test('a relay that restarts after the answer', async () => {
    const { ada, relay } = await startWorkspace({ engine });
    const scout = await addScripted(ada, 'scout', answers, { type: 'exec' });
    const { id } = await ada.client.send('general', '@scout first');
    await answersOf(ada, id);
    await relay.stop();
    await relay.start();
    await answersOf(ada, (await ada.client.send('general', '@scout second')).id);
    expect(await answersOf(ada, id)).toEqual(['42']);
    expect(scout.turns.map(({ prompt }) => prompt)).toEqual(['@scout first', '@scout second']);
  });

  test('a connection that drops after the answer is stored', async () => {
    const { ada } = await startWorkspace({ engine, run: 'relay' });
    const scout = await addScripted(ada, 'scout', answers);
    let finishes = 0;
    await startHostBehindProxy(ada, async ({ path }, pass) => {
      const reply = await pass();
      return path === '/internal/finish' && ++finishes === 1 ? null : reply;
    });
    const { id } = await ada.client.send('general', '@scout look');
    await until('the host has tried again', () => finishes > 1 && outboxOf(ada).length === 0);
    expect(await answersOf(ada, id)).toEqual(['42']);
    expect(scout.turns).toHaveLength(1);
  });
});
