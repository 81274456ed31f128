// A task that waits for a person reminds them once.
import { join } from 'node:path';
import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { backUp } from '../../src/admin/backup/backup.ts';
import { restore } from '../../src/admin/backup/restore.ts';
import { Home } from '../../src/home/home.ts';
import { readSettings } from '../../src/home/settings.ts';
import { type TimedWait, updateWaits } from '../../src/ledger/reminders.ts';
import type { TaskBranch } from '../../src/ledger/tasks.ts';
import { commandTemplate } from '../../src/protocol/control.ts';
import { NO_PULL_REQUEST_YET } from '../../src/protocol/pull-requests.ts';
import { HOUR } from '../../src/protocol/time.ts';
import { startRelay } from '../../src/relay/relay.ts';
import { openEngine } from '../../src/store/store.ts';
import { makeRelayHome } from '../backup/sample-workspace.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { startReceiver } from '../support/receiver.ts';
import { relayOn } from '../support/relay.ts';
import { scratchDir, testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { addRevision, branchOf, commitOf } from '../tasks/manual-revisions.ts';

async function onDatabase<Row>(database: string, query: ReturnType<typeof sql<Row>>) {
  const engine = await openEngine({ database, onError: console.error });
  const { rows } = await query.execute(engine.writer);
  await engine.close();
  return rows;
}

/** Makes every pending reminder overdue, as if the relay had been off for a long time. */
async function makeDue(database: string) {
  const pending = sql<{ id: string; body: string }>`select id, body from reminder where due_at is not null`;
  for (const { id, body } of await onDatabase(database, pending)) {
    const overdue = body.replace(/"dueAt":\d+/g, '"dueAt":1');
    await onDatabase(database, sql`update reminder set due_at = 1, body = ${overdue} where id = ${id}`);
  }
}

/** ada has a host with scout on it, and a generic webhook. */
async function setUp(engine = sqlite, timers = {}, withText = false) {
  const relay = await relayOn(engine, { timers: { retryPause: 20, lease: 600_000, ...timers } });
  const [receiver, host] = [await startReceiver(), await createManualHost(relay)];
  const { wilco } = relay.ada;
  await host.place('scout');
  await wilco.call('notifiers.add', { kind: 'webhook', url: receiver.url, allowPrivate: true, withText });
  async function change(text: string, replyTo?: string) {
    await wilco.send('general', `@scout ${text}`, { replyTo });
    const turn = await host.take();
    await addRevision(host, turn, `+${text}`);
    await host.answer(turn, 'Done.');
    return turn.task;
  }
  const unsent = sql`select id from reminder where due_at is not null
    union all select id from notification where waiting_for is not null`;
  /** The reminders that have been pushed, once no more are to come. */
  async function settled() {
    await until('nothing is left to send', async () => (await onDatabase(relay.options.database, unsent)).length === 0);
    return receiver.pushes().filter(({ type }) => type === 'reminder');
  }
  return { relay, receiver, host, wilco, change, settled };
}

onBothEngines('a task in review', (engine) => {
  test('reminds once, whichever node is running, and again only for a new revision', async () => {
    const { relay, host, wilco, change, settled } = await setUp(engine, { remind: 50, escalate: 300 });
    if (engine !== sqlite) testScope.atEnd((await startRelay({ ...relay.options, url: relay.url })).close);
    const task = await change('rename the password hunter2');
    const short = task.slice(0, 8);
    expect(await settled()).toMatchObject([{ count: 1, link: `${relay.url}/tasks/${task}`, text: null }]);
    expect((await settled())[0].line.replace(/\d+ s /, '0 s ')).toBe(
      `Task ${short} has waited 0 s for you to review its changes. Run \`wilco tasks ${short}\`.`,
    );

    await relay.restart();
    await wilco.send('general', '@scout why?', { replyTo: task });
    await host.answer(await host.take(), 'Because.');
    expect(await settled()).toHaveLength(1);

    await change('and its test', task);
    expect(await settled()).toHaveLength(2);
  });
});

test('reminders that fell due while the relay was off share one push, without the tasks that have moved on', async () => {
  const { relay, wilco, change, settled } = await setUp();
  const tasks = [await change('one'), await change('two'), await change('three')];
  await wilco.send('general', '@scout not yet', { replyTo: tasks.pop() });
  await relay.restart(() => makeDue(relay.database));
  const ids = tasks.map((id) => id.slice(0, 8)).sort();
  expect(await settled()).toMatchObject([
    {
      count: 2,
      line: `2 tasks are waiting for you: ${ids.join(', ')}. Run \`wilco tasks\`.`,
      link: `${relay.url}/tasks`,
    },
  ]);
});

test('a reminder that could not be pushed is dropped when its task moves on', async () => {
  const { receiver, host, wilco, change, settled } = await setUp(sqlite, { remind: 1 });
  receiver.reply.status = 503;
  const task = await change('one');
  await until('it has been tried', () => receiver.requests.length > 0);
  const request = JSON.stringify({ task, branch: branchOf({ task }).id });
  await wilco.publish(commandTemplate(host.key.pubkey, 'discard', request));
  expect(await settled()).toEqual([]);
});

test('an open pull request reminds once whatever its checks do, and a problem reminds without its detail', async () => {
  const { host, change, settled } = await setUp(sqlite, { remind: 1, escalate: 50 });
  const task = await change('one');
  await settled();
  async function report(changes: object) {
    const pullRequest = { ...NO_PULL_REQUEST_YET, state: 'open' as const, revision: commitOf('+one'), ...changes };
    await host.call('pullRequest', { task, branch: branchOf({ task }).id, pullRequest });
    return (await settled()).map(({ line }) => /for you (.*?)\./.exec(line)?.[1]);
  }
  expect(await report({})).toEqual(['to review its changes', 'to merge its pull request']);
  expect(await report({ checks: { status: 'passed', total: 1, failed: [] } })).toHaveLength(2);
  const problem = { code: 'login', cause: 'The token has expired.', fix: 'Log in.' };
  expect((await report({ problem })).slice(2)).toEqual(['to fix a problem with its pull request']);
});

test('a pull request that waits for the end of an outage asks for no second review', async () => {
  const { relay, host, change, settled } = await setUp();
  const task = await change('one');
  const pullRequest = { ...NO_PULL_REQUEST_YET, problem: { code: 'outage' as const, cause: 'Down.', fix: 'Wait.' } };
  await host.call('pullRequest', { task, branch: branchOf({ task }).id, pullRequest });
  await relay.restart(() => makeDue(relay.database));
  expect(await settled()).toEqual([]);
});

test("an agent's question to a person reminds them once, and leaves no record when it is answered", async () => {
  const { relay, host, wilco, settled } = await setUp(sqlite, { remind: 1, escalate: 50 });
  await wilco.send('general', '@scout deploy it');
  const turn = await host.take();
  const question = { question: true, replyTo: turn.task };
  const { id } = await host.clientOf(turn.agent, turn).send('general', '@ada which region?', question);
  await settled();
  await host.answer(turn, 'I have asked.');
  expect(await settled()).toMatchObject([
    { line: expect.stringContaining('to answer a question. Run `wilco inbox`.'), link: `${relay.url}/needs-you` },
  ]);
  await wilco.call('ack', { id });
  expect(await onDatabase(relay.database, sql`select id from reminder`)).toEqual([]);
});

test('a conflict says so, and a notifier that asks for text gets the request', async () => {
  const { host, wilco, settled } = await setUp(sqlite, { remind: 1 }, true);
  await wilco.send('general', '@scout merge it');
  const turn = await host.take();
  await addRevision(host, turn, '+one');
  const conflict = { delivery: turn.delivery, branch: branchOf(turn).id, files: ['a.txt'], waitsForOwner: true };
  await host.call('conflict', conflict);
  await host.answer(turn, 'I could not.');
  expect(await settled()).toMatchObject([
    { line: expect.stringContaining('for you to resolve a conflict.'), text: '@scout merge it' },
  ]);
});

test('a restore sends none that was due, since it may have been sent after the backup', async () => {
  const { relay, change, settled } = await setUp();
  await change('one');
  const home = makeRelayHome(new Home(scratchDir()), relay);
  const [file, database] = [join(home.dir, 'backup.wilco'), await sqlite.database()];
  await backUp(home, file, relay);
  await relay.restart(async () => {
    await restore(new Home(scratchDir()), file, { database });
    await makeDue(database);
    relay.options.database = database;
  });
  expect(await settled()).toEqual([]);
});

test('`remind: off` sends none', async () => {
  const remindOf = (env) => readSettings(new Home(scratchDir()), env).timers.remind;
  expect([remindOf({}), remindOf({ WILCO_REMIND: '3h' })]).toEqual([HOUR, 3 * HOUR]);
  const { change, settled } = await setUp(sqlite, { remind: remindOf({ WILCO_REMIND: 'off' }) });
  await change('one');
  expect(await settled()).toEqual([]);
});

describe('as a pull request changes', () => {
  const open = { state: 'open', revision: 'one', problem: null };
  const withProblem = (code: string) => ({ pullRequest: { ...open, problem: { code } } });

  /** The reminders of a branch that stays in each of these states for long enough. */
  function remindersFor(...states: object[]) {
    let waits: TimedWait[] = [];
    return states.map((state) => {
      const branch = {
        id: 'b',
        owner: 'ada',
        revision: 'one',
        hasChanges: true,
        outcome: null,
        ...state,
      } as TaskBranch;
      const isPushed = ({ pullRequest, revision }: TaskBranch) => pullRequest?.revision === revision;
      const updated = updateWaits(waits, { branches: [branch], open: [], ownerOf: String, isPushed }, 0, HOUR);
      waits = updated.map((it) => ({ ...it, dueAt: null }));
      return updated.flatMap(({ dueAt, code, reason }) => (dueAt === null ? [] : (code ?? reason))).join();
    });
  }

  test('its checks and reviews begin no new wait, but a revision or a close does', () => {
    const reminders = remindersFor(
      { pullRequest: open },
      { pullRequest: { ...open, checks: { status: 'failed' } } },
      { pullRequest: { ...open, checks: { status: 'passed' }, review: 'approved' } },
      { pullRequest: { ...open, state: 'closed' } },
      { pullRequest: open, revision: 'two' },
      { pullRequest: open, revision: 'two', outcome: { type: 'landed' } },
    );
    expect(reminders).toEqual(['merge', '', '', 'closed', 'review', '']);
  });

  test('a problem is a new wait only if it is another, or had been fixed', () => {
    const fixed = { pullRequest: open };
    const states = [fixed, ...['login', 'outage', 'login', 'access'].map(withProblem), fixed, withProblem('login')];
    expect(remindersFor(...states)).toEqual(['merge', 'login', '', '', 'access', '', 'login']);
  });
});
