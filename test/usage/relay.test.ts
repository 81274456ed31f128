// How the relay counts turns, and who sees them.
import Database from 'better-sqlite3';
import { DefaultQueryExecutor, sql } from 'kysely';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openEngine } from '../../src/store/store.ts';
import { UnitOfWork } from '../../src/store/unit-of-work.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { type Actor, relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';

const UNKNOWN = { tokens: null, costUsd: null };

/** ada has a host with scout on it, which answers anyone. */
async function setUp(engine = sqlite) {
  const relay = await relayOn(engine, { timers: { lease: 600_000, retryPause: 1 } });
  const host = await createManualHost(relay);
  const scout = await host.place('scout', { respondTo: 'anyone' });
  const { ada } = relay;
  async function start({ wilco }: Actor = ada, channel = 'general', text = 'look') {
    await wilco.send(channel, `@scout ${text}`);
    return host.take();
  }
  const work = async (usage, ...ask: Parameters<typeof start>) => {
    const turn = await start(...ask);
    await host.answer(turn, 'Done.', undefined, usage);
    return turn;
  };
  const usage = (input = {}, { wilco }: Actor = ada) => wilco.call('usage', input);
  return { relay, ada, host, scout, start, work, usage };
}

onBothEngines('usage', (engine) => {
  test('has each turn once, however it ends and however often it is reported, and agrees with its task', async () => {
    const { relay, ada, host, start, usage } = await setUp(engine);
    const retaken = () => until('it is handed out again', async () => (await host.beat()).turns[0]);
    const failed = await start();
    const { delivery, attempt, task } = failed;
    const soFar = { delivery, attempt, quietMs: 0, tool: null, approvals: [], usage: { tokens: 1, costUsd: 0.05 } };
    await host.beat([], { turns: [soFar] });
    await host.finish(failed, { type: 'error', detail: 'it broke', retry: true }, { tokens: 100, costUsd: 0.1 });
    await host.beat([], { turns: [soFar], mode: 'draining' });
    await host.finish(await retaken(), { type: 'released' });
    await host.finish(await retaken(), { type: 'released' }, { tokens: 200, costUsd: 0.2 });

    const answered = await retaken();
    await host.answer(answered, 'Done.', 'same', { tokens: 400, costUsd: 0.4 });
    await relay.restart();
    await host.answer(answered, 'Done.', 'same', { tokens: 400, costUsd: 0.4 });

    const { id } = await ada.wilco.send('general', '@scout and more', { replyTo: task });
    const cancelled = await host.take();
    await ada.wilco.call('cancel', { id });
    for (const _ of [1, 2])
      await expect(host.finish(cancelled, { type: 'released' }, { tokens: 800, costUsd: 0.8 })).rejects.toMatchObject({
        code: 'conflict',
      });

    expect(await usage()).toEqual([
      { name: 'scout', turns: 4, tokens: 1500, costUsd: 1.5, turnsWithoutTokens: 0, turnsWithoutCost: 0 },
    ]);
    expect((await ada.wilco.call('tasks.get', { id: task })).costUsd).toBe(1.5);
  });

  test('tells unknown from zero, and says how much of a sum is missing', async () => {
    const { work, usage } = await setUp(engine);
    const unknown = await work(UNKNOWN);
    expect(await usage()).toMatchObject([{ turns: 1, ...UNKNOWN, turnsWithoutCost: 1 }]);
    const free = await work({ tokens: 5e9, costUsd: 0 });
    const paid = await work({ tokens: null, costUsd: 0.000035 });
    expect(await usage()).toMatchObject([
      { turns: 3, tokens: 5e9, costUsd: 0.000035, turnsWithoutTokens: 2, turnsWithoutCost: 1 },
    ]);
    expect(await usage({ by: 'task' })).toMatchObject([
      { name: paid.task, title: 'look', tokens: null },
      { name: free.task, costUsd: 0 },
      { name: unknown.task, costUsd: null },
    ]);
    expect(await usage({ by: 'task', limit: 1 })).toHaveLength(1);
  });

  test("shows a person their own agents and their own asks, and nothing else, even the workspace's owner", async () => {
    const { relay, ada, scout, work, usage } = await setUp(engine);
    const [bo, cy] = [await relay.person('bo'), await relay.person('cy')];
    const secret = await bo.wilco.createChannel('secret', { private: true, members: [scout.pubkey] });
    await work({ tokens: 1, costUsd: 1 });
    const { task } = await work({ tokens: 2, costUsd: 2 }, bo, secret.id, 'plan the surprise');
    const bosHost = await createManualHost(relay, bo, 'desk');
    await bosHost.place('helper');
    await bo.wilco.send('general', '@helper tidy');
    await bosHost.answer(await bosHost.take(), 'Done.', undefined, { tokens: 4, costUsd: 4 });

    const costs = async (by: string, viewer: Actor) => (await usage({ by }, viewer)).map((it) => [it.name, it.costUsd]);
    expect(await costs('agent', ada)).toEqual([['scout', 3]]);
    expect((await costs('person', ada)).join(' ')).toBe('bo,2 ada,1');
    expect((await costs('agent', bo)).join(' ')).toBe('helper,4 scout,2');
    expect(await costs('person', bo)).toEqual([['bo', 6]]);
    expect(await usage({}, cy)).toEqual([]);
    const titleFor = async (viewer: Actor) =>
      (await usage({ by: 'task' }, viewer)).find((it) => it.name === task)?.title;
    expect([await titleFor(bo), await titleFor(ada)]).toEqual(['plan the surprise', undefined]);
    await expect(scout.call('usage', {})).rejects.toThrow('only a person');

    await ada.wilco.call('agents.remove', { name: 'scout' });
    expect(await costs('agent', ada)).toEqual([['scout', 3]]);
  });

  test("ends a day at midnight in the viewer's time zone", async () => {
    const { relay, work, usage } = await setUp(engine);
    // Paris moves its clocks forward on 29 March, and Kathmandu is 5:45 ahead of UTC.
    const times = ['28T18:14:59', '28T18:15', '28T23:00', '29T21:59:59', '29T22:00'];
    const turns: string[] = [];
    for (const _ of times) turns.push((await work(UNKNOWN)).task);
    const { writer, close } = await openEngine({ database: relay.database, onError: console.error });
    for (const [index, time] of times.entries()) {
      const at = Date.parse(`2026-03-${time}Z`);
      await sql`update turn_usage set counted_at = ${at} where task = ${turns[index]}`.execute(writer);
    }
    await close();

    const days = async (input) =>
      (await usage({ by: 'day', since: 0, ...input })).map(({ name, turns }) => `${name}: ${turns}`);
    expect(await days({})).toEqual(['2026-03-29: 2', '2026-03-28: 3']);
    expect(await days({ timeZone: 'Europe/Paris' })).toEqual(['2026-03-30: 1', '2026-03-29: 2', '2026-03-28: 2']);
    expect(await days({ timeZone: 'Asia/Kathmandu', limit: 2 })).toEqual(['2026-03-30: 2', '2026-03-29: 2']);
    expect(await days({ since: Date.parse('2026-03-29T22:00Z') })).toEqual(['2026-03-29: 1']);
    await expect(days({ timeZone: 'Mars/Olympus' })).rejects.toThrow('no such time zone');
  });
});

test("an outside agent's answer is one turn with unknown figures, and a chain that an agent began is its owner's", async () => {
  const { relay, ada, work, usage } = await setUp();
  const bo = await relay.person('bo');
  const fizz = await relay.outsideAgent('fizz', bo);
  const { id } = await ada.wilco.send('general', '@fizz hello');
  expect(await usage()).toEqual([]);
  await fizz.wilco.send('general', 'Hello.', { replyTo: id });
  expect(await usage()).toMatchObject([{ name: 'fizz', turns: 1, ...UNKNOWN }]);

  await work({ tokens: 1, costUsd: 1 }, fizz);
  expect((await usage({ by: 'person' }))[0]).toMatchObject({ name: 'bo', costUsd: 1 });
});

test("a host cannot add to another agent's turn, or to an attempt that has not begun", async () => {
  const { relay, host, start, usage } = await setUp();
  const turn = await start();
  const other = await createManualHost(relay, relay.ada, 'desk');
  const { pubkey } = await other.place('helper');
  const spent = { tokens: 1, costUsd: 1 };
  await expect(other.finish({ ...turn, agent: pubkey }, { type: 'released' }, spent)).rejects.toThrow('is over');
  await expect(host.finish({ ...turn, attempt: 2 }, { type: 'released' }, spent)).rejects.toThrow('is over');
  expect(await usage()).toEqual([]);
});

test("counting a turn adds no round trip to its answer's", async () => {
  const { host, start, work } = await setUp();
  await work(UNKNOWN);
  const turn = await start();
  const trips: string[] = [];
  const { resolve } = UnitOfWork.prototype;
  const spy = vi.spyOn(UnitOfWork.prototype, 'resolve').mockImplementation(function (this: UnitOfWork, send, ...rest) {
    const record: typeof send = (statements) => {
      trips.push(JSON.stringify(statements));
      return send(statements);
    };
    return resolve.call(this, record, ...rest);
  });
  onTestFinished(() => spy.mockRestore());
  await host.answer(turn, 'Done.', undefined, UNKNOWN);
  expect(trips.filter((it) => it.includes('turn_usage'))).toEqual([expect.stringContaining('from event')]);
});

test("the query reads only the viewer's turns of the period", async () => {
  const { relay, usage } = await setUp();
  const spy = vi.spyOn(DefaultQueryExecutor.prototype, 'executeQuery');
  const database = new Database(relay.database, { readonly: true });
  onTestFinished(() => {
    spy.mockRestore();
    database.close();
  });
  for (const by of ['agent', 'person', 'task', 'day']) await usage({ by });
  const queries = spy.mock.calls.map(([query]) => query).filter(({ sql }) => sql.includes('turn_usage'));
  expect(queries).toHaveLength(4);
  for (const { sql, parameters } of queries) {
    const plan = database.prepare<unknown[], { detail: string }>(`explain query plan ${sql}`).all(parameters);
    expect(plan.map(({ detail }) => detail).join()).toMatch(
      /\(owner=\? AND counted_at>\?.*\(person=\? AND counted_at>\?/,
    );
  }
});
