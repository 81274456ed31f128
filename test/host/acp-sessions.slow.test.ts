// An ACP runtime with a real process, and no relay.
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Home } from '../../src/home/home.ts';
import { AwakeClock } from '../../src/host/core/clock.ts';
import { AcpRuntime } from '../../src/host/runtimes/acp/runtime.ts';
import { createDirectExecutor } from '../../src/host/runtimes/direct-executor.ts';
import { ProcessTracker } from '../../src/host/runtimes/process/process-tracker.ts';
import type { FollowUp } from '../../src/host/runtimes/runtime.ts';
import { PLAN_APPROVED, planQuestion } from '../../src/protocol/questions.ts';
import { Script, type Step } from '../agents/scripted.ts';
import { scratchDir } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { controlOf } from './control.ts';
import { ada, builder, hostedScout, proofBy, requestOf, turnOf } from './fixtures.ts';

function setUp(turns: Step[][], env = {}) {
  const script = new Script(scratchDir(), turns);
  const [home, clock, log] = [new Home(join(script.dir, '.wilco')), new AwakeClock(), pino({ enabled: false })];
  const followUps: FollowUp[] = [];
  const agent = hostedScout({ cwd: script.dir, runtime: Script.runtime('acp'), env, sandbox: false });
  const runtime = new AcpRuntime({
    agent,
    home,
    executor: createDirectExecutor(home, agent),
    clock,
    log,
    processTracker: new ProcessTracker(home, clock, log),
    onChange: vi.fn(),
    onDeath: vi.fn(),
    onBackgroundWork: vi.fn(),
    onFollowUp: (followUp) => followUps.push(followUp),
  });
  onTestFinished(() => runtime.end());
  return { script, runtime, followUps };
}

const CLAUDE = { SCRIPTED_NAME: '@agentclientprotocol/claude-agent-acp' };
const task = (asyncTaskId: string, taskType: string) => ({
  update: { sessionUpdate: 'async_task_spawned', asyncTaskId, taskType },
});
const done = (asyncTaskId: string) => ({
  update: { sessionUpdate: 'async_task_state_update', asyncTaskId, state: 'completed' },
});

test('the slash commands are listed before any turn, and from then on without a process', async () => {
  const { runtime } = setUp([]);
  const { signal } = controlOf();
  const commands = [{ name: 'tidy', description: 'Tidies up', hint: 'when' }];
  expect(await runtime.slashCommands(signal)).toEqual(commands);
  await runtime.end();
  expect(await runtime.slashCommands(signal)).toEqual(commands);
  expect(runtime.state().status).toBe('asleep');
});

test("a prompt waits for the session's own work, and asks for its approvals meanwhile", async () => {
  const later = [{ wait: 'built' }, { askSilently: { command: 'make' } }, { say: 'PASSED' }];
  const { script, runtime, followUps } = setUp([[{ later }, { say: 'Started.' }], [{ say: 'The answer.' }]]);
  const first = turnOf('build');
  await runtime.run(first, controlOf());
  script.open('built');
  const followUp = await until('it works by itself', () => followUps[0]);
  expect([followUp.delivery, runtime.hasBackgroundWork()]).toEqual([first.delivery, true]);

  const approve = vi.fn(async () => true);
  const second = turnOf('and?', { thread: first.thread });
  expect(await runtime.run(second, { ...controlOf(), approve })).toEqual({ type: 'text', text: 'The answer.' });
  expect(approve.mock.calls).toMatchObject([[{ command: 'make' }]]);
  expect(await followUp.run(controlOf())).toEqual({ type: 'text', text: 'PASSED' });
  expect(runtime.hasBackgroundWork()).toBe(false);
});

test('a slash command is not run for a workflow, nor for an agent that the relay calls the owner', async () => {
  const { script, runtime } = setUp([[{ say: 'Tidied.' }]]);
  const briefing = { folder: script.dir, paths: {}, memory: { core: null }, needsSeparateSession: false };
  const run = (request) => runtime.run({ ...turnOf('/tidy', { request }), briefing }, controlOf());
  const own = requestOf('ada', proofBy(ada, '/tidy'));
  const refusal = { text: expect.stringContaining('I did not run /tidy') };
  expect(await run({ ...own, workflow: {} })).toMatchObject(refusal);
  expect(await run({ ...own, proofs: [proofBy(builder, '/tidy', ada)] })).toMatchObject(refusal);
  expect(script.turns).toEqual([]);
  expect(await run(own)).toMatchObject({ text: 'Tidied.' });
});

test("a task's report is for the turn that started it, and shows what its subagent did", async () => {
  const later = [{ wait: 'built' }, { tool: 'grep' }, done('b'), task('t', 'turn'), { say: 'PASSED' }, done('t')];
  const turns = [[task('b', 'agent'), { later }, { say: 'Started.' }], [{ say: 'Not yet.' }]];
  const { script, runtime, followUps } = setUp(turns, CLAUDE);
  const first = turnOf('build');
  await runtime.run(first, controlOf());
  await runtime.run(turnOf('and?', { thread: first.thread }), controlOf());
  script.open('built');
  const followUp = await until('it works by itself', () => followUps[0]);
  const control = controlOf();
  expect([followUp.delivery, await followUp.run(control)]).toEqual([first.delivery, { type: 'text', text: 'PASSED' }]);
  expect(control.onStep).toHaveBeenCalledWith(expect.objectContaining({ title: 'grep' }));
});

test('a task that ends during a later turn is reported, and one that ends in its own turn is not', async () => {
  const starts = [task('quick', 'shell'), done('quick'), task('slow', 'shell'), { say: 'Started.' }];
  const { runtime, followUps } = setUp([starts, [done('slow'), { say: 'Sunny.' }]]);
  const first = turnOf('build');
  await runtime.run(first, controlOf());
  await runtime.run(turnOf('how is the weather?', { thread: first.thread }), controlOf());
  const followUp = await until('it is reported', () => followUps[0]);
  const control = controlOf();
  expect(await followUp.run(control)).toMatchObject({ text: expect.stringContaining('left running has finished') });
  expect(followUp.delivery).toBe(first.delivery);
  expect(control.onStep).toHaveBeenCalledOnce();
});

test.each([
  [
    'a plan that is refused',
    [{ say: 'Here is my plan.' }, { askSilently: { kind: 'switch_mode', rawInput: { plan: 'Rewrite it.' } } }],
    'my plan was not approved, and I cannot revise it in the background',
  ],
  ["the provider's error", [{ failQuietly: 'Bad key sk-12ab' }], 'my runtime or its model provider failed'],
])('background work that ends in %s says so', async (_, steps, why) => {
  const later = [{ wait: 'built' }, task('t', 'turn'), ...steps, done('t')];
  const { script, runtime, followUps } = setUp([[{ later }, { say: 'Started.' }]]);
  await runtime.run(turnOf('build'), controlOf());
  script.open('built');
  const followUp = await until('it works by itself', () => followUps[0]);
  expect(await followUp.run({ ...controlOf(), ask: async () => ({ changes: 'Do less.' }) })).toMatchObject({
    text: `I could not finish the work that I left running: ${why}. Ask me again to pick it up.`,
  });
});

test("a plan that arrives after Claude's request to approve it is still put to a person as a plan", async () => {
  const askEarly = { kind: 'switch_mode', rawInput: { plan: 'Rewrite it.' } };
  const { runtime } = setUp([[{ askEarly }, { say: 'Done.' }]], CLAUDE);
  const control = { ...controlOf(), approve: vi.fn(), ask: vi.fn(async () => PLAN_APPROVED) };
  expect(await runtime.run(turnOf('plan it'), control)).toMatchObject({ text: 'Done.' });
  expect(control.ask).toHaveBeenCalledExactlyOnceWith(planQuestion('Rewrite it.'));
  expect(control.approve).not.toHaveBeenCalled();
});
