// What others can add to one message, one person's lists or one agent's queue is bounded.
import { expect, onTestFinished, test, vi } from 'vitest';
import { run } from '../../src/client/workflows.ts';
import { randomHex } from '../../src/protocol/keys.ts';
import { limits } from '../../src/protocol/limits.ts';
import { EXPIRED_LINK_KEPT_MS, parseLink } from '../../src/protocol/links.ts';
import { editChannel, reaction } from '../../src/protocol/templates.ts';
import { DAY } from '../../src/protocol/time.ts';
import { RecordReader } from '../../src/store/damage/record-reader.ts';
import { fetchState, Tab } from '../live/support.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { lower, openStore } from '../support/limits.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { postponeCopies } from '../support/repeats.ts';
import { until } from '../support/until.ts';
import { event, say, Wire } from '../support/wire.ts';
import { create, untilRuns } from '../workflows/support.ts';

const many = <Item>(length: number, make: (n: number) => Item) => Array.from({ length }, (_, n) => make(n));

/** The records of one table that are loaded from the database while `call` runs. */
async function countLoaded(table: string, call: () => Promise<unknown>) {
  postponeCopies();
  const spy = vi.spyOn(RecordReader.prototype, 'records');
  onTestFinished(() => spy.mockRestore());
  spy.mockClear();
  await call();
  return spy.mock.calls.flatMap(([{ name }, rows]) => (name === table ? rows : [])).length;
}

test('reactions to a message are limited for a member, and for a person with their agents', async () => {
  const relay = await relayOn(sqlite);
  const [{ ada }, scout, bob] = [relay, await relay.outsideAgent('scout'), await relay.person('bob')];
  const { id } = await ada.wilco.send('general', 'hello');
  const [wire, agent] = [await Wire.as(relay.url, ada), await Wire.as(relay.url, scout)];
  lower('reactions', 2);
  lower('reactionsPerPerson', 3);
  const first = await wire.publish(reaction(id, 'a'));
  await wire.publish(reaction(id, 'b'));
  expect((await wire.try(reaction(id, 'b'))).text).toBe('duplicate: reaction already exists');
  expect((await wire.try(reaction(id, 'c'))).text).toContain('at most 2 reactions');
  await agent.publish(reaction(id, 'a'));
  expect((await agent.try(reaction(id, 'b'))).text).toContain('their agents have at most 3 reactions');
  await bob.wilco.publish(reaction(id, 'a'));
  await wire.publish(event(5, [['e', first]]));
  await agent.publish(reaction(id, 'b'));
  const padded = event(
    7,
    [
      ['e', id],
      ['t', 'x'.repeat(limits.reactionTagBytes)],
    ],
    'z',
  );
  expect((await wire.try(padded)).text).toContain("a reaction's tags");
});

test("a person's runs in progress are limited across their workflows, until some end", async () => {
  const { ada } = await relayOn(sqlite);
  const hourly = { on: 'schedule', interval: '1h' };
  const waiting = await create(ada, 'general', hourly, { action: 'delay', duration: '1h' }, 'late');
  const quick = await create(ada, 'general', hourly, 'now');
  lower('activeRunsPerPerson', 1);
  await run(ada.wilco, waiting);
  await run(ada.wilco, quick);
  expect((await untilRuns(ada.wilco, quick))[0].error).toContain('ada already have 1 runs in progress');
  await (await Wire.as((await ada.wilco.call('me', {})).url, ada)).publish(event(5, [['e', waiting.event]]));
  for (const count of [2, 3]) {
    await run(ada.wilco, quick);
    expect((await untilRuns(ada.wilco, quick, count))[0].state).toBe('done');
  }
});

test('an agent that keeps asking beyond its budget is refused, and fills no queue', async () => {
  const relay = await relayOn(sqlite, { timers: { budget: 0 } });
  const [scout] = [await relay.outsideAgent('scout'), await relay.outsideAgent('fizz')];
  lower('heldAsks', 2);
  const wire = await Wire.as(relay.url, scout);
  for (const n of [1, 2]) await wire.publish(say(relay.general, `@fizz ${n}`));
  expect((await wire.try(say(relay.general, '@fizz 3'))).text).toContain('at most 2 asks can wait for a new budget');
  await wire.publish(say(relay.general, 'This asks nobody.'));
});

test("the open asks to one person's agents are limited together", async () => {
  const relay = await relayOn(sqlite, { timers: { queue: 2 } });
  const { wilco } = relay.ada;
  for (const name of ['scout', 'fizz']) await relay.outsideAgent(name);
  lower('queuesPerPerson', 1);
  const { id } = await wilco.send('general', '@scout @fizz look');
  await expect(wilco.send('general', '@fizz again')).rejects.toThrow('the agents of ada already have 2 open asks');
  await wilco.call('cancel', { id });
  await wilco.send('general', '@fizz again');
});

test("one member's channels crowd nobody else's out of a list, in a tab as in a fetch", async () => {
  const relay = await relayOn(sqlite);
  const [{ wilco }, bob] = [relay.ada, await relay.person('bob')];
  const tab = await Tab.open(wilco);
  lower('channelListBytes', 3000);
  async function listed() {
    const { channels } = await fetchState(wilco);
    await expect.poll(() => tab.comparable.channels).toEqual(channels);
    expect(JSON.stringify(channels).length).toBeLessThan(limits.channelListBytes);
    return channels;
  }
  await bob.wilco.publish(editChannel(relay.general, { topic: 'x'.repeat(4000) }));
  expect(await listed()).toMatchObject([{ topic: `${'x'.repeat(100)}…` }]);

  for (const name of many(12, (n) => `spam-${n}`)) await bob.wilco.createChannel(name);
  await wilco.createChannel('late');
  const names = (await listed()).map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(['general', 'late', 'spam-0']));
  expect(names).not.toContain('spam-11');
  expect(await wilco.channel('spam-11')).toMatchObject({ name: 'spam-11' });

  for (const n of many(11, (n) => n))
    await bob.wilco.publish(event(9008, [['h', (await bob.wilco.channel(`spam-${n}`)).id]]));
  expect((await listed()).map(({ name }) => name).sort()).toEqual(['general', 'late', 'spam-11']);
});

onBothEngines('long lists', (engine) => {
  test("one key's edits of a message are limited, and so are the reactions that it adds and removes", async () => {
    const relay = await relayOn(engine);
    const [{ wilco }, bob] = [relay.ada, await relay.person('bob')];
    const [{ id }, other] = [await wilco.send('general', 'one'), await wilco.send('general', 'other')];
    const wire = await Wire.as(relay.url, bob);
    lower('edits', 2);
    for (const text of ['two', 'three']) {
      await wilco.edit(id, text);
      await wire.publish(event(5, [['e', await wire.publish(reaction(id, text))]]));
    }
    await expect(wilco.edit(id, 'four')).rejects.toThrow('edit one message at most 2 times');
    expect((await wire.try(reaction(id, 'four'))).text).toContain('react to one message at most 2 times');
    await wilco.publish(reaction(id, 'four'));
    await wilco.edit(other.id, 'four');
    await wilco.delete(id);
  });

  test("escalations and queues are counted, and only a few of one's own are loaded", async () => {
    const relay = await relayOn(engine, { timers: { escalate: 1 } });
    const [{ ada }, bob, cy] = [relay, await relay.person('bob'), await relay.person('cy')];
    await relay.outsideAgent('scout');
    for (const [person, count] of [
      [ada, 20],
      [bob, 8],
    ] as const) {
      const wire = await Wire.as(relay.url, person);
      await Promise.all(many(count, () => wire.publish(say(relay.general, '@scout look'))));
    }
    await expect
      .poll(async () => (await ada.wilco.call('needs', {})).escalations)
      .toMatchObject([{ count: 28, agent: { queue: 28 } }]);
    const [own] = (await bob.wilco.call('inbox', {})).escalations;
    expect([own.count, ...own.deliveries.map(({ from }) => from)]).toEqual([8, ...many(5, () => 'bob')]);
    expect(await countLoaded('delivery', () => ada.wilco.call('needs', {}))).toBe(5);
    expect(await countLoaded('delivery', () => fetchState(cy.wilco))).toBe(0);
    expect(await countLoaded('task', () => cy.wilco.call('needs', {}))).toBe(0);
    expect(await countLoaded('delivery', () => bob.wilco.call('deliveries.stuck', {}))).toBe(8);
  });

  test('a person with unseen mentions follows one message without loading the others', async () => {
    const relay = await relayOn(engine);
    const bob = await relay.person('bob');
    const [{ id }] = await Promise.all(many(5, () => relay.ada.wilco.send('general', '@bob look')));
    const loaded = await countLoaded('delivery', () => bob.wilco.call('deliveries', { id }));
    expect(loaded).toBeLessThan(5);
  });

  test('finding a workflow, or the one that a file replaces, loads no other', async () => {
    const { ada } = await relayOn(engine);
    const [{ name, source }] = await Promise.all(many(3, () => create(ada, 'general', { on: 'webhook' }, 'x')));
    expect(await countLoaded('workflow', () => ada.wilco.call('workflows.get', { workflow: name }))).toBe(1);
    expect(await countLoaded('workflow', () => ada.wilco.call('workflows.draft', { channel: 'general', source }))).toBe(
      1,
    );
  });

  test('a draft loads only the front of a queue, and previews what a send then does', async () => {
    const relay = await relayOn(engine, { timers: { queue: 43 } });
    const { wilco } = relay.ada;
    const host = await createManualHost(relay);
    await host.place('scout', { parallel: 2 });
    const { id: replyTo } = await wilco.send('general', '@scout first');
    await host.take();
    const wire = await Wire.as(relay.url, relay.ada);
    await Promise.all(many(39, () => wire.publish(say(relay.general, '@scout more', ['e', replyTo, '', 'reply']))));
    const reasons = [];
    for (const input of [{ text: 'and this', replyTo }, ...many(3, () => ({ text: '@scout look' }))]) {
      const { recipients } = await wilco.call('draft', { channel: 'general', ...input });
      const { deliveries } = await wilco.send('general', input.text, input);
      reasons.push([recipients[0].reason, deliveries[0].reason]);
    }
    expect(reasons).toEqual(['busy', null, 'busy', 'queue_full'].map((reason) => [reason, reason]));
    expect(await countLoaded('delivery', () => wilco.call('draft', { channel: 'general', text: '@scout go' }))).toBe(2);
  });

  test('the inbox stops at its size, and quotes the longest messages last', async () => {
    const relay = await relayOn(engine);
    const bob = await relay.person('bob');
    for (const text of ['x'.repeat(5000), 'two', 'three']) await relay.ada.wilco.send('general', `@bob ${text}`);
    const texts = async () => (await bob.wilco.call('inbox', {})).deliveries.map(({ text }) => text);
    lower('historyBytes', 4000);
    expect(await texts()).toEqual(['(a long message)', '@bob two', '@bob three']);
    lower('waitingListBytes', 1);
    expect(await texts()).toHaveLength(1);
  });

  test("`needs` lists one's own failing workflow, and loads nobody else's", async () => {
    const relay = await relayOn(engine);
    const [{ ada }, bob] = [relay, await relay.person('bob')];
    const flow = await create(ada, 'general', { on: 'schedule', interval: '1h' }, { text: 'x', channel: 'nowhere' });
    await run(ada.wilco, flow);
    await untilRuns(ada.wilco, flow);
    expect((await ada.wilco.call('needs', {})).workflows).toMatchObject([{ id: flow.id }]);
    expect(await countLoaded('workflow', () => bob.wilco.call('needs', {}))).toBe(0);
  });

  test('an expired link explains itself for a while, and is then deleted', async () => {
    const relay = await relayOn(engine);
    const [recent, old, valid] = await Promise.all(many(3, () => relay.ada.wilco.call('links.invite', {})));
    const store = await openStore(relay);
    await relay.restart(() =>
      store.write(({ links, now }) => {
        for (const [{ id }, age] of [
          [recent, DAY],
          [old, EXPIRED_LINK_KEPT_MS + DAY],
        ] as const) {
          const link = links.get(id);
          if (link) links.put({ ...link, expiresAt: now - age });
        }
      }),
    );
    await until('the old one is deleted', () => store.read(({ links }) => !links.get(old.id)));
    expect(await store.read(({ links }) => links.where('open_by', relay.ada.pubkey))).toMatchObject([{ id: valid.id }]);
    const { code } = parseLink(recent.url);
    await expect(relay.actor('eve').wilco.call('links.claim', { code })).rejects.toThrow('has expired');
  });

  test("a host's absurd numbers damage nothing, and postpone no expiry", async () => {
    const relay = await relayOn(engine);
    const { wilco } = relay.ada;
    const host = await createManualHost(relay);
    await host.place('scout');
    const { id } = await wilco.send('general', '@scout look');
    const { agent, delivery, attempt } = await host.take();
    await host.beat([], { turns: [{ delivery, attempt, quietMs: 1e300, tool: null, approvals: [] }] });
    for (const end of [1e300, -1e300, Date.now() + 400 * DAY]) {
      const hold = { reason: 'quota', until: end, resets: true, detail: '' } as const;
      await host.beat([], { runtimes: [{ agent, status: 'asleep', pid: null, hold }] });
      expect((await wilco.call('deliveries', { id })).deliveries).toMatchObject([
        { reason: 'quota', circumstances: { until: null } },
      ]);
    }
    const stored = await (await openStore(relay)).read(({ deliveries }) => deliveries.get(delivery));
    expect(stored.expiresAt).toBeLessThan(Date.now() + 4 * DAY);
  });
});

test("few processes can be online with one host's key, and a restart replaces one", async () => {
  const host = await createManualHost(await relayOn(sqlite));
  lower('hostInstances', 1);
  const instance = randomHex(16);
  await host.beat([], { instance });
  await expect(host.beat()).rejects.toThrow('at most 1 processes');
  await host.beat([], { replaces: instance });
});
