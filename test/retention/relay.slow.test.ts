// Retention on a real relay, whose clock is moved on while it is stopped.
import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import Database from 'better-sqlite3';
import { expect, test, vi } from 'vitest';
import { dryRunRetention } from '../../src/client/retention.ts';
import { discard } from '../../src/client/tasks.ts';
import { save } from '../../src/client/workflows.ts';
import { NO_PULL_REQUEST_YET } from '../../src/protocol/pull-requests.ts';
import type { Ages } from '../../src/protocol/retention.ts';
import * as templates from '../../src/protocol/templates.ts';
import { DAY } from '../../src/protocol/time.ts';
import { RetentionRun } from '../../src/relay/features/retention/run.ts';
import { RetentionQueries } from '../../src/store/retention/retention-queries.ts';
import { Timeline } from '../../src/web/conversation/timeline.ts';
import { workflow } from '../backup/sample-workspace.ts';
import { tablesOf } from '../backup/tables.ts';
import { startNode } from '../cluster/support.ts';
import { Tab } from '../live/support.ts';
import { reportSteps } from '../steps/support.ts';
import { changeRows, runSql } from '../support/database.ts';
import { type Engine, onBothEngines, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { installSettableClock } from '../support/postgres-clock.ts';
import { relayOn } from '../support/relay.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { addRevision, branchOf, commitOf } from '../tasks/manual-revisions.ts';

const machine = { skewMs: 0 };
const trueNow = Date.now;
Date.now = () => trueNow() + machine.skewMs;

const NOT_FOUND = { code: 'not_found' };

async function start(engine: Engine) {
  const database = await engine.database();
  const setDatabaseSkew = engine === sqlite ? undefined : await installSettableClock(database);
  testScope.atEnd(() => Object.assign(machine, { skewMs: 0 }));
  const relay = await relayOn(engine, { database });
  const [ada, bo, host] = [relay.ada.wilco, await relay.person('bo'), await createManualHost(relay)];
  const scout = await host.place('scout', { parallel: 4 });
  const status = () => ada.call('retention.get', {});
  const untilDone = async () => (await until('the run has ended', status, (it) => !it.isRunning)).lastRun?.deleted;

  const passDays = async (days: number) => {
    await relay.restart(async () => {
      machine.skewMs += days * DAY;
      await setDatabaseSkew?.(machine.skewMs);
    });
    // The first call after a restart may find its connection closed, or its clock wrong.
    for (const wilco of [ada, bo.wilco]) await until('the relay answers', () => wilco.call('me', {}));
  };

  /** An answered ask, with steps and a revision. */
  async function startTask(text: string, send = {}) {
    const { id } = await ada.send('general', `@scout ${text}`, send);
    const turn = await host.take();
    await reportSteps(host, turn, [{ output: text }]);
    await addRevision(host, turn, `+${text}`);
    await host.answer(turn, 'Done.', undefined, { tokens: 10, costUsd: 0.5 });
    const names = { task: id, branch: branchOf(turn).id };
    const land = () => host.call('landed', { ...names, commit: commitOf(id), isByCommand: true });
    return { id, turn, names, land };
  }

  async function apply(days: Partial<Ages>) {
    await ada.call('retention.set', { days });
    return untilDone();
  }
  const upload = async (...parts: BlobPart[]) => [await ada.upload(new File(parts, 'notes.txt'))];
  const textsIn = async (channel = 'general') =>
    (await ada.call('posts.list', { channel, before: 200, after: 0 })).posts.map(({ text }) => text);
  return { relay, ada, bo, host, scout, status, untilDone, passDays, startTask, apply, upload, textsIn };
}

onBothEngines('retention', (engine) => {
  test('an old thread goes with all that hangs on it, as the dry run said, and cannot be published again', async () => {
    const { relay, ada, bo, host, scout, passDays, startTask, apply, upload, textsIn } = await start(engine);
    const helper = await host.place('helper');
    const solo = await scout.createChannel('solo', { private: true, members: [helper.pubkey] });
    await ada.memory('scout').set('habits', 'runs the tests first');
    const before = await tablesOf(relay.database);

    const task = await startTask('fix the walrus', { files: await upload('attached') });
    await task.land();
    const reply = await bo.wilco.send('general', '@scout and me?', { replyTo: task.id });
    await ada.call('needs.dismiss', { delivery: reply.deliveries[0].id });
    await bo.wilco.edit(reply.id, 'never mind');
    await bo.wilco.delete(reply.id);
    const reaction = await bo.wilco.publish(templates.reaction(task.id, '👍'));
    await bo.wilco.publish(templates.deletion(relay.general, reaction.id));
    await ada.send('general', '@scout !rotate', { replyTo: task.id });
    await ada.call('unread.mark', { channel: 'general', thread: task.id, upTo: 1000 });
    await ada.send('general', '@bo you never read this');
    await ada.send('general', '@scout say something forbidden');
    await host.finish(await host.take(), { type: 'refused', detail: 'it is forbidden', text: 'the kept answer' });
    const ask = ada.sign(templates.message('@scout delegate', [['h', relay.general]]));
    await ada.call('publish', { event: ask });
    const leading = await host.take();
    await scout.publish(
      templates.message('@helper do it', [
        ['h', solo.id],
        ['turn', leading.delivery, '1'],
      ]),
    );
    await host.answer(leading, 'Asked.');
    await host.answer(await host.take(), 'Did it.');
    await host.answer(await host.take(), 'It is done.');

    await passDays(40);
    const node = engine === sqlite ? undefined : await startNode(relay);
    const reader = node?.as(bo) ?? bo.wilco;
    const tab = await Tab.open(reader);
    expect(tab.unreadIn(relay.general)?.mentions).toBe(1);
    const dryRun = await dryRunRetention(ada, { messages: 30 });
    expect(dryRun).toMatchObject({
      deleted: { threads: 5, files: { count: 1, bytes: 8 }, steps: { count: 1 }, patches: { count: 1 } },
    });
    expect([dryRun.kept, (await textsIn()).length]).toEqual([{}, 4]);
    expect(await apply({ messages: 30 })).toEqual(dryRun.deleted);

    await until('the tab has no mention left', () => tab.unreadIn(relay.general)?.mentions === 0);
    expect(tab.updates.some(({ changed }) => changed?.['removedPosts' as never])).toBe(true);
    expect([await textsIn(), await textsIn(solo.id), await ada.call('tasks.list', {})]).toEqual([[], [], []]);
    for (const name of ['why', 'tasks.get', 'messages.get'] as const)
      await expect(ada.call(name, { id: task.id })).rejects.toMatchObject(NOT_FOUND);
    await expect(ada.call('why', { id: task.id })).rejects.toThrow(/deletes idle threads after 30 days/);
    await expect(reader.send('general', 'late', { replyTo: task.id })).rejects.toMatchObject(NOT_FOUND);
    await expect(ada.call('publish', { event: ask })).rejects.toThrow(/too far from server time/);
    for (const name of ['needs', 'inbox', 'sent', 'workspace', 'unread.list'] as const) await ada.call(name, {});
    expect(await ada.call('usage', { by: 'task', since: 0 })).toContainEqual(expect.objectContaining({ costUsd: 0.5 }));
    expect([await host.call('tasks', { ids: [task.id] }), (await host.beat()).turns]).toEqual([[], []]);

    await node?.close();
    await relay.restart();
    const after = await until(
      'the files have gone',
      () => tablesOf(relay.database),
      ({ file }) => file.length === 0,
    );
    // Links expire with or without retention.
    const changed = Object.keys(after).filter((it) => it !== 'link' && after[it].length !== before[it].length);
    expect(changed).toEqual(['audit_entry', 'history', 'lease', 'retention', 'turn_usage']);
    expect(node?.errors ?? []).toEqual([]);
  });

  test('open work keeps its whole thread, with its files, steps and patches', async () => {
    const { relay, ada, bo, host, scout, passDays, startTask, apply, upload } = await start(engine);
    const helper = await host.place('helper');
    const solo = await scout.createChannel('solo', { private: true, members: [helper.pubkey] });
    await startTask('unlanded', { files: await upload('needed') });
    const pushed = await startTask('pushed');
    await host.call('pullRequest', { ...pushed.names, pullRequest: { ...NO_PULL_REQUEST_YET, state: 'open' } });
    await ada.publish(templates.message('@bo may I?', [['h', relay.general], ['question']]));
    const pause = { action: 'delay', duration: '1d' };
    const trigger = { on: 'reaction_added', emoji: '⏰' };
    const later = await save(
      ada,
      'general',
      workflow('Later', trigger, pause, { action: 'send_message', text: 'now' }),
    );
    await ada.publish(templates.reaction((await ada.send('general', 'remind me')).id, '⏰'));
    await until(
      'the run waits',
      async () => (await ada.call('workflows.runs', { workflow: later.id }))[0].state === 'waiting',
    );
    const unseen = await ada.send('general', '@bo nobody waits for this');
    const discarded = await startTask('discarded');
    const lively = await ada.send('general', 'old, with a new reply');

    // The delegated thread has ended, but it is part of a task that has not landed.
    await ada.send('general', '@scout delegate');
    const leading = await host.take();
    await scout.publish(
      templates.message('@helper do it', [
        ['h', solo.id],
        ['turn', leading.delivery, '1'],
      ]),
    );
    await host.answer(leading, 'Asked.');
    const helping = await host.take();
    await addRevision(host, helping, '+delegated');
    await host.answer(helping, 'Did it.');
    await host.answer(await host.take(), 'It is done.');
    await host.beat([], { mode: 'goodbye' });
    const view = await ada.call('tasks.get', { id: discarded.id });
    await discard(ada, view, view.branches[0]);

    await changeRows(relay.database, 'run', 'true', (run) => ({ ...run, dueAt: run.dueAt + 100 * DAY }));
    await runSql(relay.database, `update run set due_at = due_at + ${100 * DAY}`);
    await passDays(40);
    await bo.wilco.send('general', 'still here', { replyTo: lively.id });
    const days = { messages: 7, files: 7, steps: 7, patches: 7 };
    const kept = { unlanded: 3, pull_request: 1, delivery: 1, workflow: 1, host: 1, recent: 1 };
    expect(await dryRunRetention(ada, days)).toMatchObject({ kept, deleted: { threads: 1, unseenMentions: 1 } });
    await ada.send('general', 'no longer idle', { replyTo: unseen.id });

    const before = await tablesOf(relay.database);
    await apply(days);
    const after = await tablesOf(relay.database);
    for (const table of ['event', 'delivery', 'task', 'revision', 'step', 'message_file'])
      expect(after[table], table).toEqual(before[table]);
  });

  test('files, steps and patches each go at their own age, and their messages stay', async () => {
    const { relay, ada, passDays, startTask, apply, upload, textsIn } = await start(engine);
    const [own, shared] = [await upload('only here'), await upload('sent twice')];
    const task = await startTask('fix it', { files: [...own, ...shared] });
    await passDays(20);
    await task.land();
    await passDays(20);
    await ada.send('general', 'again', { files: shared });
    const hasSteps = async () => (await ada.call('steps.get', { delivery: task.turn.delivery })).turns.length > 0;
    expect(await hasSteps()).toBe(true);

    const none = { count: 0 };
    const first = { messages: none, files: { count: 1, bytes: 9 }, steps: none, patches: none };
    expect(await apply({ files: 30, steps: 50, patches: 30 })).toMatchObject(first);
    await expect(ada.download(own[0])).rejects.toThrow(/deletes files after 30 days/);
    expect(await (await ada.download(shared[0])).text()).toBe('sent twice');
    expect(await apply({ steps: 30, patches: 10 })).toMatchObject({ steps: { count: 1 }, patches: { count: 1 } });
    await relay.restart();
    await until('only the shared file is left', async () => (await tablesOf(relay.database)).file.length === 1);
    await expect(ada.call('tasks.diff', { id: task.id })).rejects.toMatchObject(NOT_FOUND);
    expect(await ada.call('tasks.get', { id: task.id })).toMatchObject({ state: 'landed', files: 1 });
    expect([await hasSteps(), await textsIn()]).toEqual([false, ['@scout fix it', 'again']]);
  });

  test('a reply that comes after its thread was found to be old saves the thread', async () => {
    const { ada, passDays, apply, textsIn } = await start(engine);
    const [saved] = [await ada.send('general', 'saved'), await ada.send('general', 'gone')];
    await passDays(40);
    const { groupsOf } = RetentionQueries.prototype;
    const spy = vi.spyOn(RetentionQueries.prototype, 'groupsOf').mockImplementationOnce(async function (threads) {
      const groups = await groupsOf.call(this, threads);
      await ada.send('general', 'just in time', { replyTo: saved.id });
      return groups;
    });
    testScope.atEnd(() => spy.mockRestore());
    expect([(await apply({ messages: 30 }))?.threads, await textsIn()]).toEqual([1, ['saved']]);
  });
});

test("a workflow's open ask keeps the message that triggered it, which its host must verify", async () => {
  const { relay, ada, host, scout, passDays, apply, textsIn } = await start(sqlite);
  await host.place('helper');
  const trigger = { on: 'message_posted', filter: 'str_contains(trigger.text, "ship it")' };
  await save(ada, 'general', workflow('Ship', trigger, { action: 'send_message', text: '@helper release' }));
  await ada.send('general', '@scout decide');
  const turn = await host.take();
  await scout.publish(
    templates.message('ship it', [
      ['h', relay.general],
      ['turn', turn.delivery, '1'],
    ]),
  );
  await host.answer(turn, 'Done.');
  const before = await until('the workflow has asked', textsIn, (texts) => texts.includes('@helper release'));
  await passDays(10);
  await apply({ messages: 7 });
  expect(await textsIn()).toEqual(before);
});

test('a timeline that has missed the deletion drops what was deleted, and no long post that stays', async () => {
  const { relay, ada, passDays, apply } = await start(sqlite);
  const gone = await ada.send('general', 'gone');
  await passDays(40);
  for (let count = 0; count < 20; count++) await ada.send('general', '.'.repeat(250_000));
  const [channel, thread] = [undefined, gone.id].map((thread) => new Timeline(ada, { channel: relay.general, thread }));
  await Promise.all([channel.open(), thread.open()]);
  await channel.loadMore('older');
  expect(channel.range.get()?.posts.length).toBe(21);
  await apply({ messages: 30 });

  for (const timeline of [channel, thread]) timeline.handleUpdate({ changed: 'everything' } as never);
  await until('the old post has gone', () => channel.range.get()?.posts[0].id !== gone.id);
  expect(channel.range.get()?.posts.length).toBe(20);
  await until('the thread has gone', () => thread.range.get() === null);
});

test('a clock that jumps by years pauses retention, until it is corrected or an admin resumes', async () => {
  const { ada, bo, status, untilDone, passDays, apply, textsIn } = await start(sqlite);
  await ada.send('general', 'precious');
  await apply({ messages: 30 });
  await passDays(3000);
  await ada.call('retention.set', { days: { messages: 60 } });
  const days = { messages: 60, files: null, steps: null, patches: null };
  expect(await bo.wilco.call('retention.get', {})).toEqual({
    ...{ days, paused: 'clock', isRunning: false },
    ...{ lastRun: null, database: null },
  });
  await passDays(-3000);
  expect([(await status()).paused, await textsIn()]).toEqual([null, ['precious']]);

  await passDays(100);
  for (const name of ['set', 'dryRun', 'resume'] as const)
    await expect(bo.wilco.call(`retention.${name}`, { days })).rejects.toMatchObject({ code: 'auth_error' });
  for (const messages of [0, 6, 30.5])
    await expect(ada.call('retention.set', { days: { messages } })).rejects.toThrow(/from 7 to 3650/);
  await ada.call('retention.resume', {});
  expect([(await untilDone())?.threads, await textsIn()]).toEqual([1, []]);
  expect((await ada.call('audit.list', { limit: 2 })).entries.map(({ text }) => text)).toEqual([
    'ada resumed retention',
    'ada set retention to keep messages for 60 days',
  ]);
});

test.for(['new', 'of the last release'])(
  'a SQLite file that is %s shrinks, even after a restart midway and with retention off again',
  async (age) => {
    const { relay, ada, status, untilDone, passDays, upload, textsIn } = await start(sqlite);
    const { database } = relay;
    const size = () =>
      ['', '-wal'].reduce((sum, end) => sum + (statSync(database + end, { throwIfNoEntry: false })?.size ?? 0), 0);
    let empty = 0;
    await relay.restart(async () => {
      empty = size();
      if (age === 'new') return;
      const older = new Database(database);
      older.exec('pragma auto_vacuum = none; vacuum');
      older.close();
    });
    const { id } = await ada.send('general', 'a long thread', { files: await upload(randomBytes(2 ** 20)) });
    const words = () => randomBytes(4000).toString('hex').replace(/.{8}/g, '$& ');
    await Promise.all(Array.from({ length: 300 }, () => ada.send('general', words(), { replyTo: id })));
    await passDays(40);
    expect(size()).toBeGreaterThan(empty + 6 * 2 ** 20);

    const { step } = RetentionRun.prototype;
    const stopped = vi.spyOn(RetentionRun.prototype, 'step').mockImplementationOnce(step).mockResolvedValue(true);
    testScope.atEnd(() => stopped.mockRestore());
    await ada.call('retention.set', { days: { messages: 30 } });
    await until('one batch is written', () => stopped.mock.calls.length > 1);
    expect(await textsIn()).toEqual(['a long thread']);
    await expect(ada.send('general', 'too late', { replyTo: id })).rejects.toThrow(/retention is deleting it/);
    await expect(ada.publish(templates.reaction(id, '👍'))).rejects.toThrow(/retention is deleting it/);
    await relay.restart(async () => stopped.mockRestore());
    expect((await untilDone())?.messages.count).toBeLessThan(300);
    await ada.call('retention.set', { days: { messages: null } });
    await relay.restart();
    await until('the file has shrunk', size, (bytes) => bytes < empty + 2 ** 19);
    expect([await textsIn(), (await status()).database?.shrinks]).toEqual([[], true]);
    expect(await runSql(database, 'pragma integrity_check')).toEqual([{ integrity_check: 'ok' }]);
  },
);
