import { expect, test } from 'vitest';
import { randomHex } from '../../src/protocol/keys.ts';
import { startRelay } from '../../src/relay/relay.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { startReceiver } from '../support/receiver.ts';
import { type Actor, relayOn } from '../support/relay.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { untilDelivery } from '../support/workspace.ts';

/** ada has a host with scout on it, and a generic webhook. */
async function setUp(engine = sqlite, timers = {}, withText = false) {
  const relay = await relayOn(engine, { timers: { retryPause: 50, ...timers } });
  const [receiver, host] = [await startReceiver(), await createManualHost(relay)];
  const { wilco } = relay.ada;
  await host.place('scout', { respondTo: 'anyone' });
  await wilco.call('notifiers.add', { kind: 'webhook', url: receiver.url, allowPrivate: true, withText });
  const notifierOf = async ({ wilco }: Actor = relay.ada) => (await wilco.call('notifiers.list', {}))[0];
  const untilDrained = (actor?: Actor) => until('nothing waits', async () => (await notifierOf(actor)).waiting === 0);
  const fail = async (text: string) => {
    const { id } = await wilco.send('general', `@scout ${text}`);
    await host.finish(await host.take(), { type: 'error', detail: 'a secret of the runtime', retry: false });
    return id;
  };
  return { relay, receiver, host, wilco, notifierOf, untilDrained, fail };
}

onBothEngines('the queue of pushes', (engine) => {
  test("a dead host's agents share one push with a count, whichever node sends it; the next outage is pushed again", async () => {
    const { relay, receiver, host, wilco, untilDrained } = await setUp(engine, { escalate: 300 });
    if (engine !== sqlite) testScope.atEnd((await startRelay({ ...relay.options, url: relay.url })).close);
    await host.place('builder');
    const { id } = await wilco.send('general', '@scout @builder the password is hunter2');
    const [push] = await receiver.untilPushes(1);
    expect(push).toMatchObject({ type: 'escalation', count: 2, link: `${relay.url}/m/${id}`, text: null });
    expect(push.line).toMatch(
      /^2 messages for @builder, @scout are stuck: (builder|scout)'s host \(laptop\) has not started.*wilco up/,
    );

    await wilco.send('general', '@scout one more');
    await until('it has escalated', async () =>
      (await wilco.call('inbox', {})).escalations.some((it) => it.count === 2),
    );
    await untilDrained();
    expect(receiver.pushes()).toHaveLength(1);

    for (let turns = (await host.beat()).turns; turns.length > 0; turns = (await host.beat()).turns)
      for (const turn of turns) await host.answer(turn, 'done');
    await host.beat([], { mode: 'goodbye' });
    await wilco.send('general', '@scout again');
    const isStuck = ({ line }) => /host \(laptop\) has (not started|been offline)/.test(line);
    await until('the second outage is pushed', () => receiver.pushes().filter(isStuck).length === 2);
  });

  test('a push that fails is shown, survives a restart, and is retried until it is accepted', async () => {
    const { relay, receiver, notifierOf, untilDrained, fail } = await setUp(engine);
    receiver.reply.status = 503;
    await fail('look');
    await until('it was tried twice', () => receiver.requests.length >= 2);
    expect(await notifierOf()).toMatchObject({
      waiting: 1,
      sentAt: null,
      error: { text: expect.stringMatching(/503/) },
    });

    await relay.restart(async () => Object.assign(receiver.reply, { status: 200 }));
    await untilDrained();
    expect(receiver.pushes()).toMatchObject([
      { type: 'outcome', line: expect.stringMatching(/@scout ended as failed/) },
    ]);
    expect(new Set(receiver.requests.map(({ headers }) => headers['webhook-id'])).size).toBe(1);
    expect(receiver.requests[0].body).not.toMatch(/secret|look/);
    expect((await notifierOf()).error).toBeNull();
  });
});

test('failures of one agent and cause share a push, and the next ones wait', async () => {
  const { receiver, host, wilco, notifierOf, untilDrained, fail } = await setUp(sqlite, {}, true);
  receiver.reply.status = 503;
  for (const text of ['first', 'second']) await fail(text);
  await until('both were tried', () => receiver.requests.at(-1).body.includes('"count":2'));
  receiver.reply.status = 200;
  await untilDrained();

  await fail('third');
  await wilco.send('general', '@scout another cause');
  await host.finish(await host.take(), { type: 'declined', detail: 'no' });
  expect(await receiver.untilPushes(2)).toMatchObject([
    { count: 2, text: '@scout first' },
    { count: 1, text: '@scout another cause' },
  ]);
  await until('the third alone waits', async () => (await notifierOf()).waiting === 1);
});

test("a held-back notification is pushed after its topic's quiet period", async () => {
  const { receiver, fail } = await setUp(sqlite, { escalate: 500 });
  for (const count of [1, 2]) {
    await fail('look');
    await until('it is pushed', () => receiver.pushes().filter(({ type }) => type === 'outcome').length === count);
  }
});

test('an approval is pushed to the owner, with its command only on request', async () => {
  const { receiver, host, wilco } = await setUp(sqlite, {}, true);
  await wilco.send('general', '@scout tidy up');
  const { delivery, attempt } = await host.take();
  const approvals = [{ id: randomHex(32), command: 'rm -r build' }];
  await host.beat([], { turns: [{ delivery, attempt, quietMs: 0, tool: null, approvals }] });
  const [push] = await receiver.untilPushes(1);
  expect(push).toMatchObject({ type: 'approval', text: 'rm -r build' });
  expect(push.line).toBe('@scout is waiting for your approval. Run `wilco approvals`.');
});

test('a push about a connection names the host only on request', async () => {
  const { receiver, host, wilco } = await setUp(sqlite, {}, true);
  await wilco.send('general', '@scout install');
  const { delivery, attempt } = await host.take();
  const details = { kind: 'network' as const, directory: '/app', request: null, workflow: null, rule: null };
  const approvals = [{ id: randomHex(32), command: 'registry.wilco.test', details }];
  await host.beat([], { turns: [{ delivery, attempt, quietMs: 0, tool: null, approvals }] });
  expect(await receiver.untilPushes(1)).toMatchObject([
    {
      line: '@scout is waiting for your approval. It wants to connect to a new host. Run `wilco approvals`.',
      text: 'It wants to connect to registry.wilco.test',
    },
  ]);
});

test('the end of a long chain is pushed', async () => {
  const { receiver, host, wilco } = await setUp(sqlite, { escalate: 200 });
  const { id, deliveries } = await wilco.send('general', '@scout slow');
  const turn = await host.take();
  await until('it has been long', () => Date.now() > deliveries[0].createdAt + 200);
  await host.answer(turn, 'done');
  const { answer } = await untilDelivery(wilco, id, { state: 'answered' });
  const push = await until('it is pushed', () => receiver.pushes().find(({ type }) => type === 'finished'));
  expect(push.link).toContain(answer);
});

test("a quick answer and one's own cancel send nothing; another's cancel does", async () => {
  const { relay, receiver, host, wilco, notifierOf } = await setUp();
  const bo = await relay.person('bo');
  await wilco.call('notifiers.allow', { url: receiver.url });
  await bo.wilco.call('notifiers.add', { kind: 'webhook', url: `${receiver.url}/bo` });

  await wilco.send('general', '@scout quick');
  await host.answer(await host.take(), 'done');
  await bo.wilco.call('cancel', { id: (await bo.wilco.send('general', '@scout one')).id });
  const { id } = await wilco.send('general', '@scout two');
  await wilco.send('general', '@scout !cancel', { replyTo: id });
  await untilDelivery(wilco, id, { state: 'cancelled' });
  expect([(await notifierOf()).waiting, (await notifierOf(bo)).waiting, receiver.requests]).toEqual([0, 0, []]);

  await wilco.call('cancel', { id: (await bo.wilco.send('general', '@scout three')).id });
  expect((await receiver.untilPushes(1, '/bo'))[0].line).toMatch(/cancelled: ada cancelled it/);
});

test("an owner is notified of an agent stuck in a channel that they cannot read, without the channel's name", async () => {
  const { relay, receiver } = await setUp(sqlite, { escalate: 100 }, true);
  const bo = await relay.person('bo');
  const { id } = await bo.wilco.createChannel('merger', { private: true });
  await bo.wilco.send(id, '@scout the merger');
  expect(await receiver.untilPushes(1)).toMatchObject([{ link: `${relay.url}/needs-you`, text: null }]);
  expect(receiver.requests[0].body).not.toContain('merger');
});

test("only the workspace's owner allows a private address, and that is checked at each push", async () => {
  const { relay, receiver, wilco } = await setUp();
  const [bo, fizz] = [await relay.person('bo'), await relay.outsideAgent('fizz')];
  const url = `http://localhost:${receiver.port}/bo`;
  const add = ({ wilco }: Actor, more = {}) => wilco.call('notifiers.add', { kind: 'slack', url, ...more });
  await expect(add(bo)).rejects.toThrow(/private or loopback/);
  await expect(add(bo, { url: receiver.url })).rejects.toThrow(/private or loopback/);
  await expect(add(bo, { allowPrivate: true })).rejects.toThrow(/only the workspace's owner/);
  await expect(bo.wilco.call('notifiers.allow', { url })).rejects.toThrow(/only the workspace's owner/);
  await expect(add(fizz)).rejects.toThrow(/only a person/);

  await wilco.call('notifiers.allow', { url });
  const { id } = await add(bo);
  expect((await bo.wilco.call('notifiers.test', { id })).error).toBeNull();
  await expect(wilco.call('notifiers.remove', { id })).rejects.toThrow(/no notifier/);
  expect(await wilco.call('notifiers.allow', { url, allowed: false })).toEqual({ origins: [] });
  expect((await bo.wilco.call('notifiers.test', { id })).error.text).toMatch(/private or loopback/);
  expect(receiver.requests).toHaveLength(1);
});
