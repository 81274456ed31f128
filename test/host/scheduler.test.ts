// The scheduler on a fake clock, with runtimes and a courier that do what the test says.
import { setImmediate as settle } from 'node:timers/promises';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Home } from '../../src/home/home.ts';
import { AwakeClock } from '../../src/host/clock.ts';
import { entryOf } from '../../src/host/outbox.ts';
import { recordsIn } from '../../src/host/records.ts';
import type { TurnEnd } from '../../src/host/runtimes/runtime.ts';
import { type Reply, Scheduler } from '../../src/host/scheduler.ts';
import { command } from '../../src/protocol/control.ts';
import { scratchDir } from '../support/scope.ts';
import { ada, bo, hostedScout, proofBy, requestOf, scout, turnOf } from './fixtures.ts';

const IDLE = 60_000;

function setUp({ agent = hostedScout(), outbox = [], home = new Home(scratchDir()) } = {}) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const runs = [];
  const sent = [];
  const runtime = {
    state: () => ({ status: 'running' as const, pid: 1 }),
    start: vi.fn().mockResolvedValue(undefined),
    end: vi.fn().mockResolvedValue(undefined),
    run: (turn, control) => new Promise<TurnEnd>((end) => runs.push({ turn, ...control, end })),
  };
  const send = (what) => new Promise<boolean>((confirm) => sent.push({ ...what, confirm }));
  const loadAgent = vi.fn(() => agent);
  const scheduler = new Scheduler(
    {
      owner: ada.pubkey,
      loadAgent,
      makeRuntime: () => runtime,
      courier: { post: ({ text }) => send({ text }), report: (_, outcome) => send(outcome) },
      clock: new AwakeClock(),
      relayTime: Date.now,
      idleMs: IDLE,
      recovery: { restartPause: 1000, restarts: 2, recheck: 10_000 },
      records: recordsIn(home, pino({ enabled: false })),
      carryOutForHost: vi.fn(),
      log: pino({ enabled: false }),
      onChange: vi.fn(),
    },
    outbox,
  );
  const beat = async (reply: Partial<Reply> = {}) => {
    const nothing = { leaseMs: 15_000, roster: 1, agents: null, turns: [], stop: [], denied: [], commands: [] };
    scheduler.apply(scheduler.report(), { ...nothing, ...reply });
    await settle();
    return scheduler.report();
  };
  const finish = async (run: number, end: TurnEnd) => {
    runs[run].end(end);
    await settle();
  };
  const confirm = async (outcome: number, ended = true) => {
    sent[outcome].confirm(ended);
    await settle();
  };
  return { scheduler, runtime, loadAgent, runs, sent, beat, finish, confirm };
}

const signed = (action: 'start' | 'stop' | 'sleep', by = ada) => ({
  event: by.sign(command(scout.pubkey, action), Date.now()),
  target: scout.pubkey,
  authTag: null,
  action,
});

test('a turn that is handed out twice runs once, and is listed until the relay has its outcome', async () => {
  const { beat, finish, confirm, runs, sent } = setUp();
  const turn = turnOf('look');
  await beat({ turns: [turn] });
  await finish(0, { type: 'text', text: '42\n' });
  expect((await beat({ turns: [turn] })).turns).toMatchObject([{ delivery: turn.delivery }]);
  await confirm(0);
  expect((await beat()).turns).toEqual([]);
  expect(runs).toHaveLength(1);
  expect(sent).toMatchObject([{ text: '42' }]);
});

test.each([
  ['in its thread', 2, true],
  ['beyond `parallel`', 1, false],
])('a turn %s waits until a stopped one has really ended', async (_, parallel, sameThread) => {
  const { beat, finish, runs, sent } = setUp({ agent: hostedScout({ parallel }) });
  const first = turnOf('one');
  const second = turnOf('two', sameThread ? { thread: first.thread } : {});
  await beat({ turns: [first] });
  expect((await beat({ stop: [first], turns: [second] })).turns).toMatchObject([{ delivery: second.delivery }]);
  expect(runs.map(({ signal }) => signal.aborted)).toEqual([true]);
  await finish(0, { type: 'released' });
  expect(runs[1].turn).toBe(second);
  expect(sent).toEqual([]);
});

test('an answer from the outbox is posted even after `stop`, and spares the next attempt', async () => {
  const turn = turnOf('look');
  const { scheduler, beat, confirm, runs, sent } = setUp({ outbox: [entryOf(turn, '42')] });
  expect(scheduler.report().turns).toMatchObject([{ delivery: turn.delivery, attempt: 1 }]);
  await beat({ stop: [turn], turns: [{ ...turn, attempt: 2 }] });
  await confirm(0);
  expect(sent).toMatchObject([{ text: '42' }]);
  expect(runs).toEqual([]);
  expect(scheduler.report().turns).toEqual([]);
});

test('a turn whose outcome is refused stays listed, and is not run again, until the relay stops it', async () => {
  const { beat, finish, confirm, runs } = setUp();
  const turn = turnOf('look');
  await beat({ turns: [turn] });
  await finish(0, { type: 'text', text: '42' });
  await confirm(0, false);
  expect((await beat({ turns: [turn] })).turns).toHaveLength(1);
  expect((await beat({ stop: [turn] })).turns).toEqual([]);
  expect(runs).toHaveLength(1);
});

test("a kept answer and a stranger's request never reach the runtime", async () => {
  const { beat, runs, sent } = setUp();
  await beat({ turns: [turnOf('look', { kept: '42' }), turnOf('x', { request: requestOf('bo', proofBy(bo, 'x')) })] });
  expect(sent).toMatchObject([{ text: '42' }, { type: 'declined' }]);
  expect(runs).toEqual([]);
});

test('quiet time begins at the last progress, and leaves out time in which the host did not run', async () => {
  const { beat, runs } = setUp();
  await beat({ turns: [turnOf('look')] });
  vi.advanceTimersByTime(5000);
  runs[0].onProgress('grep');
  vi.advanceTimersByTime(3000);
  expect((await beat()).turns).toMatchObject([{ quietMs: 3000, tool: 'grep' }]);
  const thawed = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 3_600_000);
  expect((await beat()).turns[0]?.quietMs).toBeLessThan(4000);
  thawed.mockRestore();
});

test('a runtime ends once it has been idle, and never in a turn', async () => {
  const { beat, finish, runtime } = setUp();
  await beat({ turns: [turnOf('look')] });
  await vi.advanceTimersByTimeAsync(2 * IDLE);
  await finish(0, { type: 'text', text: '42' });
  await vi.advanceTimersByTimeAsync(IDLE - 1);
  expect(runtime.end).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect((await beat()).runtimes).toMatchObject([{ status: 'asleep', pid: null }]);
  expect(runtime.end).toHaveBeenCalledOnce();
});

test('`sleep` releases the turn, is done only when the runtime has ended, and is not carried out twice', async () => {
  const { beat, finish, runtime, runs, sent } = setUp();
  const sleep = signed('sleep');
  const done = [{ id: sleep.event.id, error: null }];
  await beat({ turns: [turnOf('look')] });
  expect((await beat({ commands: [sleep] })).commandsDone).toEqual([]);
  await finish(0, { type: 'released' });
  expect(sent).toMatchObject([{ type: 'released' }]);
  expect(runtime.end).toHaveBeenCalledOnce();
  expect((await beat({ commands: [sleep], turns: [turnOf('again')] })).commandsDone).toEqual(done);
  expect(runs[1].signal.aborted).toBe(false);
  expect((await beat()).commandsDone).toEqual([]);
});

test('a command fails with its cause if it is not the owner’s, or if the runtime cannot start', async () => {
  const { beat, runtime } = setUp();
  runtime.start.mockRejectedValue(new Error('no such program'));
  const { commandsDone } = await beat({ commands: [signed('start', bo), signed('start')] });
  expect(commandsDone.map(({ error }) => error)).toEqual([expect.stringContaining('owner'), 'no such program']);
  expect(runtime.start).toHaveBeenCalledOnce();
});

test('a new roster ends a runtime only if its agent is gone or has other settings', async () => {
  const { beat, loadAgent, runtime } = setUp();
  const agents = [{ pubkey: scout.pubkey, name: 'scout', stopped: false }];
  await beat({ commands: [signed('start')] });
  loadAgent.mockReturnValue(hostedScout());
  await beat({ agents });
  expect(runtime.end).not.toHaveBeenCalled();
  loadAgent.mockReturnValue(hostedScout({ cwd: '/tmp' }));
  await beat({ agents });
  expect(runtime.end).toHaveBeenCalledOnce();
  const { runtimes } = await beat({ agents: [] });
  expect(runtimes).toMatchObject([{ status: 'asleep' }]);
});
