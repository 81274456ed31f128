// What a workflow costs is charged to its author, and holds nobody else up.
import { describe, expect, test } from 'vitest';
import { run } from '../../src/client/workflows.ts';
import { randomUuid } from '../../src/protocol/keys.ts';
import { limits } from '../../src/protocol/limits.ts';
import { HOUR } from '../../src/protocol/time.ts';
import { runWorkflow, saveWorkflow } from '../../src/protocol/workflows.ts';
import { Store } from '../../src/store/store.ts';
import type { UnitOfWork } from '../../src/store/unit-of-work.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { type Actor, relayOn, type TestRelay } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { callHook, create, source, untilRuns } from './support.ts';

const [ON_MESSAGE, WEBHOOK] = [{ on: 'message_posted' }, { on: 'webhook' }];
const ALLOWANCE = limits.workflowBytesPerHour;
const LONG_TEXT = 'a'.repeat(16_000);
const USED_UP = /^the workflows of \w+ have used their \d+ MiB for this hour, so none of them runs until \d\d:\d\d UTC/;

/** Reads or changes the database while the relay is stopped. */
async function inDatabase<Result>(relay: TestRelay, work: (data: UnitOfWork) => Result): Promise<Result> {
  let result: Result;
  await relay.restart(async () => {
    const { database, pubkey: workspace } = relay;
    const store = await Store.open({ database, workspace, sign: null, onCommit: () => null, onError: console.error });
    result = await store.write(work);
    await store.close();
  });
  return result;
}

const setSpent = (relay: TestRelay, { pubkey }: Actor, spent: number, since = Date.now()) =>
  inDatabase(relay, ({ budgets }) => budgets.put({ id: `workflows:${pubkey}`, spent, since }));

const spentBy = (relay: TestRelay, ...actors: Actor[]) =>
  inDatabase(relay, ({ budgets }) => actors.map(({ pubkey }) => budgets.get(`workflows:${pubkey}`)?.spent ?? 0));

const messagesIn = async ({ wilco }: Actor, channel = 'general') =>
  (await wilco.call('messages.list', { channel, limit: 200 })).messages;

const times = <Item>(count: number, item: Item): Item[] => Array(count).fill(item);

describe('an allowance', () => {
  test("stops its author's runs, says so once, and leaves other people's alone", async () => {
    const relay = await relayOn(sqlite);
    const [{ ada }, bo] = [relay, await relay.person('bo')];
    const flows = [];
    for (const _ of times(4, 0)) flows.push(await create(bo, 'general', ON_MESSAGE, ...times(50, '{{trigger.text}}')));
    const other = await create(ada, 'general', ON_MESSAGE, 'still here');
    await setSpent(relay, bo, ALLOWANCE - 500_000);

    await ada.wilco.send('general', LONG_TEXT);
    for (const flow of flows)
      expect(await untilRuns(bo.wilco, flow)).toMatchObject([
        { state: 'failed', error: expect.stringMatching(USED_UP) },
      ]);
    for (const text of ['one', 'two']) await ada.wilco.send('general', text);
    expect(await untilRuns(ada.wilco, other, 3)).toMatchObject(times(3, { state: 'done' }));
    expect(await untilRuns(bo.wilco, flows[0])).toHaveLength(1);

    const messages = await messagesIn(ada);
    expect(messages.filter(({ from }) => from === 'bo').length).toBeLessThan(500_000 / LONG_TEXT.length);
    expect(messages.filter(({ notice }) => notice)).toMatchObject([{ notice: 'workflow_failed' }]);
    expect((await bo.wilco.call('inbox', {})).workflows).toHaveLength(4);
  });

  test('refuses webhooks and manual runs, makes a schedule wait, and is back after an hour', async () => {
    const relay = await relayOn(sqlite);
    const { ada } = relay;
    const hook = await create(ada, 'general', WEBHOOK, 'called');
    const daily = await create(ada, 'general', { on: 'schedule', interval: '1d' }, 'tick');
    const since = Date.now();
    await setSpent(relay, ada, ALLOWANCE, since);
    await inDatabase(relay, ({ workflows }) => {
      const stored = workflows.get(daily.id);
      if (stored) workflows.put({ ...stored, dueAt: since });
    });

    const call = () => callHook(hook, {}, { 'idempotency-key': 'once' });
    for (const _ of [1, 2]) expect(await call()).toMatchObject({ code: 429, message: expect.stringMatching(USED_UP) });
    await expect(run(ada.wilco, hook)).rejects.toThrow(USED_UP);
    expect(await untilRuns(ada.wilco, hook)).toMatchObject([{ state: 'failed' }]);
    await untilRuns(ada.wilco, daily);
    expect((await ada.wilco.call('workflows.get', { workflow: daily.id })).nextAt).toBe(since + HOUR);
    expect(await messagesIn(ada)).toMatchObject([{ notice: 'workflow_failed' }]);

    await setSpent(relay, ada, ALLOWANCE, since - HOUR);
    expect((await call()).code).toBe(202);
    expect((await untilRuns(ada.wilco, hook, 2))[0].state).toBe('done');
  });

  test("is charged for an agent's workflow to its owner too, and the agent gets half", async () => {
    const relay = await relayOn(sqlite);
    const [{ ada }, fizz] = [relay, await relay.outsideAgent('fizz')];
    const [theirs, own] = [await create(fizz, 'general', WEBHOOK, 'a'), await create(ada, 'general', WEBHOOK, 'b')];
    await run(fizz.wilco, theirs);
    const [owner, agent] = await spentBy(relay, ada, fizz);
    expect([owner, agent > 0 && agent < 10_000]).toEqual([agent, true]);

    await setSpent(relay, fizz, ALLOWANCE / 2);
    await expect(run(fizz.wilco, theirs)).rejects.toThrow('the workflows of fizz have used their 32 MiB');
    expect((await run(ada.wilco, own)).state).toBe('done');
    await setSpent(relay, fizz, 0);
    await setSpent(relay, ada, ALLOWANCE);
    await expect(run(fizz.wilco, theirs)).rejects.toThrow('the workflows of ada have used their 64 MiB');
  });

  test("is charged for a webhook's body, even if that is not JSON", async () => {
    const relay = await relayOn(sqlite);
    const hook = await create(relay.ada, 'general', WEBHOOK, 'called');
    expect((await callHook(hook, 'x'.repeat(160_000))).code).toBe(400);
    expect(await spentBy(relay, relay.ada)).toEqual([10_000]);
  });
});

test('costly filters are charged to their author, and evaluated after the message is accepted', async () => {
  const relay = await relayOn(sqlite);
  const [{ ada }, bo] = [relay, await relay.person('bo')];
  const costly = (last: string) => ({ ...ON_MESSAGE, filter: `${'str_len(trigger.text) > 0 && '.repeat(30)}${last}` });
  const [matches, differs] = [
    await create(bo, 'general', costly('1'), 'yes'),
    await create(bo, 'general', costly('0'), 'no'),
  ];
  await ada.wilco.send('general', LONG_TEXT);
  expect(await untilRuns(bo.wilco, matches)).toMatchObject([{ state: 'done' }]);
  expect(await untilRuns(bo.wilco, differs, 0)).toEqual([]);
  expect((await messagesIn(ada)).map(({ text }) => text)).toEqual([LONG_TEXT, 'yes']);
  const [sender, author] = await spentBy(relay, ada, bo);
  expect([sender, author > (2 * 60 * LONG_TEXT.length) / 16]).toEqual([0, true]);
});

onBothEngines('a backlog of runs', (engine) => {
  test("does not delay another person's run", async () => {
    const relay = await relayOn(engine);
    const [{ ada }, bo] = [relay, await relay.person('bo')];
    const delay = { action: 'delay', duration: '1h' };
    const [many, one] = [
      await create(bo, 'general', WEBHOOK, delay, 'many'),
      await create(ada, 'general', WEBHOOK, delay, 'one'),
    ];
    const [first, second] = [await run(bo.wilco, many), await run(ada.wilco, one)];
    await inDatabase(relay, ({ runs }) => {
      const [theirs, own] = [runs.get(first.id), runs.get(second.id)];
      if (!theirs || !own) return;
      for (let n = 1; n <= 300; n++) runs.put({ ...theirs, id: String(n).padStart(64, '0'), dueAt: n });
      runs.put({ ...own, dueAt: 1000 });
    });
    const [{ messages }] = await untilRuns(ada.wilco, one);
    const { seq } = await ada.wilco.call('messages.get', { id: messages[0] });
    const before = await ada.wilco.call('messages.list', { channel: 'general', beforeSeq: seq });
    expect(before.messages.length).toBeLessThanOrEqual(25);
    await until(
      'the backlog is done',
      () => ada.wilco.call('workflows.runs', { workflow: many.id, limit: 200 }),
      (runs) => runs.filter(({ state }) => state === 'done').length >= 199,
    );
  });
});

test('a text that would be too long fails its run, and a body with too much for the run is refused', async () => {
  const { ada } = await relayOn(sqlite);
  const repeats = await create(ada, 'general', WEBHOOK, '{{trigger.a}}'.repeat(2000));
  expect((await run(ada.wilco, repeats, JSON.stringify({ a: LONG_TEXT }))).error).toMatch(
    /would be over the limit of 262144/,
  );

  const paths = Array.from({ length: 40 }, (_, depth) => `{{trigger${'.a'.repeat(depth + 1)}}}`);
  const nested = await create(ada, 'general', WEBHOOK, paths.join(''));
  const body = `${'{"a":'.repeat(40)}"${LONG_TEXT}"${'}'.repeat(40)}`;
  expect(await callHook(nested, body)).toMatchObject({ code: 400, message: expect.stringMatching(/at most 500000/) });
  await expect(ada.wilco.publish(runWorkflow(nested.id, body))).rejects.toThrow(/at most 500000/);
});

test('a deeply nested file is refused each time, and checking files has a rate limit for each person', async () => {
  const relay = await relayOn(sqlite, { rate: 1200 });
  const [{ ada, general }, fizz, bo] = [relay, await relay.outsideAgent('fizz'), await relay.person('bo')];
  const deep = '['.repeat(1000) + ']'.repeat(1000);
  const draft = ({ wilco }: Actor, source: string) => wilco.call('workflows.draft', { channel: general, source });
  for (const _ of [1, 2]) {
    await expect(draft(ada, deep)).rejects.toThrow('line 1: the file can be at most 32 levels deep');
    await expect(ada.wilco.publish(saveWorkflow(randomUuid(), general, deep))).rejects.toThrow('32 levels deep');
  }

  const file = source(WEBHOOK, LONG_TEXT);
  const checkMany = async () => {
    for (;;) await Promise.all(times(20, 0).map((_, n) => draft(n % 2 ? ada : fizz, file)));
  };
  await expect(checkMany()).rejects.toThrow('240 workflow checks a minute');
  expect((await draft(bo, file)).replaces).toBeNull();
});
