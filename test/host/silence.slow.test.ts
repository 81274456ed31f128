// Turns, owners and hosts that stop responding, with real processes and short timers.
import { describe, expect, test } from 'vitest';
import { decisionTemplate } from '../../src/protocol/control.ts';
import { SECOND } from '../../src/protocol/time.ts';
import { addScripted } from '../agents/scripted.ts';
import { isAlive } from '../support/processes.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, sharedWorkspace, startWorkspace, untilDelivery } from '../support/workspace.ts';
import { answersOf, noticesOf, statusOf, untilStatus } from './threads.ts';

const answers = [[{ say: '42' }]];

describe.concurrent('with a stall of 2 s', () => {
  const env = { WILCO_LEASE: '3s', WILCO_STALL: '2s', WILCO_IDLE: '1s', WILCO_APPROVAL: '12s', WILCO_ATTEMPTS: '10' };
  const workspace = sharedWorkspace({ env });
  const ask = async (name: string) => (await workspace.ada.client.send('general', `@${name} look`)).id;
  const noticeCodes = async (id: string) => (await noticesOf(workspace.ada, id)).map(({ notice }) => notice);

  test('a silent turn is marked as stalled, and then ended and tried again', async () => {
    const { ada } = workspace;
    const hung = await addScripted(ada, 'hung', [[{ wait: 'never' }], ...answers]);
    const id = await ask('hung');
    await hung.turn(1);
    const { circumstances } = await untilDelivery(ada.client, id, { state: 'working', reason: 'stalled' });
    expect(Date.now() - Number(circumstances.progressAt)).toBeGreaterThanOrEqual(2 * SECOND);
    expect(await answersOf(ada, id, 'hung')).toEqual(['42']);
    expect(await noticeCodes(id)).toContain('stalled');
  });

  test('a turn in a tool outlasts the limits on idleness and on silence', async () => {
    const { ada } = workspace;
    const steady = await addScripted(ada, 'steady', [[{ startTool: 'make' }, { wait: 'go' }, { say: '42' }]]);
    const id = await ask('steady');
    await until(
      'its tool has run for longer than a silent turn may',
      () => statusOf(ada, 'steady'),
      ({ status, tool, progressAt }) => status === 'working' && tool && Date.now() - Number(progressAt) > 11 * SECOND,
      60 * SECOND,
    );
    steady.open('go');
    expect(await answersOf(ada, id, 'steady')).toEqual(['42']);
    expect(steady.turns).toHaveLength(1);
  });

  test('a request that nobody decides is denied with a notice, and the wait is not a stall', async () => {
    const { ada } = workspace;
    const patient = await addScripted(ada, 'patient', [[{ ask: { command: 'rm -r build' } }]]);
    const id = await ask('patient');
    await patient.turn(1);
    expect(await answersOf(ada, id, 'patient')).toEqual(['id-reject_once']);
    expect(await noticeCodes(id)).toContain('denied');
    expect(patient.turns).toHaveLength(1);
  });
});

test('of 30 agents only the one that is mentioned gets a process, which ends when idle and starts again', async () => {
  const { ada } = await startWorkspace({ env: { ...LONG_LEASE, WILCO_IDLE: '200ms' } });
  const scout = await addScripted(ada, 'scout', [[{ wait: 'go' }, { say: '42' }]]);
  await Promise.all(Array.from({ length: 29 }, (_, n) => addScripted(ada, `other${n}`, answers)));
  const { id } = await ada.client.send('general', '@scout look');
  const { pid } = await scout.turn(1);
  await untilStatus(ada, 'scout', { pid });
  expect((await ada.client.call('agents.list', {})).filter((agent) => agent.pid !== null)).toHaveLength(1);
  scout.open('go');
  await answersOf(ada, id);
  await until('its process has ended', () => !isAlive(pid));
  expect(await answersOf(ada, (await ada.client.send('general', '@scout again')).id)).toEqual(['42']);
});

test('a frozen host is shown as offline, and under `wilco up` it is replaced and the work is answered', async () => {
  const { ada } = await startWorkspace({ run: 'up' });
  const scout = await addScripted(ada, 'scout', [[{ wait: 'never' }], ...answers]);
  const { id } = await ada.client.send('general', '@scout look');
  const { pid } = await scout.turn(1);
  const { host } = await ada.wilco('status');
  process.kill(host.pid, 'SIGSTOP');
  await untilStatus(ada, 'scout', { status: 'offline' });
  await until('the keeper has ended the host', () => !isAlive(host.pid), Boolean, 60 * SECOND);
  expect(await answersOf(ada, id)).toEqual(['42']);
  expect(await noticesOf(ada, id)).toContainEqual(expect.objectContaining({ notice: 'offline' }));
  expect(isAlive(pid)).toBe(false);
});

test('a decision that a frozen host never received can be given again, and a ping names the host', async () => {
  const { ada, host } = await startWorkspace();
  const { pubkey } = await addScripted(ada, 'scout', [[{ ask: { command: 'make' } }]]);
  const { id } = await ada.client.send('general', '@scout look');
  const request = () => until('it asks', async () => (await ada.client.call('approvals.list', {}))[0]);
  const first = await request();
  host.freeze();
  await ada.client.publish(decisionTemplate(pubkey, 'approve', first, false));
  await untilDelivery(ada.client, id, { state: 'held', reason: 'offline' });
  expect((await ada.run(['agents', 'ping', 'scout', '--json'])).error.message).toMatch(/the host \(.*\) is offline/);
  host.thaw();
  await ada.client.publish(decisionTemplate(pubkey, 'approve', await request(), false));
  expect(await answersOf(ada, id)).toEqual(['id-allow_once']);
});
