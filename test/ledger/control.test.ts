// The relay's side of commands, corrections and approvals, with a host that the test drives.
import { expect, test } from 'vitest';
import { decideApproval, retry, sendCommand } from '../../src/client/control.ts';
import {
  commandTemplate,
  consentTemplate,
  decisionTemplate,
  isConsent,
  threadCommandIn,
} from '../../src/protocol/control.ts';
import { digest } from '../../src/protocol/event.ts';
import { DAY, MINUTE } from '../../src/protocol/time.ts';
import { onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { until } from '../support/until.ts';
import { setUpScout } from './support.ts';

test.each([
  ['@scout !cancel', 'cancel'],
  ['!Rotate', 'rotate'],
  ['  !shutdown @scout, @builder\r\n', 'shutdown'],
  ['**@scout** !cancel', 'cancel'],
  ['@scout what does !cancel do?', null],
  ['`!cancel`', null],
  ['!cancelled', null],
])('%j is the thread command %s', (text, expected) => expect(threadCommandIn(text)).toBe(expected));

onBothEngines('control', (engine) => {
  test("the owner may give any command, the owner's agents a few and not too often, and nobody else any", async () => {
    const { relay, host, ada, scout } = await setUpScout(engine);
    const builder = await host.place('builder');
    const bo = await relay.person('bo');
    const bosAgent = await (await createManualHost(relay, bo)).place('rival');
    const outcome = (by, action) =>
      by.publish(commandTemplate(scout.pubkey, action)).then(
        () => 'ok',
        ({ code }) => code,
      );

    for (const action of ['ping', 'start', 'restart', 'sleep', 'logs', 'stop']) {
      const sibling = ['ping', 'start', 'restart'].includes(action) ? 'ok' : 'auth_error';
      const seen = [
        await outcome(builder, action),
        await outcome(bo.wilco, action),
        await outcome(bosAgent, action),
        await outcome(ada, action),
      ];
      expect([action, ...seen]).toEqual([action, sibling, 'auth_error', 'auth_error', 'ok']);
    }
    await expect(builder.publish(commandTemplate(scout.pubkey, 'restart'))).rejects.toThrow('ada has stopped scout');
    await outcome(ada, 'start');
    expect(await outcome(scout, 'restart')).toBe('auth_error');
    const again = [
      await outcome(builder, 'restart'),
      await outcome(builder, 'restart'),
      await outcome(builder, 'restart'),
      await outcome(ada, 'restart'),
    ];
    expect(again).toEqual(['ok', 'ok', 'rate_limited', 'ok']);
  });

  test('a stale or replayed command does nothing', async () => {
    const { relay, ada, scout } = await setUpScout(engine);
    const stale = relay.ada.key.sign(commandTemplate(scout.pubkey, 'stop'), Date.now() - 5 * MINUTE);
    await expect(ada.call('publish', { event: stale })).rejects.toThrow('too far from server time');

    const stop = ada.sign(commandTemplate(scout.pubkey, 'stop'));
    await ada.call('publish', { event: stop });
    await ada.publish(commandTemplate(scout.pubkey, 'start'));
    await ada.call('publish', { event: stop });
    expect((await ada.call('agents.get', { name: 'scout' })).status).toBe('asleep');
  });

  test("a command waits for the host's reply, and its error names the host if that is offline", async () => {
    const { host, ada, scout } = await setUpScout(engine);
    const pong = sendCommand(ada, scout.pubkey, 'ping');
    const [{ event }] = await until(
      'the host has it',
      async () => (await host.beat()).commands,
      (all) => all.length,
    );
    await host.beat([], { commandsDone: [{ id: event.id, error: null, result: 'pong' }] });
    expect(await pong).toBe('pong');
    await host.beat([], { mode: 'goodbye' });
    await expect(sendCommand(ada, scout.pubkey, 'ping')).rejects.toThrow('the host (laptop) is offline');
  });

  test("thread commands are the owner's, and make no delivery", async () => {
    const { relay, host, ada, statusOf, notices } = await setUpScout(engine);
    const bo = (await relay.person('bo')).wilco;
    const sent = await bo.send('general', '@scout go');
    const first = await host.take();
    const say = (text: string, by = ada) => by.send('general', text, { replyTo: sent.id });
    await expect(say('@scout !cancel', bo)).rejects.toMatchObject({ code: 'auth_error' });

    expect((await say('!rotate')).deliveries).toEqual([]);
    const { stop, turns } = await host.beat([first]);
    expect([stop.length, turns[0].rotation === first.rotation]).toEqual([1, false]);
    await say('@scout !shutdown');
    expect(await statusOf(sent)).toBe('held: stopped');
    await say('@scout !cancel');
    expect([await statusOf(sent), await notices(sent)]).toEqual([
      'cancelled: by_request',
      ['rotate', 'shutdown', 'stopped', 'cancelled'],
    ]);
  });

  test('a correction interrupts the turn, joins it in its thread, and shares its answer', async () => {
    const { relay, host, ada, statusOf } = await setUpScout(engine);
    const sent = await ada.send('general', '@scout use tabs');
    const first = await host.take();
    const other = await ada.send('general', '@scout something else');
    const bo = (await relay.person('bo')).wilco;
    const fromBo = await bo.send('general', '@scout use nothing', { now: true, replyTo: sent.id });
    expect([await statusOf(fromBo), (await host.beat([first])).stop]).toEqual(['queued: busy', []]);

    const correction = await ada.send('general', '@scout no, spaces', { now: true });
    const { stop, turns } = await host.beat([first]);
    expect([stop.length, turns]).toMatchObject([
      1,
      [{ thread: sent.id, request: { id: sent.id }, corrections: [{ id: correction.id }] }],
    ]);
    await host.answer(turns[0], 'spaces it is');
    expect(await Promise.all([sent, correction, other].map(statusOf))).toEqual(['answered', 'answered', 'queued']);
  });

  test('an approval request is shown only to the owner, is decided once and as shown, and ends with its attempt', async () => {
    const { relay, host, ada, scout, statusOf, thread } = await setUpScout(engine);
    const bo = (await relay.person('bo')).wilco;
    const sent = await bo.send('general', '@scout clean up');
    const { delivery, attempt, ...turn } = await host.take();
    const [first, second] = ['rm -r build', 'rm -r dist'].map((text) => ({ id: digest(text), command: text }));
    const report = (approvals, more = {}) =>
      host.beat([], { turns: [{ delivery, attempt, quietMs: 0, tool: null, approvals }], ...more });
    await report([first, second]);

    expect(await statusOf(sent)).toBe('working: approval');
    expect(await ada.call('approvals.list', {})).toMatchObject([{ ...first, agent: 'scout', delivery }, second]);
    expect(JSON.stringify([await bo.call('inbox', {}), await bo.call('why', sent), await thread(sent)])).not.toContain(
      'rm -r',
    );
    await expect(bo.publish(decisionTemplate(scout.pubkey, 'approve', first, false))).rejects.toMatchObject({
      code: 'auth_error',
    });
    await expect(
      ada.publish(decisionTemplate(scout.pubkey, 'approve', { ...first, command: 'ls' }, false)),
    ).rejects.toThrow('no longer pending');

    const approved = decideApproval(ada, first.id.slice(0, 8), 'approve');
    const [{ event }] = await until(
      'the host has it',
      async () => (await report([first, second])).commands,
      (all) => all.length,
    );
    await expect(ada.publish(decisionTemplate(scout.pubkey, 'deny', first, false))).rejects.toThrow(
      'no longer pending',
    );
    await report([second], { commandsDone: [{ id: event.id, error: null }] });
    expect(await approved).toMatchObject(first);

    await host.finish({ delivery, attempt, ...turn }, { type: 'released' });
    await expect(decideApproval(ada, second.id, 'approve')).rejects.toMatchObject({ code: 'not_found' });
  });

  test("a declined ask runs once with the owner's signed consent, and with nobody else's", async () => {
    const { relay, host, ada, statusOf } = await setUpScout(engine);
    const vault = await host.place('vault');
    const bo = (await relay.person('bo')).wilco;
    const sent = await bo.send('general', '@vault open up');
    const delivery = sent.deliveries[0].id;
    await bo.call('retry', {
      id: sent.id,
      consents: [bo.sign(consentTemplate(vault.pubkey, delivery, '@vault open up'))],
    });
    expect(await statusOf(sent)).toBe('declined: not_allowed');

    await retry(ada, sent.id);
    const turn = await host.take();
    expect(isConsent(turn.consent, { owner: ada.pubkey, delivery, text: '@vault open up' })).toBe(true);
    await host.finish(turn, { type: 'error', detail: 'boom', retry: false });
    await retry(bo, sent.id);
    expect(await statusOf(sent)).toBe('declined: not_allowed');
  });

  test('an ask that is handed over keeps its asker waiting, for the new agent', async () => {
    const { host, ada } = await setUpScout(engine);
    const [, two] = [await host.place('one'), await host.place('two')];
    const sent = await ada.send('general', '@scout go');
    await host.answer(await host.take(), '@one help');
    const [ask] = (await ada.call('why', sent)).deliveries[0].caused;
    const { deliveries } = await retry(ada, ask.id, { to: 'two' });
    expect(deliveries.map(({ to, state, reason }) => [to, state, reason])).toEqual([
      ['one', 'cancelled', 'handed_over'],
      ['two', 'queued', null],
    ]);

    const { turns } = await host.beat();
    expect(turns.map(({ agent }) => agent)).toEqual([two.pubkey]);
    await host.answer(turns[0], 'done');
    expect((await host.take()).results).toMatchObject([{ from: 'two', answer: 'done' }]);
  });

  test("a quota's known reset postpones expiry, and a guessed retry time does not", async () => {
    const { host, ada, scout } = await setUpScout(engine, { escalate: 100 * DAY });
    const sent = await ada.send('general', '@scout go');
    const daysLeft = async (resets: boolean) => {
      const hold = { reason: 'quota', until: Date.now() + 10 * DAY, resets, detail: '429' };
      await host.beat([], { runtimes: [{ agent: scout.pubkey, status: 'running', pid: 1, hold }] });
      return Math.round(((await ada.call('deliveries', sent)).deliveries[0].next.at - Date.now()) / DAY);
    };
    expect([await daysLeft(false), await daysLeft(true)]).toEqual([3, 13]);
  });

  test('the owner is notified of a crash once, in their DM and inbox, even if no work is waiting', async () => {
    const { host, ada, scout } = await setUpScout(engine);
    const crashed = {
      agent: scout.pubkey,
      status: 'asleep',
      pid: null,
      hold: { reason: 'crashed', until: null, detail: 'exit code 3\n@bo oops' },
    };
    for (const runtimes of [[crashed], [], [crashed]]) await host.beat([], { runtimes });
    expect((await ada.call('messages.list', { channel: '@scout' })).messages).toMatchObject([
      { notice: 'crashed', text: expect.stringContaining('exit code 3') },
    ]);
    expect(await ada.call('inbox', {})).toMatchObject({
      deliveries: [],
      agents: [{ name: 'scout', status: 'crashed' }],
    });
  });
});
