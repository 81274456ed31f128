// Runtimes and providers that fail, with real processes.
import { describe, expect, test } from 'vitest';
import { sendCommand } from '../../src/client/control.ts';
import { HOUR } from '../../src/protocol/time.ts';
import { addScripted, place } from '../agents/scripted.ts';
import { isAlive } from '../support/processes.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, startWorkspace, untilDelivery } from '../support/workspace.ts';
import { answersOf, noticesOf, statusOf, untilStatus } from './threads.ts';

// No test here waits for a lease, and a lease that expired on a busy machine would add a notice.
const workspace = sharedWorkspace({ env: { WILCO_LEASE: '60s', WILCO_RESTARTS: '3', WILCO_RECHECK: '500ms' } });
const answers = [[{ say: '42' }]];
const ask = async (name: string) => (await workspace.ada.client.send('general', `@${name} look`)).id;
const noticeCodes = async (id: string) => (await noticesOf(workspace.ada, id)).map(({ notice }) => notice);

describe('a runtime', () => {
  test('three agents get a burst of -32603 errors and one is killed, and all answer with no help', async () => {
    const { ada } = workspace;
    const names = ['one', 'two', 'three'];
    const burst = [[{ fail: 'Internal error' }], [{ fail: 'Internal error' }], ...answers];
    const [one] = await Promise.all(names.map((name) => addScripted(ada, name, burst)));
    const all = async () => {
      const { id } = await ada.client.send('general', '@one @two @three look');
      return Promise.all(names.map((name) => answersOf(ada, id, name)));
    };
    expect(await all()).toEqual([['42'], ['42'], ['42']]);
    const [first, , third] = one.turns;
    expect(third.pid).not.toBe(first.pid);

    process.kill(third.pid, 'SIGKILL');
    await untilStatus(ada, 'one', { status: 'idle', restarts: 1 });
    expect(await all()).toEqual([['42'], ['42'], ['42']]);
    // The error is cleared by the heartbeat that follows the answer.
    for (const name of names) await untilStatus(ada, name, { lastError: null });
    const shown = await ada.wilco('agents', 'status');
    expect(names.map((name) => shown.find((agent) => agent.name === name))).toMatchObject([
      { restarts: 1, lastError: null },
      { restarts: 0, lastError: null },
      { restarts: 0, lastError: null },
    ]);
  });

  test('one that exits on every prompt fails the delivery with one notice, and then is crashed', async () => {
    const { ada } = workspace;
    await addScripted(ada, 'brittle', [[{ complain: 'bad day' }, { exit: 7 }]]);
    const id = await ask('brittle');
    const { circumstances } = await untilDelivery(ada.client, id, { state: 'failed', reason: 'attempts', attempt: 3 });
    expect(circumstances.detail).toContain('exited with code 7: bad day');
    expect(await noticeCodes(id)).toEqual(['failed']);

    await untilDelivery(ada.client, await ask('brittle'), { state: 'held', reason: 'crashed' });
    await ada.wilco('agents', 'stop', 'brittle');
  });

  test('the owner is notified of a crash even with no work waiting, and the runtime recovers by itself', async () => {
    const { ada } = workspace;
    const idler = await addScripted(ada, 'idler', answers);
    const { pid } = await ada.wilco('agents', 'start', 'idler');
    idler.break('no config');
    process.kill(pid, 'SIGKILL');
    expect(await untilStatus(ada, 'idler', { status: 'crashed' })).toMatchObject({ until: expect.any(Number) });
    const [notice] = await ada.wilco('read', '@idler');
    expect(notice).toMatchObject({ notice: 'crashed', text: expect.stringContaining('code 9: no config') });
    await expect(sendCommand(ada.client, idler.pubkey, 'ping')).rejects.toThrow(/are up, but the runtime has crashed/);
    await expect(sendCommand(ada.client, idler.pubkey, 'restart')).rejects.toThrow(/no config/);

    const id = await ask('idler');
    idler.repair();
    expect(await answersOf(ada, id, 'idler')).toEqual(['42']);
    expect(await noticeCodes(id)).toEqual(['crashed']);
  });

  test('a command that names a missing program is crashed at once, and one that only fails is not', async () => {
    const { ada } = workspace;
    await place(ada, { name: 'nested', runtime: { type: 'acp', command: "sh -c 'no-such-program'" } });
    await place(ada, { name: 'grumpy', runtime: { type: 'exec', command: 'exit 127' } });
    const held = await untilDelivery(ada.client, await ask('nested'), { state: 'held', reason: 'crashed' });
    expect(held.circumstances.detail).toMatch(/no-such-program.*the PATH was .*\/usr\/bin/s);
    await untilDelivery(ada.client, await ask('grumpy'), { state: 'failed', reason: 'runtime_error' });
    expect(await statusOf(ada, 'grumpy')).toMatchObject({ restarts: 0, until: null });
    expect(await statusOf(ada, 'nested')).toMatchObject({ restarts: 0 });
  });

  test('`ping` starts one that sleeps and fails for one that is frozen, which `restart` replaces', async () => {
    const { ada } = workspace;
    const pinged = await addScripted(ada, 'pinged', answers);
    const { pid, runtime } = await ada.wilco('agents', 'ping', 'pinged');
    expect(runtime).toMatch(/answered in \d+ ms/);
    process.kill(pid, 'SIGSTOP');
    await expect(sendCommand(ada.client, pinged.pubkey, 'ping')).rejects.toThrow(
      /^The relay and the host are up, but the ping failed: the runtime does not answer/,
    );
    expect(await ada.wilco('agents', 'restart', 'pinged')).toMatchObject({ status: 'idle', restarts: 0 });
    expect(isAlive(pid)).toBe(false);
    expect(pinged.turns).toEqual([]);
  });

  test('`logs` has its standard error and the transcript of each turn', async () => {
    const { ada } = workspace;
    const steps = [{ complain: 'low on ink' }, { say: 'Checking' }, { tool: 'df' }, { say: 'Full' }];
    const { pubkey } = await addScripted(ada, 'logger', [steps]);
    const { id } = await untilDelivery(ada.client, await ask('logger'), { state: 'answered' });
    const logs = (query: object) => sendCommand(ada.client, pubkey, 'logs', JSON.stringify(query));
    expect(await logs({ lines: 2 })).toMatch(/low on ink.*text: Full\n.* outcome: a final message$/s);
    expect(await logs({ lines: 1, turn: id.slice(0, 8) })).toMatch(
      /prompt: .*@logger look.*text: Checking.*tool: df completed.*text: Full/s,
    );
    await expect(logs({ lines: 0 })).rejects.toThrow(/lines/);
  });
});

describe('a provider', () => {
  test('a usage limit holds the work until the reset that it names, and uses no attempt', async () => {
    const { ada } = workspace;
    const limited = (when: string) => [{ fail: `Usage limit reached. It resets in ${when}.` }];
    const failing = [{ fail: 'Internal error' }];
    await addScripted(ada, 'thrifty', [limited('4s'), failing, failing, ...answers]);
    const id = await ask('thrifty');
    expect(await answersOf(ada, id, 'thrifty')).toEqual(['42']);
    expect(await noticesOf(ada, id)).toMatchObject([{ notice: 'quota', text: expect.stringContaining('resumes at') }]);
  });

  test('`retry --to` hands held work to another agent, even if the runtime reported the limit as an answer', async () => {
    const { ada } = workspace;
    await addScripted(ada, 'spent', [[{ failQuietly: "You've hit your usage limit. Try again in 3 hours." }]]);
    await addScripted(ada, 'spare', answers);
    const id = await ask('spent');
    const { circumstances } = await untilDelivery(ada.client, id, { state: 'held', reason: 'quota' });
    expect((Number(circumstances.until) - Date.now()) / HOUR).toBeCloseTo(3, 1);
    await ada.wilco('retry', id, '--to', 'spare');
    expect(await answersOf(ada, id, 'spare')).toEqual(['42']);
    await untilDelivery(ada.client, id, { to: 'spent', state: 'cancelled', reason: 'handed_over' });
  });

  test('an expired login holds the work with one notice, however often it is tried, until it is renewed', async () => {
    const { ada } = workspace;
    const locked = await addScripted(ada, 'locked', answers, { preset: 'codex' });
    locked.outage({ code: -32000, message: 'Authentication required' });
    const id = await ask('locked');
    const { circumstances } = await untilDelivery(ada.client, id, { state: 'held', reason: 'login' });
    expect(circumstances.detail).toContain('`wilco agents login locked`');
    await until('it has been tried twice more', () => locked.recorded('refused').length >= 3);
    expect(await statusOf(ada, 'locked')).toMatchObject({ status: 'held', reason: 'login' });
    expect(await ada.wilco('read', '@locked')).toMatchObject([{ notice: 'login' }]);
    locked.repair();
    expect(await answersOf(ada, id, 'locked')).toEqual(['42']);
    expect(await noticeCodes(id)).toEqual(['login']);
  });

  test('a runtime that needs an `authenticate` call to use its key gets one', async () => {
    await addScripted(workspace.ada, 'keyed', answers, { env: { SCRIPTED_AUTH: '1' } });
    const id = await ask('keyed');
    expect([await answersOf(workspace.ada, id, 'keyed'), await noticeCodes(id)]).toEqual([['42'], []]);
  });

  test('a session that overflows is replaced with the thread, and if the new one fails so does the delivery', async () => {
    const { ada } = workspace;
    const overflow = [{ fail: 'Prompt is too long' }];
    const full = await addScripted(ada, 'full', [[{ say: 'noted' }], overflow, [{ recall: 'code is \\d' }], overflow]);
    const { id } = await ada.client.send('general', '@full the code is 7');
    await answersOf(ada, id, 'full');
    const followUp = async () => (await ada.client.send('general', '@full and now?', { replyTo: id })).id;
    const second = await followUp();
    expect(await answersOf(ada, second, 'full')).toEqual(['noted', 'code is 7']);
    expect(new Set(full.turns.map(({ session }) => session)).size).toBe(2);
    const failed = await untilDelivery(ada.client, await followUp(), { state: 'failed', attempt: 1 });
    expect(failed.circumstances.detail).toContain('Prompt is too long');
  });

  test('a turn with no text, no post and no ack is tried again, and then fails with a notice', async () => {
    await addScripted(workspace.ada, 'mute', [[]]);
    const id = await ask('mute');
    await untilDelivery(workspace.ada.client, id, { state: 'failed', reason: 'empty_answer', attempt: 3 });
    expect(await noticeCodes(id)).toEqual(['failed']);
  });

  test('`--daily-limit` holds the work once the cost is reached, until the limit is raised', async () => {
    const { ada } = workspace;
    await addScripted(ada, 'capped', [[{ cost: 0.75 }, { say: '42' }]], { dailyLimit: { costUsd: 1 } });
    for (let turn = 0; turn < 2; turn++) await answersOf(ada, await ask('capped'), 'capped');
    const id = await ask('capped');
    const { circumstances } = await untilDelivery(ada.client, id, { state: 'held', reason: 'quota' });
    expect(circumstances.detail).toContain('daily limit of $1');
    expect((await statusOf(ada, 'capped')).usage).toEqual({ turns: 2, tokens: 20, costUsd: 1.5 });
    await ada.wilco('agents', 'edit', 'capped', '--daily-limit', '5');
    expect(await answersOf(ada, id, 'capped')).toEqual(['42']);
  });
});

test('a request that the provider keeps refusing eventually fails, and the next request runs', async () => {
  const { ada } = await startWorkspace({ env: { WILCO_LEASE: '60s', WILCO_RECHECK: '5ms' } });
  const tooLarge = [{ fail: 'Request too large: rate_limit_exceeded' }];
  await addScripted(ada, 'scout', [...Array.from({ length: 9 }, () => tooLarge), ...answers]);
  const [large, small] = [
    await ada.client.send('general', '@scout large'),
    await ada.client.send('general', '@scout small'),
  ];
  expect(await answersOf(ada, small.id, 'scout')).toEqual(['42']);
  expect((await untilDelivery(ada.client, large.id, { state: 'failed' })).circumstances.detail).toContain('too large');
});
