// The relay's side of a pull request, with a host that reports by hand.
import { expect, test } from 'vitest';
import { discard } from '../../src/client/tasks.ts';
import { NO_PULL_REQUEST_YET } from '../../src/protocol/pull-requests.ts';
import { onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { threadOf } from '../support/workspace.ts';
import { addRevision, branchOf, commitOf } from '../tasks/manual-revisions.ts';

const URL = 'https://github.example/acme/app/pull/7';
const OPEN = { ...NO_PULL_REQUEST_YET, state: 'open', number: 7, url: URL, revision: commitOf('+a') };
const comment = (id: number) => ({ key: `comment:${id}`, type: 'comment', from: 'grace', text: `SECRET ${id}` });

onBothEngines('pull requests', (engine) => {
  async function setUp(timers = {}) {
    const relay = await relayOn(engine, { timers });
    const [cy, host] = [await relay.person('cy'), await createManualHost(relay)];
    await host.place('builder');
    await host.beat();
    const ada = relay.ada.wilco;
    const { id } = await ada.send('general', '@builder fix the login\nIt fails on Mondays.');
    const turn = await host.take();
    await addRevision(host, turn, '+a');
    await host.answer(turn, 'Done.');
    const branch = { task: id, branch: branchOf(turn).id };
    return {
      ...{ relay, ada, cy, host, id, branch },
      report: (changes = {}, feedback = [], by = host) =>
        by.call('pullRequest', { ...branch, pullRequest: { ...OPEN, ...changes }, feedback }),
      get: (wilco = ada) => wilco.call('tasks.get', { id }),
      notices: async () =>
        (await threadOf(ada, id)).slice(2).flatMap(({ from, text }) => (from === 'builder' ? [] : text)),
    };
  }

  test("feedback is one external turn however often it is reported, and is held once the chain's budget is spent", async () => {
    const { ada, host, id, report, get, notices } = await setUp({ budget: 1 });
    for (const _ of [1, 2]) await report({}, [comment(1), comment(2)]);
    const turn = await host.take();
    expect(turn).toMatchObject({
      ...{ thread: id, external: 'pull_request', followsFeedback: true },
      automatic: { type: 'feedback', feedback: [comment(1), comment(2)] },
    });
    await host.answer(turn, 'Changed.');
    expect((await host.beat()).turns).toEqual([]);
    expect(await notices()).toEqual([
      `Pull request #7 is open: <${URL}>`,
      'Pull request #7 has 2 new comments, for builder.',
    ]);

    await report({}, [comment(2), comment(3)]);
    expect(await get()).toMatchObject({ state: 'blocked', waitsFor: ['ada'] });
    expect((await host.beat()).turns).toEqual([]);
    await ada.call('resume', { id });
    expect((await host.take()).automatic?.feedback).toEqual([comment(3)]);
  });

  test("a person's commits cost no ask and are not external, and a close ends the feedback that waits", async () => {
    const { ada, host, report, get, notices } = await setUp({ budget: 0 });
    await report({}, [{ key: 'commits:1', type: 'commits', from: '', text: '' }]);
    const merge = await host.take();
    expect([merge.automatic?.type, merge.external, merge.followsFeedback]).toEqual(['merge', undefined, undefined]);
    await host.finish(merge, { type: 'final', events: [] });

    await report({}, [comment(1)]);
    await report({ state: 'closed' });
    expect((await notices()).at(-1)).toContain('Pull request #7 was closed without being merged');
    const task = await get();
    expect(task).toMatchObject({ state: 'review', pullRequest: { state: 'closed' } });
    await report();
    await host.beat([], { mode: 'goodbye' });
    await discard(ada, task, task.branches[0]);
    expect((await notices()).slice(-2)).toEqual([
      `Pull request #7 is open again: <${URL}>`,
      'ada discarded `wilco/work`. Pull request #7 stays open.',
    ]);
  });

  test('commits do cost an ask while the task pushes by itself', async () => {
    const { host, report, get } = await setUp({ budget: 0 });
    await report({ autoPush: true }, [{ key: 'commits:1', type: 'commits', from: '', text: '' }]);
    expect(await get()).toMatchObject({ state: 'blocked', waitsFor: ['ada'] });
    expect((await host.beat()).turns).toEqual([]);
  });

  test('only a problem that needs the owner blocks the task, and its details are for those who may read the patch', async () => {
    const { relay, cy, host, id, branch, report, get } = await setUp();
    await report({ problem: { code: 'rate_limit', cause: 'Later.', fix: 'Wait.' } });
    expect(await get()).toMatchObject({ state: 'review', pullRequest: { problem: { cause: 'Later.' } } });

    const checks = { status: 'failed', total: 1, failed: [{ name: 'SECRET', url: null }] };
    await report({ checks, problem: { code: 'login', cause: 'SECRET', fix: 'SECRET' } }, [comment(1)]);
    await host.answer(await host.take(), 'Changed.');
    expect(await get()).toMatchObject({ state: 'blocked', waitsFor: ['ada'], pullRequest: { checks } });
    const calls = ['tasks.get', 'tasks.list', 'why', 'deliveries', 'needs', 'inbox'] as const;
    const seen = await Promise.all([...calls.map((name) => cy.wilco.call(name, { id })), threadOf(cy.wilco, id)]);
    expect(seen[0]).toMatchObject({ pullRequest: { checks: { status: 'failed' }, problem: { code: 'login' } } });
    expect(JSON.stringify(seen)).not.toContain('SECRET');

    const other = await createManualHost(relay, cy);
    const described = { ...branch, revision: OPEN.revision };
    await expect(report({}, [], other)).rejects.toMatchObject({ code: 'auth_error' });
    await expect(other.call('description', described)).rejects.toMatchObject({ code: 'auth_error' });
    expect((await host.call('description', described)).request).toBe('@builder fix the login\nIt fails on Mondays.');
    await expect(report({ url: 'javascript:alert(1)' })).rejects.toMatchObject({ code: 'user_error' });

    await host.beat([], { mode: 'goodbye' });
    expect((await get()).pullRequest?.problem).toMatchObject({
      code: 'offline',
      fix: expect.stringContaining('wilco up'),
    });
  });
});
