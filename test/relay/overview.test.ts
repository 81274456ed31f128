import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { sendCommand } from '../../src/client/control.ts';
import { Key, verifyEvent } from '../../src/protocol/keys.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { profile } from '../../src/protocol/templates.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';

async function setUp(engine, timers = {}) {
  const relay = await relayOn(engine, { timers });
  const host = await createManualHost(relay);
  const scout = await host.place('scout');
  return { relay, host, scout, ada: relay.ada.wilco, bo: (await relay.person('bo')).wilco };
}

const noticesOf = async (wilco) =>
  (await wilco.call('messages.list', { channel: 'general' })).messages.filter(({ notice }) => notice);

async function watching(wilco) {
  const seen = [];
  await new Promise((onLive, onError) => {
    const onEvent = (event) => seen.push({ ...JSON.parse(event.content), signed: verifyEvent(event) });
    const subscription = wilco.subscribe({ filters: [{ kinds: [Kind.activity] }], onEvent, onLive, onError });
    onTestFinished(() => subscription.close());
  });
  return seen;
}

test('a draft reaches only the people whom the agent answers, and its tool only the owner', async () => {
  const { relay, host, scout, ada, bo } = await setUp(sqlite);
  const di = (await relay.person('di')).wilco;
  await host.place('picky', { respondTo: [di.pubkey] });
  const open = await host.place('open', { respondTo: 'anyone', parallel: 2 });
  const other = await createManualHost(relay, await relay.person('cy'));
  await ada.createChannel('secret', { private: true, members: [scout.pubkey] });
  const [adaSaw, boSaw, diSaw] = [await watching(ada), await watching(bo), await watching(di)];
  const show = ({ delivery, attempt }, text, { fromModel = true, by = host } = {}) =>
    by.call('activity', { turns: [{ delivery, attempt, quietMs: 0, tool: 'grep', draft: { text, fromModel } }] });

  await ada.send('secret', '@scout look');
  const hidden = await host.take();
  await show(hidden, 'private');
  await host.answer(hidden, 'done');
  await show(hidden, 'too late');

  await bo.send('@open', 'psst');
  const inDm = await host.take();
  expect(inDm.agent).toBe(open.pubkey);
  await show(inDm, 'against the DM rule');

  await ada.send('general', '@scout look');
  const [own] = (await host.beat([inDm])).turns;
  await show(own, 'for ada');
  await ada.send('general', '@picky look');
  const [listed] = (await host.beat([inDm, own])).turns;
  await show(listed, 'for di');

  await ada.send('general', '@open look');
  const [shared] = (await host.beat([inDm, own, listed])).turns;
  await show(shared, 'forged', { by: other });
  await show(shared, 'a warning', { fromModel: false });
  await show(shared, 'public');

  const texts = (seen) => seen.map(({ tool, text }) => `${tool}: ${text}`);
  await until('all have seen the last', () => [adaSaw, boSaw, diSaw].every((it) => texts(it).includes('null: public')));
  expect(texts(boSaw)).toEqual(['null: ', 'null: ', 'null: ', 'null: ', 'null: public']);
  expect(texts(diSaw.filter(({ text }) => text))).toEqual(['null: for di', 'null: public']);
  expect(texts(adaSaw).filter((it) => it.startsWith('grep'))).toEqual([
    'grep: private',
    'grep: for ada',
    'grep: for di',
    'grep: a warning',
    'grep: public',
  ]);
  expect(boSaw.at(-1)).toMatchObject({ delivery: shared.delivery, signed: true });
  await expect(bo.publish({ kind: Kind.activity, tags: [], content: '{}' })).rejects.toThrow('relay-only');
});

test('a chat that waits in its terminal for approval needs its owner once that has escalated', async () => {
  const { host, ada } = await setUp(sqlite, { escalate: 100, lease: 90_000 });
  const key = Key.generate();
  const joining = {
    profile: key.sign(profile('term', ada.attest(key.pubkey)), Date.now()),
    exactName: true,
    session: 'a'.repeat(16),
    harness: null,
    repo: 'app',
    autonomy: 1,
    respondTo: 'owner',
    joins: [],
    leaves: [],
    duplicates: [],
  };
  const quiet = {
    agent: key.pubkey,
    joining: null,
    pid: null,
    activity: 'working',
    wakes: false,
    quietMs: 0,
    tool: null,
    offered: [],
    fetched: [],
    dropped: [],
    declined: [],
    taken: [],
  };
  const report = (changes) => host.beat([], { chats: [{ ...quiet, ...changes }] });
  expect((await report({ joining })).chats.refused).toEqual([]);
  const [{ id }] = (await ada.send('general', '@term clean up')).deliveries;
  await report({ fetched: [id], activity: 'approval', tool: 'rm -r build' });

  const needs = await until(
    'it has escalated',
    () => ada.call('needs', {}),
    ({ escalations }) => escalations.length > 0,
  );
  expect(needs).toMatchObject({ approvals: [], escalations: [{ deliveries: [{ id, reason: 'approval' }] }] });
});

onBothEngines('overviews', (engine) => {
  test("a page's asks come in one call, with what the caller can do and which notices are still true", async () => {
    const { host, scout, ada, bo } = await setUp(engine);
    await sendCommand(ada, scout.pubkey, 'stop');
    await ada.createChannel('secret', { private: true, members: [scout.pubkey] });
    const asks = [await ada.send('general', '@scout one'), await ada.send('secret', '@scout two')];
    const [notice] = await noticesOf(ada);
    const messages = [...asks, notice].map(({ id }) => id);
    expect(await ada.call('deliveries.list', { messages })).toMatchObject({
      deliveries: asks.map(({ id }) => ({ message: id, reason: 'stopped', may: ['cancel'] })),
      notices: [{ id: notice.id, holds: true, deliveries: [asks[0].deliveries[0].id] }],
    });
    expect((await bo.call('deliveries.list', { messages })).deliveries).toMatchObject([
      { message: asks[0].id, may: [] },
    ]);

    await sendCommand(ada, scout.pubkey, 'start');
    await host.beat();
    await ada.call('cancel', { id: asks[0].id });
    const page = { messages: [asks[0], ...(await noticesOf(ada))].map(({ id }) => id) };
    const holding = async () => (await ada.call('deliveries.list', page)).notices.filter(({ holds }) => holds);
    expect((await ada.call('deliveries.list', page)).deliveries).toMatchObject([{ may: ['retry'] }]);
    expect(await holding()).toMatchObject([{ id: page.messages.at(-1) }]);
    await ada.call('retry', { id: asks[0].id });
    expect(await holding()).toEqual([]);
  });

  test('a chain is a tree, and one that is out of budget needs its origin once', async () => {
    const { host, scout, ada, bo } = await setUp(engine, { budget: 1 });
    const [builder] = [await host.place('builder'), await host.place('tester'), await host.place('writer')];
    await host.beat();
    const { id, deliveries } = await ada.send('general', '@scout lead');
    const leading = await host.take();
    await scout.send('general', '@builder build', { replyTo: id });
    await host.beat([leading]);
    await builder.send('general', '@tester test', { replyTo: id });
    await builder.createChannel('aside', { private: true });
    await builder.send('aside', '@writer write');

    const chain = await ada.call('deliveries.chain', { delivery: deliveries[0].id });
    const lines = chain.asks.map(({ parent, text }) => [chain.asks.find((it) => it.id === parent)?.to, text]);
    expect(lines).toEqual([
      [undefined, '@scout lead'],
      ['scout', '@builder build'],
      ['builder', '@tester test'],
      ['builder', '@writer write'],
    ]);
    const forBo = await bo.call('deliveries.chain', { delivery: chain.asks[2].id });
    expect([forBo.asks.length, forBo.hidden]).toEqual([3, 1]);
    await expect(bo.call('deliveries.chain', { delivery: chain.asks[3].id })).rejects.toThrow('No delivery');

    expect((await ada.call('needs', {})).budgets).toMatchObject([{ to: 'tester', may: ['cancel', 'resume'] }]);
    expect((await bo.call('needs', {})).budgets).toEqual([]);
  });

  test('a declined ask needs the owner until they dismiss it, and a question until it is answered', async () => {
    const { host, scout, ada, bo } = await setUp(engine);
    await host.beat();
    await bo.send('general', '@scout please');
    await bo.send('general', '@ada lunch is here');
    const question = await scout.send('general', '@ada which branch?', { question: true });
    const { declined, questions } = await ada.call('needs', {});
    expect(declined).toMatchObject([{ from: 'bo', text: '@scout please', may: ['retry'] }]);
    expect(questions).toMatchObject([{ from: 'scout', text: '@ada which branch?' }]);
    expect((await bo.call('needs', {})).declined).toEqual([]);

    const delivery = declined[0].id;
    await expect(bo.call('needs.dismiss', { delivery })).rejects.toThrow("only the agent's owner");
    await ada.call('needs.dismiss', { delivery });
    await ada.send('general', 'main', { replyTo: question.id });
    expect(await ada.call('needs', {})).toMatchObject({ declined: [], questions: [] });
  });

  test('a crashed agent needs its owner, and then its stuck work does, as far as each can read that', async () => {
    const { relay, host, ada, bo } = await setUp(engine, { escalate: 100, lease: 90_000 });
    const open = await host.place('open', { respondTo: 'anyone' });
    const hold = { reason: 'crashed', until: null, detail: 'no config' };
    await host.beat([], { runtimes: [{ agent: open.pubkey, status: 'asleep', pid: null, hold }] });
    expect((await ada.call('needs', {})).agents).toMatchObject([{ name: 'open', lastError: { text: 'no config' } }]);
    expect((await bo.call('needs', {})).agents).toEqual([]);

    await bo.send('general', '@open aloud');
    await bo.send('@open', 'in private');
    const stuckFor = (wilco) =>
      until(
        'both have escalated',
        () => wilco.call('needs', {}),
        ({ escalations }) => escalations[0]?.count === 2,
      );
    const [owners, askers] = [await stuckFor(ada), await stuckFor(bo)];
    expect(owners).toMatchObject({ agents: [], escalations: [{ deliveries: [{ text: '@open aloud' }] }] });
    expect(askers.escalations[0].deliveries).toHaveLength(2);
    expect(JSON.stringify(askers)).not.toContain('no config');
    expect((await (await relay.person('cy')).wilco.call('needs', {})).escalations).toEqual([]);
  });

  test("a removed agent's history is removed too", async () => {
    const relay = await relayOn(engine);
    const ada = relay.ada.wilco;
    const bot = await relay.outsideAgent('bot');
    const [{ id }] = (await ada.send('general', '@bot hi')).deliveries;
    await bot.wilco.answer((await ada.call('deliveries', { id })).deliveries[0], 'hello');
    const answers = async () =>
      (await ada.call('agents.history', {})).agents.find(({ name }) => name === 'bot').answers;
    expect(await answers()).toHaveLength(1);

    await ada.call('agents.remove', { name: 'bot' });
    await ada.call('agents.add', { profile: bot.wilco.sign(profile('bot', bot.authTag)), respondTo: 'owner' });
    expect(await answers()).toEqual([]);
  });

  test("an agent's history survives a restart, and counts the relay's downtime as down", async () => {
    const lease = 1500;
    const { relay, host, ada } = await setUp(engine, { lease });
    await host.beat();
    const { id } = await ada.send('general', '@scout hi');
    await host.answer(await host.take(), 'hello');
    const [{ since, createdAt }] = (await ada.call('deliveries', { id })).deliveries;
    await relay.restart(() => sleep(lease));
    await host.beat();

    const [{ slots, answers }] = (await ada.call('agents.history', {})).agents;
    const total = (phase) => slots.reduce((sum, slot) => sum + slot[phase], 0);
    expect(answers).toEqual([{ at: since, took: since - createdAt }]);
    expect(total('working')).toBeGreaterThan(0);
    expect(total('down')).toBeGreaterThanOrEqual(lease);
  });
});
