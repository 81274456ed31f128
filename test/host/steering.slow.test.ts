// People who stop, correct and approve an agent's work, with real processes.
import { describe, expect, test } from 'vitest';
import { decideApproval, sendCommand } from '../../src/client/control.ts';
import { decisionTemplate } from '../../src/protocol/control.ts';
import { addScripted } from '../agents/scripted.ts';
import { isAlive } from '../support/processes.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, untilDelivery } from '../support/workspace.ts';
import { answersOf, noticesOf, statusOf } from './threads.ts';

const workspace = sharedWorkspace({ env: { WILCO_LEASE: '60s', WILCO_BUDGET: '3' } });
const answers = [[{ say: '42' }]];
const busyOnce = [[{ wait: 'never' }], ...answers];
const send = async (text: string, replyTo?: string) =>
  (await workspace.ada.client.send('general', text, { replyTo })).id;

describe('stopping', () => {
  test.each([
    ['cli', (id: string) => workspace.ada.wilco('cancel', id)],
    ['typed', (id: string) => send('@typed !cancel', id)],
  ])('a cancel (%s) interrupts the turn, keeps its session and is not sent as a prompt', async (name, cancel) => {
    const { ada } = workspace;
    const agent = await addScripted(ada, name, busyOnce);
    const id = await send(`@${name} look`);
    const { session } = await agent.turn(1);
    await cancel(id);
    await untilDelivery(ada.client, id, { state: 'cancelled' });
    expect(await noticesOf(ada, id)).toMatchObject([{ notice: 'cancelled' }]);
    expect(await answersOf(ada, await send(`@${name} again`, id), name)).toEqual(['42']);
    expect(agent.turns.map((turn) => turn.session)).toEqual([session, session]);
  });

  test('`!cancel` ends the working delivery and those queued in its thread, for good', async () => {
    const { ada, host } = workspace;
    const queued = await addScripted(ada, 'queued', busyOnce, { type: 'exec' });
    const id = await send('@queued first');
    await queued.turn(1);
    const ids = [id, await send('@queued second', id), await send('@queued third', id)];
    await send('@queued !cancel', id);
    for (const each of ids) await untilDelivery(ada.client, each, { state: 'cancelled' });
    await host.stop();
    await host.start();
    await answersOf(ada, await send('@queued later', id), 'queued');
    expect(queued.turns.map(({ prompt }) => prompt)).toEqual(['@queued first', '@queued later']);
  });

  test('`!shutdown` ends the runtime with a child in its own group, and holds the work until `start`', async () => {
    const { ada } = workspace;
    const parent = await addScripted(ada, 'parent', [[{ startChild: true }, { wait: 'never' }], ...answers]);
    const id = await send('@parent look');
    const pids = [await parent.child(), parent.turns[0].pid];
    await send('@parent !shutdown', id);
    await until('its processes have ended', () => !pids.some(isAlive));
    await untilDelivery(ada.client, id, { state: 'held', reason: 'stopped' });
    await expect(sendCommand(ada.client, parent.pubkey, 'ping')).rejects.toThrow(/the runtime is stopped/);
    await sendCommand(ada.client, parent.pubkey, 'start');
    expect(await answersOf(ada, id, 'parent')).toEqual(['42']);
  });

  test.runIf(process.platform === 'linux')('a daemon ends with the turn that started it', async () => {
    const forker = await addScripted(workspace.ada, 'forker', [[{ startDaemon: true }, { say: '42' }]], {
      type: 'exec',
    });
    await answersOf(workspace.ada, await send('@forker look'), 'forker');
    expect(isAlive(await forker.child())).toBe(false);
  });

  test('two agents that keep mentioning each other stop at the budget, and a person can resume them', async () => {
    const { ada } = workspace;
    const tick = await addScripted(ada, 'tick', [[{ say: '@tock yours' }]]);
    await addScripted(ada, 'tock', [[{ say: '@tick yours' }]]);
    const id = await send('@tick begin');
    const notices = () => noticesOf(ada, id);
    await until('the chain is held', notices, (seen) => seen.length > 0);
    expect(await notices()).toMatchObject([{ notice: 'budget' }]);
    const before = tick.turns.length;
    await ada.wilco('resume', id);
    await until('it is held again', notices, (seen) => seen.length === 2);
    expect(tick.turns.length).toBeGreaterThan(before);
  });
});

describe('sessions', () => {
  test.each(['resume', 'load', 'none'])('a thread continues after a sleep, when session support is %s', async (how) => {
    const { ada } = workspace;
    const name = `by-${how}`;
    const turns = [[{ say: 'noted' }], [{ recall: 'code is \\d' }]];
    const agent = await addScripted(ada, name, turns, { env: { SCRIPTED_RESUMES: how } });
    const id = await send(`@${name} the code is 7`);
    await answersOf(ada, id, name);
    await sendCommand(ada.client, agent.pubkey, 'sleep');
    expect(await answersOf(ada, await send(`@${name} which?`, id), name)).toEqual(['noted', 'code is 7']);
    const [first, second] = agent.turns;
    expect(second.mode).toBe('default');
    expect(second.session === first.session).toBe(how !== 'none');
    expect(second.prompt.includes('code is 7')).toBe(how === 'none');
  });

  test('`!rotate` continues in a new session, which is given the thread', async () => {
    const rotor = await addScripted(workspace.ada, 'rotor', busyOnce);
    const id = await send('@rotor look');
    const { session } = await rotor.turn(1);
    await send('@rotor !rotate', id);
    expect(await answersOf(workspace.ada, id, 'rotor')).toEqual(['42']);
    expect(rotor.turns[1]).toMatchObject({ prompt: expect.stringContaining('@rotor look') });
    expect(rotor.turns[1].session).not.toBe(session);
  });

  test('`send --now` interrupts one turn and continues in its session, and a parallel turn is unaffected', async () => {
    const { ada } = workspace;
    const turns = [[{ wait: 'go' }, { say: 'beside' }], [{ startTool: 'make' }, { wait: 'never' }], ...answers];
    const nimble = await addScripted(ada, 'nimble', turns, { parallel: 2 });
    const beside = await send('@nimble other work');
    await nimble.turn(1);
    const id = await send('@nimble paint it red');
    const { session, pid } = await nimble.turn(2);
    const correction = await ada.wilco('send', 'general', '@nimble no, blue', '--reply-to', id, '--now');
    expect(await answersOf(ada, correction.id, 'nimble')).toEqual(['42']);
    await untilDelivery(ada.client, id, { state: 'answered' });
    expect(nimble.turns[2]).toMatchObject({ session, pid, prompt: expect.stringContaining('no, blue') });
    nimble.open('go');
    expect(await answersOf(ada, beside, 'nimble')).toEqual(['beside']);
  });

  test('a correction follows the request on the standard input of a command', async () => {
    const { ada } = workspace;
    const plain = await addScripted(ada, 'plain', busyOnce, { type: 'exec' });
    const id = await send('@plain red');
    await plain.turn(1);
    await ada.wilco('send', 'general', '@plain blue', '--reply-to', id, '--now');
    expect(await plain.turn(2)).toMatchObject({
      prompt: '@plain red\n\n@plain blue',
      context: { corrections: [{ text: '@plain blue' }] },
    });
  });
});

describe('approvals', () => {
  const requestOf = (agent: string) =>
    until(`${agent} asks`, async () =>
      (await workspace.ada.client.call('approvals.list', {})).find((request) => request.agent === agent),
    );

  test("the owner sees the exact command, and only the owner's choice reaches the agent", async () => {
    const { ada } = workspace;
    const bo = await workspace.addPerson('bo');
    await addScripted(ada, 'cleaner', [[{ ask: { command: 'rm -r build' } }]]);
    const id = await send('@cleaner tidy');
    await untilDelivery(ada.client, id, { state: 'working', reason: 'approval' });
    const [request] = await ada.wilco('approvals');
    expect(request).toMatchObject({ agent: 'cleaner', command: 'rm -r build' });
    const { pubkey } = await statusOf(ada, 'cleaner');
    await expect(bo.client.publish(decisionTemplate(pubkey, 'approve', request, false))).rejects.toThrow(/only ada/);
    await ada.wilco('approve', request.id);
    expect(await answersOf(ada, id, 'cleaner')).toEqual(['id-allow_once']);
  });

  test('`--always` allows that command from then on, but not a second one on its line', async () => {
    const { ada } = workspace;
    const steps = ['npm test', 'npm test', 'npm test; rm -r ~'].map((command) => ({ ask: { command } }));
    await addScripted(ada, 'tester', [steps]);
    const id = await send('@tester go');
    await ada.wilco('approve', (await requestOf('tester')).id, '--always');
    const second = await requestOf('tester');
    expect(second.command).toBe('npm test; rm -r ~');
    await ada.wilco('deny', second.id);
    expect(await answersOf(ada, id, 'tester')).toEqual(['id-allow_once id-allow_once id-reject_once']);
  });

  test('a runtime that goes silent at a denial is asked for its answer, and one that insists fails at once', async () => {
    const { ada } = workspace;
    const silent = [{ askSilently: { command: 'make deploy' } }];
    await addScripted(ada, 'sulky', [silent, [{ say: 'not deployed' }], silent]);
    const denied = async () => {
      const id = await send('@sulky deploy');
      await decideApproval(ada.client, (await requestOf('sulky')).id, 'deny');
      return id;
    };
    expect(await answersOf(ada, await denied(), 'sulky')).toEqual(['not deployed']);
    const { circumstances } = await untilDelivery(ada.client, await denied(), { state: 'failed', attempt: 1 });
    expect(circumstances.detail).toContain('denied: make deploy');
  });

  test('an approval request ends with its attempt', async () => {
    const { ada } = workspace;
    const { pubkey } = await addScripted(ada, 'mortal', [[{ ask: { command: 'make' } }]]);
    const id = await send('@mortal go');
    const first = await requestOf('mortal');
    await sendCommand(ada.client, pubkey, 'restart');
    const second = await until(
      'it asks again',
      () => requestOf('mortal'),
      (request) => request.id !== first.id,
    );
    await expect(decideApproval(ada.client, first.id, 'approve')).rejects.toThrow();
    await decideApproval(ada.client, second.id, 'deny');
    expect(await answersOf(ada, id, 'mortal')).toEqual(['id-reject_once']);
  });

  test("the owner can run another person's declined ask, once", async () => {
    const { ada } = workspace;
    const cy = await workspace.addPerson('cy');
    await addScripted(ada, 'picky', answers, { type: 'exec' });
    const declined = async () => {
      const { id } = await cy.client.send('general', '@picky look');
      return untilDelivery(ada.client, id, { state: 'declined' });
    };
    const { id, message } = await declined();
    await ada.wilco('retry', id);
    expect(await answersOf(ada, message, 'picky')).toEqual(['42']);
    expect((await declined()).reason).toBe('not_allowed');
  });
});
