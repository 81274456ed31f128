// The two runtimes with real processes, and no relay.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Home } from '../../src/home/home.ts';
import { AwakeClock } from '../../src/host/core/clock.ts';
import { AcpRuntime } from '../../src/host/runtimes/acp/runtime.ts';
import { createDirectExecutor } from '../../src/host/runtimes/direct-executor.ts';
import { runtimeEnvironment } from '../../src/host/runtimes/environment.ts';
import { ExecRuntime } from '../../src/host/runtimes/exec.ts';
import { checkProgram } from '../../src/host/runtimes/process/launch-checks.ts';
import { findProcessFamily } from '../../src/host/runtimes/process/process-table.ts';
import { ProcessTracker } from '../../src/host/runtimes/process/process-tracker.ts';
import { type RuntimeType, Script, type Step } from '../agents/scripted.ts';
import { isAlive } from '../support/processes.ts';
import { scratchDir } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { controlOf } from './control.ts';
import { answerFrom, contextMessage, hostedScout, turnOf } from './fixtures.ts';

/** `turns` is a script, or a command line of its own. */
function setUp(type: RuntimeType, turns: Step[][] | string) {
  const script = new Script(scratchDir(), typeof turns === 'string' ? [] : turns);
  const home = new Home(join(script.dir, '.wilco'));
  const agent = hostedScout({
    cwd: script.dir,
    sandbox: false,
    runtime: typeof turns === 'string' ? { type, command: turns } : Script.runtime(type),
  });
  const [clock, log] = [new AwakeClock(), pino({ enabled: false })];
  const deps = {
    agent,
    home,
    executor: createDirectExecutor(home, agent),
    clock,
    log,
    processTracker: new ProcessTracker(home, clock, log),
    onChange: vi.fn(),
    onDeath: vi.fn(),
    onFollowUp: vi.fn(),
    onBackgroundWork: vi.fn(),
  };
  const runtime = type === 'acp' ? new AcpRuntime(deps) : new ExecRuntime(deps);
  onTestFinished(() => runtime.end());
  const interruption = new AbortController();
  const onProgress = vi.fn();
  const run = (turn = turnOf('look'), signal = interruption.signal) =>
    runtime.run(turn, { ...controlOf(), signal, onProgress });
  return { script, home, runtime, run, onProgress, interrupt: () => interruption.abort() };
}

const never = new AbortController().signal;

describe.each(['acp', 'exec'] as const)('%s', (type) => {
  test('an interrupted turn ends with all its descendants, even if it ignores the cancel and SIGTERM', async () => {
    const { script, runtime, run, interrupt } = setUp(type, [[{ startChild: true }, { say: 'half' }, { hang: true }]]);
    const running = run();
    const pids = [await script.child(), script.turns[0].pid];
    interrupt();
    expect(await running).toEqual({ type: 'released' });
    expect(pids.filter(isAlive)).toEqual([]);
    expect(runtime.state()).toEqual({ status: 'asleep', pid: null });
  });

  test('standard error goes to the log of the agent', async () => {
    const { home, run } = setUp(type, [[{ complain: 'low on ink' }, { say: 'ok' }]]);
    expect(await run()).toEqual({ type: 'text', text: 'ok' });
    await until('it is logged', () => readFileSync(home.path('logs/agent-scout.log'), 'utf8') === 'low on ink\n');
  });
});

describe('exec', () => {
  test('gets the text exactly, and the rest in variables and a file', async () => {
    const { script, run } = setUp('exec', [[{ say: 'ok' }]]);
    const turn = turnOf('$(date) "and" `id`\n\n', { context: [contextMessage('bo', 'earlier')] });
    await run(turn);
    expect(script.turns).toMatchObject([
      {
        prompt: turn.request?.text,
        env: { WILCO_AGENT: 'scout', WILCO_FROM: 'ada', WILCO_THREAD: turn.thread, WILCO_ATTEMPT: '1' },
        context: { request: { from: 'ada' }, context: [{ from: 'bo', text: 'earlier' }] },
      },
    ]);
  });

  test('gets results as text', async () => {
    const end = await setUp('exec', 'cat').run(turnOf('ship it', { results: [answerFrom('builder', 'built')] }));
    expect(end).toEqual({ type: 'text', text: 'builder answered:\nbuilt\n' });
  });

  test.each([
    ['echo half; echo no disk >&2; exit 3', 'the command exited with code 3: no disk', false],
    ['kill -9 $$', 'the command was killed by SIGKILL', true],
    [`sh -c 'kill -9 $$'; exit $?`, expect.stringContaining('killed by SIGKILL'), true],
  ])('`%s` is an error', async (command, detail, retry) => {
    expect(await setUp('exec', command).run()).toEqual({ type: 'error', detail, retry });
  });

  test('a command that reads no input and leaves a child on its pipes still answers, and the child ends', async () => {
    const end = await setUp('exec', 'sleep 120 & echo $!').run(turnOf('x'.repeat(200_000)));
    expect(end).toEqual({ type: 'text', text: expect.stringMatching(/^\d+\n$/) });
    expect(isAlive(Number(end.text))).toBe(false);
  });
});

describe('acp', () => {
  test('the answer is the text after the last tool call, without thoughts or notices', async () => {
    const steps = [
      { say: 'Checking' },
      { tool: 'df' },
      { think: 'hm' },
      { say: 'Disk ' },
      { say: 'is full' },
      { notice: '!' },
    ];
    const { run, onProgress, script } = setUp('acp', [steps]);
    expect(await run()).toEqual({ type: 'text', text: 'Disk is full' });
    const tools = onProgress.mock.calls.map(([tool]) => tool);
    expect(tools).toContain('df');
    expect(tools.at(-1)).toBeNull();
    expect(script.turns[0].mode).toBe('default');
  });

  test('a runtime whose messages have no ids still gives an answer', async () => {
    expect(await setUp('acp', [[{ notice: '4' }, { notice: '2' }]]).run()).toEqual({ type: 'text', text: '42' });
  });

  test('a failed prompt and a crash are errors that say why, and the next turn works', async () => {
    const { run, script } = setUp('acp', [
      [{ say: 'half' }, { fail: 'overloaded' }],
      [{ complain: 'oops' }, { exit: 7 }],
      [{ say: 'ok' }],
    ]);
    await expect(run()).rejects.toThrow('the runtime failed: overloaded');
    await expect(run()).rejects.toThrow('the runtime failed: it exited with code 7: oops');
    expect(await run()).toEqual({ type: 'text', text: 'ok' });
    expect(new Set(script.turns.map(({ pid }) => pid)).size).toBe(2);
  });

  test('a program that is no ACP server cannot start, and says why', async () => {
    const { runtime, run } = setUp('acp', 'echo log in first >&2; exit 2');
    await expect(runtime.start(never)).rejects.toThrow('cannot start: it exited with code 2: log in first');
    await expect(run()).rejects.toThrow('cannot start');
  });

  test('a turn can be interrupted while the handshake hangs', async () => {
    const { runtime, run, interrupt } = setUp('acp', 'sleep 120');
    const running = run();
    const pid = await until('it is starting', () => runtime.state().pid);
    interrupt();
    expect(await running).toEqual({ type: 'released' });
    expect(isAlive(pid)).toBe(false);
  });

  test('a turn that is released because another would not end is no error', async () => {
    const { script, run, interrupt } = setUp('acp', [[{ hang: true }], [{ wait: 'never' }]]);
    const hung = run();
    await script.turn(1);
    const bystander = run(turnOf('other'), never);
    await script.turn(2);
    interrupt();
    expect(await Promise.all([hung, bystander])).toEqual([{ type: 'released' }, { type: 'released' }]);
  });

  test('a tool that outlives a cancel is ended with the process', async () => {
    const { script, run, interrupt } = setUp('acp', [[{ startTool: 'make' }, { startChild: true }, { wait: 'never' }]]);
    const running = run();
    const child = await script.child();
    interrupt();
    await running;
    expect(isAlive(child)).toBe(false);
  });

  test('the sessions of old threads are closed', async () => {
    const { script, run } = setUp('acp', [[{ say: 'ok' }]]);
    for (let thread = 0; thread < 17; thread++) await run();
    expect(await until('one is closed', () => script.recorded('closed')[0])).toBe(script.turns[0].session);
  });

  test('grants reads and edits inside its directory, and nothing else', async () => {
    const granted = [
      { kind: 'read', path: 'script.json' },
      { kind: 'edit', path: 'new/..file' },
    ];
    const rejected = [
      { kind: 'execute', path: 'script.json' },
      { kind: 'edit' },
      ...['../x', 'out/x', 'out/../x', 'nowhere', '.wilco/keys/host.key', '~/x'].map((path) => ({
        kind: 'edit',
        path,
      })),
    ];
    const { script, run } = setUp('acp', [[...granted, ...rejected].map((ask) => ({ ask }))]);
    const elsewhere = scratchDir();
    symlinkSync(elsewhere, join(script.dir, 'out'));
    symlinkSync(join(elsewhere, 'missing'), join(script.dir, 'nowhere'));
    const text = 'id-allow_once '.repeat(granted.length) + 'id-reject_once '.repeat(rejected.length);
    expect(await run()).toEqual({ type: 'text', text: text.trimEnd() });
  });
});

test("a runtime's environment has none of the host's keys, and the launcher first on PATH", () => {
  const secrets = { WILCO_PRIVATE_KEY: 'k', BUZZ_PRIVATE_KEY: 'k', WILCO_AUTH_TAG: 't', WILCO_DATABASE: 'postgres://' };
  const agent = hostedScout({ cwd: '/code', env: { MODEL: 'm' } });
  const env = runtimeEnvironment(new Home('/w'), agent, { ...secrets, PATH: '/bin', LANG: 'C' });
  expect(env).toEqual({
    PATH: '/w/bin:/bin',
    LANG: 'C',
    MODEL: 'm',
    PWD: '/code',
    WILCO_AGENT: 'scout',
    WILCO_HOST_HOME: '/w',
  });
});

test('a command is refused only if its first program is surely missing', () => {
  const cwd = scratchDir();
  mkdirSync(join(cwd, 'dir'));
  const check = (command: string) => () =>
    checkProgram({ cwd, runtime: { type: 'exec', command } }, { PATH: '/usr/bin:/bin' });
  for (const command of [
    'cat',
    'exit 3',
    "'/bin/sh' -c :",
    'A=1 cat',
    '(cat)',
    '{ cat; }',
    'f() { :; }; f',
    '$X',
    'wilco report',
  ]) {
    expect(check(command), command).not.toThrow();
  }
  expect(check('no-such-program | cat')).toThrow('no program no-such-program on the PATH (/usr/bin:/bin)');
  expect(check('./dir')).toThrow(`no program ./dir that can be run from ${cwd}`);
});

test('a process family includes orphans in its groups, but not a process that reuses a pid', () => {
  const row = (pid: number, parent: number, group: number, started = 'then') => ({ pid, parent, group, started });
  const table = [row(10, 1, 10), row(11, 10, 11), row(12, 1, 11), row(20, 1, 20, 'later'), row(21, 20, 20)];
  expect(findProcessFamily(table, [row(10, 0, 0), row(20, 0, 0)]).map(({ pid }) => pid)).toEqual([10, 11, 12]);
});
