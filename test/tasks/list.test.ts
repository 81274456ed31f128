import { expect, test } from 'vitest';
import { localClock } from '../../src/cli/text/layout.ts';
import { taskListLines } from '../../src/cli/text/task-list.ts';
import type { Wilco } from '../../src/client/wilco.ts';
import type { Input } from '../../src/protocol/operations/index.ts';
import { groupTasks } from '../../src/protocol/task-groups.ts';
import { formatTaskCost, nextStepOf } from '../../src/protocol/task-status.ts';
import { onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { makeTask, OPEN_PULL_REQUEST } from './list-support.ts';

async function groupsFor(wilco: Wilco, input: Input<'tasks.overview'> = {}) {
  const [{ tasks }, { me }] = [await wilco.call('tasks.overview', input), await wilco.call('me', {})];
  return Object.fromEntries(groupTasks(tasks, me.name).map(([group, all]) => [group, all.map(({ title }) => title)]));
}

const finishedFor = async (wilco: Wilco, input: Input<'tasks.finished'> = {}) =>
  (await wilco.call('tasks.finished', input)).tasks;

onBothEngines('lists of tasks', (engine) => {
  async function setUp() {
    const relay = await relayOn(engine);
    const [bo, host] = [await relay.person('bo'), await createManualHost(relay)];
    const builder = await host.place('builder', { respondTo: 'anyone' });
    await host.place('scout', { respondTo: 'anyone' });
    await host.beat();
    return { relay, ada: relay.ada.wilco, bo: bo.wilco, host, builder };
  }

  test('are grouped by whose move it is for each person, each with what moves it on', async () => {
    const { ada, bo, host } = await setUp();
    await makeTask(host, ada, '@builder landed', 'landed');
    await makeTask(host, ada, '@builder failed', 'failed');
    await makeTask(host, bo, '@builder review', 'review');
    const { turn } = await makeTask(host, bo, '@builder approval', 'working');
    const approvals = [{ id: 'a'.repeat(64), command: 'make SECRET' }];
    await ada.send('general', '@scout working');
    await host.beat([], { turns: [{ ...turn, quietMs: 0, tool: null, approvals }] });

    const same = { working: ['working'], finished: ['failed', 'landed'] };
    expect(await groupsFor(ada)).toEqual({ needsMe: ['approval', 'review'], ...same });
    expect(await groupsFor(bo)).toEqual({ waiting: ['approval', 'review'], ...same });
    const { tasks } = await ada.call('tasks.overview', {});
    expect(tasks.map((it) => nextStepOf(it, 'ada')?.type)).toEqual(['approve', 'land', undefined, 'retry', undefined]);
    expect(JSON.stringify(await bo.call('tasks.overview', {}))).not.toContain('SECRET');
    expect((await ada.call('tasks.overview', { limit: 1 })).truncated).toEqual(['needsMe', 'finished']);
  });

  test('agree with "Needs you" and the inbox about whose move it is', async () => {
    const { relay, ada, host } = await setUp();
    const cy = await relay.person('cy');
    async function expectToNeed(wilco: Wilco, titles: string[]) {
      const lists = [await wilco.call('needs', {}), await wilco.call('inbox', {})];
      const seen = lists.map(({ tasks }) => tasks.map(({ title }) => title));
      expect([(await groupsFor(wilco)).needsMe ?? [], ...seen]).toEqual([titles, titles, titles]);
    }
    const { id, branch, revision } = await makeTask(host, ada, '@builder a change', 'review');
    for (const status of ['running', 'passed'] as const) {
      const pullRequest = { ...OPEN_PULL_REQUEST, revision, checks: { status, total: 1, failed: [] } };
      await host.call('pullRequest', { task: id, branch, pullRequest });
      await expectToNeed(ada, status === 'running' ? [] : ['a change']);
    }

    const other = await createManualHost(relay, cy, 'desktop');
    await other.place('helper', { respondTo: 'anyone' });
    await ada.send('general', '@helper join in', { replyTo: id });
    const turn = await other.take();
    await other.call('conflict', { delivery: turn.delivery, branch, files: ['a.txt'], waitsForOwner: true });
    await other.answer(turn, 'I could not merge it.');
    await expectToNeed(cy.wilco, ['a change']);
    await expectToNeed(ada, []);
  });

  test('say who has a question, and advise no landing for a revision that waits to be pushed', async () => {
    const { ada, host, builder } = await setUp();
    const { id, branch } = await makeTask(host, ada, '@builder a change', 'review');
    const pullRequest = { ...OPEN_PULL_REQUEST, state: 'pushed' as const, revision: 'a'.repeat(40) };
    await host.call('pullRequest', { task: id, branch, pullRequest });
    const { turn } = await makeTask(host, ada, '@builder deploy', 'working');
    await host.clientOf(builder.pubkey, turn).send('general', '@ada where?', { question: true, replyTo: turn.task });
    const text = taskListLines(await ada.call('tasks.overview', {}), 'ada', localClock(Date.now())).join('\n');
    expect(text).toContain('builder has a question for you');
    expect(text).toContain(`\`wilco land ${id.slice(0, 8)} --pr\``);
  });

  test('do not pass off the cost of some turns as that of all', async () => {
    const { ada, host } = await setUp();
    const costs = async () => (await ada.call('tasks.list', {})).map(formatTaskCost);
    const { id, turn } = await makeTask(host, ada, '@builder build it', 'working');
    await host.beat([], {
      turns: [{ ...turn, quietMs: 0, tool: null, approvals: [], usage: { tokens: null, costUsd: null } }],
    });
    expect(await costs()).toEqual(['unknown']);
    await host.answer(turn, 'Done.', undefined, { tokens: null, costUsd: 1.5 });
    expect(await costs()).toEqual(['$1.50']);
    await makeTask(host, ada, '@scout review it', 'done', { replyTo: id });
    expect(await costs()).toEqual(['at least $1.50']);
  });

  test("give an agent nothing that its turn's asker may not see", async () => {
    const { ada, bo, host, builder } = await setUp();
    await makeTask(host, ada, 'a secret', 'landed', { channel: '@builder', costUsd: 7 });
    const { id, turn } = await makeTask(host, bo, '@builder list the tasks', 'working');
    const agent = host.clientOf(builder.pubkey, turn);
    expect(await agent.call('tasks.list', {})).toMatchObject([{ id }]);
    expect(await agent.call('tasks.overview', { by: 'ada', withSeen: true })).toEqual({ tasks: [], truncated: [] });
    expect(await agent.call('tasks.finished', {})).toEqual({ tasks: [], hasMore: false });
  });

  test('are filtered past the first page, and paged without a gap', async () => {
    const { ada, bo, host } = await setUp();
    await makeTask(host, bo, '@scout oldest', 'landed');
    await makeTask(host, bo, '@scout open', 'review');
    await makeTask(host, ada, '@builder failed', 'failed');
    for (const number of [1, 2, 3]) await makeTask(host, ada, `@builder done ${number}`, 'done');
    await makeTask(host, ada, '@builder running', 'working');

    const titles = async (input: Input<'tasks.list'>) => (await ada.call('tasks.list', input)).map((it) => it.title);
    expect(await titles({ limit: 3 })).toEqual(['running', 'open', 'done 3']);
    expect(await titles({ limit: 2, agent: '@Scout' })).toEqual(['open', 'oldest']);
    expect(await titles({ limit: 1, states: ['review'] })).toEqual(['open']);
    expect(await titles({ limit: 1, by: 'bo', states: ['landed', 'failed'] })).toEqual(['oldest']);
    expect(await groupsFor(ada, { limit: 1, states: ['failed'] })).toEqual({ finished: ['failed'] });
    await expect(titles({ agent: 'scuot' })).rejects.toThrow(/Did you mean scout/);

    const first = await ada.call('tasks.finished', { limit: 3 });
    const second = await ada.call('tasks.finished', { limit: 3, after: first.tasks.at(-1) });
    expect([first, second].map(({ tasks, hasMore }) => [tasks.map(({ title }) => title), hasMore])).toEqual([
      [['done 3', 'done 2', 'done 1'], true],
      [['failed', 'oldest'], false],
    ]);
  });

  test('hide a finished task only from the person who marked it, and only until it changes', async () => {
    const { relay, ada, bo, host, builder } = await setUp();
    await makeTask(host, ada, '@builder skipped', 'done');
    const { id } = await makeTask(host, ada, '@builder read', 'done');
    const open = await makeTask(host, ada, '@builder landed meanwhile', 'review');
    const { tasks: shown } = await ada.call('tasks.overview', {});
    await open.land();
    await ada.call('tasks.markSeen', { tasks: shown.filter(({ title }) => title !== 'skipped') });
    await relay.restart();

    const unseen = { finished: ['landed meanwhile', 'skipped'] };
    expect(await groupsFor(ada)).toEqual(unseen);
    expect(await groupsFor(ada, { withSeen: true })).toEqual({ ...unseen, seen: ['read'] });
    expect((await groupsFor(bo)).finished).toHaveLength(3);
    expect((await groupsFor(builder)).finished).toHaveLength(3);
    await makeTask(host, ada, '@builder once more', 'done', { replyTo: id });
    expect((await groupsFor(ada)).finished).toEqual(['read', ...unseen.finished]);

    await ada.call('tasks.markSeen', { tasks: (await finishedFor(ada)).slice(1, 2), withOlder: true });
    expect(await groupsFor(ada, { withSeen: true })).toEqual({ finished: ['read'], seen: unseen.finished });
    await ada.call('tasks.markSeen', { tasks: [{ id, updatedAt: 2 * Date.now() }], withOlder: true });
    await makeTask(host, ada, '@builder later', 'done');
    expect(await groupsFor(ada)).toEqual({ finished: ['later'] });
  });

  test("leave out a private channel's tasks, except for the owner of their branch", async () => {
    const { relay, ada, bo, host, builder } = await setUp();
    const { id: channel } = await bo.createChannel('side', { private: true, members: [builder.pubkey] });
    await makeTask(host, bo, '@builder a question', 'done', { channel });
    const { id } = await makeTask(host, bo, '@builder a change', 'landed', { channel });
    expect(await finishedFor((await relay.person('cy')).wilco, { by: 'bo' })).toEqual([]);
    expect(await finishedFor(ada, { by: 'bo' })).toMatchObject([{ state: 'landed', title: '' }]);

    const { turn } = await makeTask(host, bo, '@builder a risk', 'working', { channel, replyTo: id });
    await host.beat([], {
      turns: [{ ...turn, quietMs: 0, tool: null, approvals: [{ id: turn.task, command: 'rm' }] }],
    });
    const [blocked] = (await ada.call('tasks.overview', {})).tasks;
    expect([blocked.stuckOn, nextStepOf(blocked, 'ada')]).toEqual([null, { type: 'inbox' }]);
  });
});
