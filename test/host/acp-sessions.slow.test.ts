// An ACP runtime with a real process, and no relay.
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Home } from '../../src/home/home.ts';
import { AwakeClock } from '../../src/host/core/clock.ts';
import { AcpRuntime } from '../../src/host/runtimes/acp/runtime.ts';
import { ProcessTracker } from '../../src/host/runtimes/process/process-tracker.ts';
import type { FollowUp } from '../../src/host/runtimes/runtime.ts';
import { Script, type Step } from '../agents/scripted.ts';
import { scratchDir } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { controlOf } from './control.ts';
import { ada, builder, hostedScout, proofBy, requestOf, turnOf } from './fixtures.ts';

function setUp(turns: Step[][]) {
  const script = new Script(scratchDir(), turns);
  const [home, clock, log] = [new Home(join(script.dir, '.wilco')), new AwakeClock(), pino({ enabled: false })];
  const followUps: FollowUp[] = [];
  const runtime = new AcpRuntime({
    agent: hostedScout({ cwd: script.dir, runtime: Script.runtime('acp') }),
    home,
    clock,
    log,
    processTracker: new ProcessTracker(home, clock, log),
    onChange: vi.fn(),
    onDeath: vi.fn(),
    onFollowUp: (followUp) => followUps.push(followUp),
  });
  onTestFinished(() => runtime.end());
  return { script, runtime, followUps };
}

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
  expect(approve.mock.calls).toEqual([['make']]);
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
