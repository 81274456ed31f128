// The dispatcher on a fake clock, with a mock runtime and a mock answer sender.
import { setImmediate as settle } from 'node:timers/promises';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Home } from '../../src/home/home.ts';
import { createOutboxItem } from '../../src/host/answers/outbox.ts';
import { AwakeClock } from '../../src/host/core/clock.ts';
import { openRecords } from '../../src/host/core/records.ts';
import { Dispatcher } from '../../src/host/dispatcher.ts';
import type { HeartbeatReply } from '../../src/host/link/heartbeat.ts';
import { RuntimeFailure } from '../../src/host/runtimes/failures.ts';
import type { TurnEnd } from '../../src/host/runtimes/runtime.ts';
import { attest } from '../../src/protocol/attestation.ts';
import { type Action, commandTemplate, decisionTemplate } from '../../src/protocol/control.ts';
import { DAY, HOUR } from '../../src/protocol/time.ts';
import { scratchDir } from '../support/scope.ts';
import { ada, bo, builder, hostedScout, onlyKey, proofBy, requestOf, scout, turnOf } from './fixtures.ts';

const IDLE = 60_000;

function setUp({ agent = hostedScout(), outbox = [], home = new Home(scratchDir()) } = {}) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'performance', 'Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const runs = [];
  const sent = [];
  const runtime = {
    state: () => ({ status: 'running' as const, pid: 1 }),
    start: vi.fn().mockResolvedValue(undefined),
    probe: vi.fn().mockResolvedValue(undefined),
    die: (_detail: string): void => undefined,
    onFollowUp: (_followUp): void => undefined,
    end: vi.fn().mockResolvedValue(undefined),
    run: (turn, control) => new Promise<TurnEnd>((end, fail) => runs.push({ turn, ...control, end, fail })),
  };
  const send = (what) => new Promise<boolean>((confirm) => sent.push({ ...what, confirm }));
  const loadAgent = vi.fn(() => agent);
  const dispatcher = new Dispatcher(
    {
      ownerKeys: () => onlyKey(ada),
      loadAgent,
      createRuntime: (_, { onDeath: die, onFollowUp }) => Object.assign(runtime, { die, onFollowUp }),
      answerSender: { post: ({ text }) => send({ text }), report: (_, outcome) => send(outcome) },
      clock: new AwakeClock(),
      relayTime: () => Date.now(),
      idleMs: IDLE,
      recovery: { restartPause: 1000, restarts: 2, recheck: 10_000 },
      records: openRecords(home, pino({ enabled: false })),
      runHostCommand: vi.fn(),
      log: pino({ enabled: false }),
      onChange: vi.fn(),
    },
    outbox,
  );
  const heartbeat = async (reply: Partial<HeartbeatReply> = {}) => {
    const emptyReply = {
      leaseMs: 15_000,
      directoryVersion: 1,
      agents: null,
      turns: [],
      stop: [],
      denied: [],
      closedFollowUps: [],
      commands: [],
    };
    dispatcher.apply(dispatcher.report(), { ...emptyReply, ...reply });
    await settle();
    return dispatcher.report();
  };
  const finish = async (run: number, end: TurnEnd) => {
    runs[run].end(end);
    await settle();
  };
  const confirm = async (outcome: number, ended = true) => {
    sent[outcome].confirm(ended);
    await settle();
  };
  return { dispatcher, runtime, loadAgent, runs, sent, heartbeat, finish, confirm };
}

const signed = (action: Action, by = ada) => ({
  event: by.sign(commandTemplate(scout.pubkey, action), Date.now()),
  target: scout.pubkey,
  authTag: by === builder ? attest(ada, builder.pubkey) : null,
  action,
});

test('a turn that is handed out twice runs once, and is listed until the relay has its outcome', async () => {
  const { heartbeat, finish, confirm, runs, sent } = setUp();
  const turn = turnOf('look');
  await heartbeat({ turns: [turn] });
  await finish(0, { type: 'text', text: '42\n' });
  expect((await heartbeat({ turns: [turn] })).turns).toMatchObject([{ delivery: turn.delivery }]);
  await confirm(0);
  expect((await heartbeat()).turns).toEqual([]);
  expect(runs).toHaveLength(1);
  expect(sent).toMatchObject([{ text: '42' }]);
});

test.each([
  ['in its thread', 2, true],
  ['beyond `parallel`', 1, false],
])('a turn %s waits until a stopped one has really ended', async (_, parallel, sameThread) => {
  const { heartbeat, finish, runs, sent } = setUp({ agent: hostedScout({ parallel }) });
  const first = turnOf('one');
  const second = turnOf('two', sameThread ? { thread: first.thread } : {});
  await heartbeat({ turns: [first] });
  expect((await heartbeat({ stop: [first], turns: [second] })).turns).toMatchObject([{ delivery: second.delivery }]);
  expect(runs.map(({ signal }) => signal.aborted)).toEqual([true]);
  await finish(0, { type: 'released' });
  expect(runs[1].turn).toBe(second);
  expect(sent).toEqual([]);
});

test('an answer from the outbox is posted even after `stop`, and the next attempt is not run', async () => {
  const turn = turnOf('look');
  const { dispatcher, heartbeat, confirm, runs, sent } = setUp({ outbox: [createOutboxItem(turn, '42')] });
  expect(dispatcher.report().turns).toMatchObject([{ delivery: turn.delivery, attempt: 1 }]);
  await heartbeat({ stop: [turn], turns: [{ ...turn, attempt: 2 }] });
  await confirm(0);
  expect(sent).toMatchObject([{ text: '42' }]);
  expect(runs).toEqual([]);
  expect(dispatcher.report().turns).toEqual([]);
});

test('a turn whose outcome is refused stays listed, and is not run again, until the relay stops it', async () => {
  const { heartbeat, finish, confirm, runs } = setUp();
  const turn = turnOf('look');
  await heartbeat({ turns: [turn] });
  await finish(0, { type: 'text', text: '42' });
  await confirm(0, false);
  expect((await heartbeat({ turns: [turn] })).turns).toHaveLength(1);
  expect((await heartbeat({ stop: [turn] })).turns).toEqual([]);
  expect(runs).toHaveLength(1);
});

test('a saved answer and a request from a disallowed sender never reach the runtime', async () => {
  const { heartbeat, runs, sent } = setUp();
  await heartbeat({
    turns: [turnOf('look', { refusedAnswer: '42' }), turnOf('x', { request: requestOf('bo', proofBy(bo, 'x')) })],
  });
  expect(sent).toMatchObject([{ text: '42' }, { type: 'declined' }]);
  expect(runs).toEqual([]);
});

test('quiet time begins at the last progress, and leaves out time in which the host did not run', async () => {
  const { heartbeat, runs } = setUp();
  await heartbeat({ turns: [turnOf('look')] });
  vi.advanceTimersByTime(5000);
  runs[0].onProgress('grep');
  vi.advanceTimersByTime(3000);
  expect((await heartbeat()).turns).toMatchObject([{ quietMs: 3000, tool: 'grep' }]);
  const thawed = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 3_600_000);
  expect((await heartbeat()).turns[0]?.quietMs).toBeLessThan(4000);
  thawed.mockRestore();
});

test('a runtime ends once it has been idle, and never in a turn', async () => {
  const { heartbeat, finish, runtime } = setUp();
  await heartbeat({ turns: [turnOf('look')] });
  await vi.advanceTimersByTimeAsync(2 * IDLE);
  await finish(0, { type: 'text', text: '42' });
  await vi.advanceTimersByTimeAsync(IDLE - 1);
  expect(runtime.end).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect((await heartbeat()).runtimes).toMatchObject([{ status: 'asleep', pid: null }]);
  expect(runtime.end).toHaveBeenCalledOnce();
});

test('`sleep` releases the turn, is done only when the runtime has ended, and is not run twice', async () => {
  const { heartbeat, finish, runtime, runs, sent } = setUp();
  const sleep = signed('sleep');
  const done = [{ id: sleep.event.id, error: null }];
  await heartbeat({ turns: [turnOf('look')] });
  expect((await heartbeat({ commands: [sleep] })).commandsDone).toEqual([]);
  await finish(0, { type: 'released' });
  expect(sent).toMatchObject([{ type: 'released' }]);
  expect(runtime.end).toHaveBeenCalledOnce();
  expect((await heartbeat({ commands: [sleep], turns: [turnOf('again')] })).commandsDone).toEqual(done);
  expect(runs[1].signal.aborted).toBe(false);
  expect((await heartbeat()).commandsDone).toEqual([]);
});

test('a command fails with its cause if it is not the owner’s, or if the runtime cannot start', async () => {
  const { heartbeat, runtime } = setUp();
  runtime.start.mockRejectedValue(new Error('no such program'));
  const { commandsDone } = await heartbeat({ commands: [signed('start', bo), signed('start')] });
  expect(commandsDone.map(({ error }) => error)).toEqual([expect.stringContaining('owner'), 'no such program']);
  expect(runtime.start).toHaveBeenCalledOnce();
});

test('a command that fails on a full disk says what to do', async () => {
  const { heartbeat, runtime } = setUp();
  runtime.start.mockRejectedValue(new Error('EFBIG: file too large, write'));
  const { commandsDone } = await heartbeat({ commands: [signed('start')] });
  expect(commandsDone).toMatchObject([{ error: expect.stringMatching(/disk is full. Free some space.*EFBIG/) }]);
});

test('a new list of agents ends a runtime only if its agent is gone or has other settings', async () => {
  const { heartbeat, loadAgent, runtime } = setUp();
  const agents = [{ pubkey: scout.pubkey, name: 'scout', stopped: false }];
  await heartbeat({ commands: [signed('start')] });
  loadAgent.mockReturnValue(hostedScout());
  await heartbeat({ agents });
  expect(runtime.end).not.toHaveBeenCalled();
  loadAgent.mockReturnValue(hostedScout({ cwd: '/tmp' }));
  await heartbeat({ agents });
  expect(runtime.end).toHaveBeenCalledOnce();
  const { runtimes } = await heartbeat({ agents: [] });
  expect(runtimes).toMatchObject([{ status: 'asleep' }]);
});

const agentList = (stopped = false) => [{ pubkey: scout.pubkey, name: 'scout', stopped }];

test('a runtime that keeps dying is restarted after growing pauses, and then less often or on `restart`', async () => {
  const { heartbeat, runtime } = setUp();
  await heartbeat({ commands: [signed('start')] });
  for (const pause of [1000, 2000, 100_000]) {
    runtime.start.mockClear();
    runtime.die('exit 7');
    await vi.advanceTimersByTimeAsync(pause - 1);
    expect((await heartbeat()).runtimes[0]?.hold?.reason).toBe(pause > 2000 ? 'crashed' : undefined);
    expect(runtime.start).not.toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(1);
    expect(runtime.start).toHaveBeenCalledOnce();
  }
  runtime.die('exit 8');
  expect((await heartbeat()).runtimes).toMatchObject([{ hold: { reason: 'crashed', detail: 'exit 8' }, restarts: 4 }]);
  expect((await heartbeat({ commands: [signed('restart', builder)] })).runtimes).toMatchObject([{ hold: null }]);
});

test('a stopped agent is started neither by its restart timer nor by a sibling', async () => {
  const { heartbeat, runtime } = setUp();
  await heartbeat({ commands: [signed('start')] });
  runtime.die('exit 7');
  const commands = (['start', 'restart', 'ping', 'stop', 'logs'] as const).map((action) => signed(action, builder));
  const { commandsDone } = await heartbeat({ agents: agentList(true), commands });
  await vi.advanceTimersByTimeAsync(HOUR);
  expect(commandsDone.map(({ error }) => error)).toEqual(Array(5).fill(expect.stringMatching(/stopped|owner/)));
  expect(runtime.start).toHaveBeenCalledOnce();
});

test('a quota hold starts before the turn is released, and ends at the reset even if the machine slept', async () => {
  const { heartbeat, runs, sent, runtime } = setUp();
  await heartbeat({ turns: [turnOf('look')] });
  runs[0].fail(new RuntimeFailure('quota', 'It resets in 3 hours.'));
  const { runtimes } = await heartbeat({ turns: [turnOf('handed out too soon')] });
  expect(runtimes).toMatchObject([{ hold: { reason: 'quota', until: Date.now() + 3 * HOUR }, usage: { turns: 0 } }]);
  expect(sent).toMatchObject([{ type: 'released' }, { type: 'released' }]);
  vi.setSystemTime(Date.now() + 3 * HOUR);
  await vi.advanceTimersByTimeAsync(30_000);
  expect((await heartbeat()).runtimes).toMatchObject([{ hold: null }]);
  expect(runtime.probe).not.toHaveBeenCalled();
});

test('a daily limit counts turns that run, and outlasts the host until the day ends', async () => {
  const options = { agent: hostedScout({ parallel: 2, dailyLimit: { turns: 1 } }), home: new Home(scratchDir()) };
  const { heartbeat, finish, runs, sent } = setUp(options);
  vi.setSystemTime(new Date(2026, 2, 10, 12));
  await heartbeat({ agents: agentList(), turns: [turnOf('one'), turnOf('two')] });
  await finish(0, { type: 'text', text: '42' });
  expect(runs).toHaveLength(1);
  expect(sent).toMatchObject([{ text: '42' }, { type: 'released' }]);

  const next = setUp(options);
  vi.setSystemTime(new Date(2026, 2, 10, 13));
  expect((await next.heartbeat({ agents: agentList() })).runtimes).toMatchObject([{ hold: { reason: 'quota' } }]);
  vi.setSystemTime(Date.now() + DAY);
  expect((await next.heartbeat()).runtimes).toMatchObject([{ hold: null, usage: { turns: 0 } }]);
});

test('a command that one host process received does nothing when it is replayed to the next', async () => {
  const home = new Home(scratchDir());
  const commands = [signed('restart')];
  expect((await setUp({ home }).heartbeat({ commands })).commandsDone).toMatchObject([{ error: null }]);
  const { heartbeat, runtime } = setUp({ home });
  expect((await heartbeat({ commands })).commandsDone).toMatchObject([
    { error: expect.stringContaining('not repeat') },
  ]);
  expect(runtime.start).not.toHaveBeenCalled();
});

test('only the owner decides an approval, for the command shown, and the wait is not quiet time', async () => {
  const { heartbeat, runs } = setUp();
  await heartbeat({ turns: [turnOf('look')] });
  const approved = runs[0].approve({ kind: 'command', command: 'make', directory: '/app' });
  vi.advanceTimersByTime(60_000);
  const [{ approvals, quietMs }] = (await heartbeat()).turns;
  expect(quietMs).toBe(0);
  const approval = (by, shown: string) => ({
    ...signed('approve', by),
    event: by.sign(
      decisionTemplate(scout.pubkey, 'approve', { id: approvals[0].id, command: shown }, false),
      Date.now(),
    ),
  });
  const refused = await heartbeat({ commands: [approval(builder, 'make'), approval(ada, 'make test')] });
  expect(refused.turns).toMatchObject([{ approvals }]);
  expect((await heartbeat({ commands: [approval(ada, 'make')] })).turns).toMatchObject([{ approvals: [], quietMs: 0 }]);
  expect(await approved).toBe(true);
  expect(await runs[0].approve({ kind: 'command', command: 'x'.repeat(100_001), directory: '/app' })).toBe(false);
});

test('a hold that begins while the clock is wrong still lasts the normal time', async () => {
  const { heartbeat, runs, runtime } = setUp();
  await heartbeat({ turns: [turnOf('look')] });
  vi.setSystemTime(Date.now() + HOUR);
  runs[0].fail(new RuntimeFailure('login', 'invalid API key'));
  await settle();
  vi.setSystemTime(Date.now() - HOUR);

  await vi.advanceTimersByTimeAsync(9000);
  expect(runtime.probe).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(2000);
  expect(runtime.probe).toHaveBeenCalledOnce();
});

test('a runtime that never stops starting work cannot make the heartbeat too large', async () => {
  const { heartbeat, runtime } = setUp();
  const turn = turnOf('look');
  await heartbeat({ turns: [turn] });
  const dispose = vi.fn();
  for (let n = 0; n < 60; n++) runtime.onFollowUp({ delivery: turn.delivery, run: vi.fn(), dispose });
  expect([(await heartbeat()).followUps.length, dispose.mock.calls.length]).toEqual([50, 10]);
});
