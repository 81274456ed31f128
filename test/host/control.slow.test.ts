import { readdirSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agentPath, saveAgent } from '../../src/home/agents.ts';
import { addScripted, place } from '../agents/scripted.ts';
import { onBothEngines } from '../support/engines.ts';
import { isAlive } from '../support/processes.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, sharedWorkspace, startWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { answersOf } from './threads.ts';

const exec = (command: string) => ({ type: 'exec' as const, command });

onBothEngines('a turn that cannot answer ends visibly', (engine) => {
  const workspace = sharedWorkspace({ engine });

  async function endOf(name: string, state: 'failed' | 'declined' = 'failed') {
    const { client } = workspace.ada;
    const { reason, attempt, circumstances } = await untilDelivery(
      client,
      (await client.send('general', `@${name} look`)).id,
      { state },
    );
    return { reason, attempt, detail: circumstances.detail };
  }

  async function heldFor(name: string) {
    const { client } = workspace.ada;
    const { id } = await client.send('general', `@${name} look`);
    return (await untilDelivery(client, id, { state: 'held', reason: 'crashed' })).circumstances.detail;
  }

  test('a non-zero exit fails at once, with the end of standard error', async () => {
    await place(workspace.ada, { name: 'broken', runtime: exec('echo no disk >&2; exit 3') });
    expect(await endOf('broken')).toEqual({
      reason: 'runtime_error',
      attempt: 1,
      detail: expect.stringContaining('code 3: no disk'),
    });
  });

  test('an empty turn is tried again, and then fails', async () => {
    await place(workspace.ada, { name: 'mute', runtime: exec('echo') });
    expect(await endOf('mute')).toMatchObject({ reason: 'empty_answer', attempt: 3 });
  });

  test('a runtime that cannot start says why, also to `agents start`', async () => {
    const { ada } = workspace;
    await place(ada, { name: 'dud', runtime: { type: 'acp', command: 'echo log in first >&2; exit 1' } });
    expect(await heldFor('dud')).toMatch(/cannot start.*log in first/);
    expect((await ada.run(['agents', 'start', 'dud', '--json'])).error.message).toMatch(/cannot start.*log in first/);
  });

  test('a missing directory or file of the agent is named', async () => {
    const { ada } = workspace;
    const withoutDir = await addScripted(ada, 'homeless', [[]]);
    rmSync(withoutDir.dir, { recursive: true });
    expect(await heldFor('homeless')).toContain(`no directory ${withoutDir.dir}`);
    const path = agentPath(ada.home, (await addScripted(ada, 'lost', [[]])).pubkey);
    rmSync(path);
    expect((await endOf('lost')).detail).toContain(`${path} is missing`);
  });

  test('the host declines a sender that its agent file does not allow, whatever the relay says', async () => {
    const { ada } = workspace;
    const wary = await addScripted(ada, 'wary', [[{ say: '42' }]]);
    saveAgent(ada.home, { ...wary.agent, respondTo: 'nobody' });
    expect((await endOf('wary', 'declined')).reason).toBe('not_allowed');
    expect(wary.turns).toEqual([]);
  });

  test('an agent that is refused, or finds no relay, leaves no file', async () => {
    const { ada, relay } = await startWorkspace({ engine, run: 'relay' });
    await place(ada, { name: 'taken', runtime: exec('cat') });
    const before = readdirSync(ada.home.path('agents'));
    await expect(place(ada, { name: 'taken', runtime: exec('cat') })).rejects.toThrow(/taken/);
    await relay.stop();
    await expect(place(ada, { name: 'new', runtime: exec('cat') })).rejects.toThrow(/Cannot reach/);
    expect(readdirSync(ada.home.path('agents'))).toEqual(before);
  });
});

onBothEngines("the lifecycle of a runtime's process", (engine) => {
  const interruptedOnce = [[{ startChild: true }, { wait: 'never' }], [{ say: '42' }]];

  test('`stop` ends it with its descendants and holds the work until `start`; `remove` ends it too', async () => {
    const { ada } = await startWorkspace({ engine, env: { ...LONG_LEASE, WILCO_ATTEMPTS: '1' } });
    const scout = await addScripted(ada, 'scout', interruptedOnce);
    const { id } = await ada.client.send('general', '@scout look');
    const pids = [await scout.child(), scout.turns[0].pid];
    expect(await ada.wilco('agents', 'stop', 'scout')).toMatchObject({ status: 'stopped', pid: null });
    expect(pids.filter(isAlive)).toEqual([]);
    await untilDelivery(ada.client, id, { state: 'held', reason: 'stopped' });

    const { pid } = await ada.wilco('agents', 'start', 'scout');
    expect(await answersOf(ada, id)).toEqual(['42']);
    expect(scout.turns[1]).toMatchObject({ pid, prompt: expect.stringContaining('may be done already') });
    await ada.wilco('agents', 'remove', 'scout');
    await until('its process has ended', () => !isAlive(pid));
  });

  test('the process starts at a mention, gets no key, and stops when idle', async () => {
    const { ada } = await startWorkspace({ engine, env: { ...LONG_LEASE, WILCO_IDLE: '200ms' } });
    const scout = await addScripted(ada, 'scout', [[{ say: '42' }]]);
    const status = () => ada.client.call('agents.get', { name: 'scout' });
    expect(await status()).toMatchObject({ status: 'asleep', pid: null });
    await answersOf(ada, (await ada.client.send('general', '@scout look')).id);
    const [{ pid, env }] = scout.turns;
    await until('it is asleep', status, ({ status }) => status === 'asleep' && !isAlive(pid));
    expect(
      Object.keys(env)
        .filter((name) => name.startsWith('WILCO_'))
        .sort(),
    ).toEqual(['WILCO_AGENT', 'WILCO_AGENT_ID', 'WILCO_HOST_HOME', 'WILCO_RUN']);
  });

  test('a cancelled turn and a hung one are ended, and the hung one is repeated', async () => {
    const { ada } = await startWorkspace({ engine, env: { WILCO_TOOL_TIMEOUT: '4s', WILCO_ATTEMPTS: '10' } });
    const scout = await addScripted(ada, 'scout', [[{ wait: 'never' }], [{ wait: 'never' }], [{ say: '42' }]], {
      type: 'exec',
    });
    const cancelled = await ada.client.send('general', '@scout first');
    await scout.turn(1);
    await ada.client.call('cancel', { id: cancelled.id });
    expect(await answersOf(ada, (await ada.client.send('general', '@scout second')).id)).toEqual(['42']);
    expect(scout.turns.map(({ pid }) => pid).filter(isAlive)).toEqual([]);
  });

  test('a graceful host stop lets a turn finish, and an immediate stop releases the turn', async () => {
    const { ada, host } = await startWorkspace({ engine, env: { ...LONG_LEASE, WILCO_ATTEMPTS: '1' } });
    const scout = await addScripted(ada, 'scout', [[{ wait: 'go' }, { say: 'finished' }], ...interruptedOnce]);
    const first = await ada.client.send('general', '@scout first');
    await scout.turn(1);
    const stopped = host.stop();
    scout.open('go');
    await stopped;
    expect(await answersOf(ada, first.id)).toEqual(['finished']);

    await host.start();
    const second = await ada.client.send('general', '@scout second');
    const pids = [await scout.child(), ...scout.turns.map(({ pid }) => pid)];
    await host.process?.end('SIGQUIT');
    expect(pids.filter(isAlive)).toEqual([]);
    const { deliveries } = await ada.client.call('deliveries', { id: second.id });
    expect(deliveries).toMatchObject([{ state: 'held', reason: 'offline' }]);
    await host.start();
    expect(await answersOf(ada, second.id)).toEqual(['42']);
  });
});

test('a command that never stops printing is ended at tool_timeout', async () => {
  const { ada } = await startWorkspace({ env: { WILCO_TOOL_TIMEOUT: '1s', WILCO_ATTEMPTS: '1' } });
  await place(ada, { name: 'loop', runtime: exec('while :; do echo x; sleep 0.2; done') });
  const { id } = await ada.client.send('general', '@loop go');
  const { circumstances } = await untilDelivery(ada.client, id, { state: 'failed', reason: 'attempts' });
  expect(circumstances.detail).toMatch(/^its command was stopped after \d+ s, which is the tool_timeout$/);
  const agent = async () => (await ada.client.call('agents.list', {}))[0];
  await until('the command has ended', agent, ({ status }) => status === 'asleep');
  expect((await threadOf(ada.client, id)).at(-1).text).toContain('has failed');
});
