// What a member creates is limited, and what has ended slows nothing.
import { expect, test, vi } from 'vitest';
import { attest } from '../../src/protocol/attestation.ts';
import { type Channel, type Chat, Directory } from '../../src/protocol/directory.ts';
import { digest } from '../../src/protocol/event.ts';
import { Key } from '../../src/protocol/keys.ts';
import { PersistentMap } from '../../src/protocol/persistent-map.ts';
import { profile } from '../../src/protocol/templates.ts';
import { RESUMABLE_FOR_MS } from '../../src/protocol/terminal-chats.ts';
import type { UnitOfWork } from '../../src/store/unit-of-work.ts';
import { postgresql, sqlite } from '../support/engines.ts';
import { lower, openStore } from '../support/limits.ts';
import { createManualHost } from '../support/manual-host.ts';
import { describeWith, postgres } from '../support/needs.ts';
import { relayOn, type TestRelay } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { event, makeChannel, openDm, Wire } from '../support/wire.ts';

const many = <Item>(length: number, make: (n: number) => Item) => Array.from({ length }, (_, n) => make(n));

function chatReport({ ada }: TestRelay, name: string) {
  const key = Key.generate();
  const joining = {
    profile: key.sign(profile(name, attest(ada.key, key.pubkey)), Date.now()),
    ...{ exactName: false, session: key.pubkey.slice(0, 16), harness: null, repo: 'app', autonomy: 0 },
    ...{ respondTo: 'owner', joins: ['repo:app'], leaves: [], duplicates: [] },
  };
  const state = { pid: 1, activity: 'idle', wakes: false, quietMs: 0, tool: null };
  return { agent: key.pubkey, joining, ...state, offered: [], taken: [], fetched: [], dropped: [], declined: [] };
}

/** Adds chats that have ended, each with a DM and an ended huddle. */
function addHistory(data: UnitOfWork, chat: Chat, from: number, count: number) {
  const [general] = data.directory.channels.values();
  const keys = many(count, (n) => digest(`chat ${from + n}`));
  const left = { at: data.now, channels: [] };
  data.directory = data.directory.withChanges({
    identities: keys.map((pubkey) => ({ ...chat, pubkey, name: 'claude', chat: { ...chat.chat, left } })),
    channels: keys.flatMap((pubkey): Channel[] => {
      const ended = { ...general, private: true, autoJoin: false, members: { [pubkey]: 'member' as const } };
      return [
        { ...ended, id: crypto.randomUUID(), type: 'dm', members: { ...ended.members, [chat.owner]: 'member' } },
        { ...ended, id: crypto.randomUUID(), archived: true, deleted: true },
      ];
    }),
  });
}

test('a join, a leave, a mistyped handle, a filter and a call in a turn read as many records, however many chats, DMs and huddles have ended', async () => {
  const relay = await relayOn(sqlite);
  const host = await createManualHost(relay);
  const scout = await host.place('scout');
  await relay.ada.wilco.send('general', '@scout look');
  const turn = await host.take();
  await host.answer(turn, 'done');
  const first = chatReport(relay, 'first');
  await host.beat([], { chats: [first] } as never);
  const present = [{ ...first, joining: null }];
  const store = await openStore(relay);

  async function countRecordsRead(round: number) {
    const wire = await Wire.as(relay.url, relay.ada);
    const report = chatReport(relay, 'claude');
    const gets = vi.spyOn(PersistentMap.prototype, 'get');
    const walks = (['keys', 'values', 'entries'] as const).map((it) => vi.spyOn(PersistentMap.prototype, it));
    const { chats } = await host.beat([], { chats: [...present, report] } as never);
    await openDm(wire, { pubkey: report.agent });
    await relay.ada.wilco.send('general', `@first hello ${round}`);
    await host.beat([], { chats: present } as never);
    const { id, warnings } = await scout.send('general', '@frist hello');
    expect(warnings[0]).toContain('Did you mean @first?');
    await relay.ada.wilco.call('needs', {});
    await wire.subscribe({ kinds: [9], '#h': [relay.general] });
    await host.clientOf(turn.agent, turn).call('messages.get', { id });
    const walked = walks.flatMap(({ mock }) => mock.contexts as Array<PersistentMap<unknown>>);
    const counts = { gets: gets.mock.calls.length, longestWalk: Math.max(...walked.map(({ size }) => size)) };
    vi.restoreAllMocks();
    expect(chats.refused).toEqual([]);
    return counts;
  }

  const before = await countRecordsRead(0);
  await store.write((data) => addHistory(data, data.directory.agent(first.agent) as Chat, 0, 3000));
  await host.beat([], { chats: present } as never);
  // The first look-ups build the index of the directory that was loaded.
  await countRecordsRead(1);
  const after = await countRecordsRead(2);
  expect(after.gets).toBeLessThan(before.gets + 1000);
  expect(after.longestWalk).toBeLessThan(20);
  expect(store.directory.nameOf(digest('chat 7'))).toBe('claude');
});

test('a chat is removed once it can no longer be resumed', async () => {
  const relay = await relayOn(sqlite);
  const host = await createManualHost(relay);
  const chats = [chatReport(relay, 'old'), chatReport(relay, 'recent')];
  await host.beat([], { chats } as never);
  await host.beat();
  const store = await openStore(relay);
  await relay.restart(() =>
    store.write((data) => {
      const old = data.directory.agent(chats[0].agent) as Chat;
      const left = { at: data.now - RESUMABLE_FOR_MS - 1, channels: [] };
      data.directory = data.directory.withIdentity({ ...old, chat: { ...old.chat, left } });
    }),
  );
  await until('it is removed', () => store.sync().then(() => !store.directory.agent(chats[0].agent)));
  expect(store.directory.agent(chats[1].agent)).toBeDefined();
});

describeWith(postgres, 'another node', () => {
  test('applies the changes to the directory, and loads it whole only after too many', async () => {
    const relay = await relayOn(postgresql);
    const [reader, writer] = [await openStore(relay), await openStore(relay)];
    const general = reader.directory.channel(relay.general);
    const bob = await relay.person('bob');
    const id = await makeChannel(await Wire.as(relay.url, bob));
    await reader.sync();
    expect(reader.directory.channel(id).members).toEqual({ [bob.pubkey]: 'owner' });
    expect(reader.directory.channel(relay.general)).not.toEqual(general);

    const before = reader.directory;
    const add = (count: number) =>
      writer.write((data) => {
        const channels = many(count, () => ({ ...general, id: crypto.randomUUID() }));
        data.directory = data.directory.withChanges({ identities: [], channels });
      });
    await add(1);
    await reader.sync();
    expect(reader.directory.changesSince(before)).toEqual({ identities: [], channels: [expect.anything()] });
    await add(501);
    await reader.sync();
    expect(new Map(reader.directory.channels)).toEqual(new Map(writer.directory.channels));
  });
});

test('a handle means the member who is present, or else the chat that left last', () => {
  const chat = (pubkey: string, at: number | null) =>
    ({ type: 'agent', pubkey, name: 'claude', owner: 'ada', hosts: [], chat: { left: at && { at } } }) as Chat;
  const ada = { type: 'person', pubkey: 'ada', name: 'ada' } as never;
  const ended = new Directory().withChanges({ identities: [ada, chat('late', 2), chat('early', 1)], channels: [] });
  expect(ended.withIdentity(chat('early', null)).memberCalled('claude').pubkey).toBe('early');
  expect(ended.memberCalled('claude').pubkey).toBe('late');
});

test('channels, huddles and DMs are limited for each member, and what exists keeps working', async () => {
  const relay = await relayOn(sqlite);
  const [bob, eve] = [await relay.person('bob'), await relay.person('eve')];
  const wire = await Wire.as(relay.url, bob);
  const [first, second] = [await makeChannel(wire), await makeChannel(wire)];
  const dm = await openDm(wire, eve);
  lower('channels', 1);
  lower('dms', 1);
  await expect(makeChannel(wire)).rejects.toThrow('invalid: a member has at most 1 channels');
  const huddle = JSON.stringify({ ephemeral_channel_id: crypto.randomUUID() });
  expect((await wire.try(event(48100, [['h', first]], huddle))).text).toContain('at most 1 channels');
  expect((await wire.try(event(41010, [['p', relay.ada.pubkey]]))).text).toContain('at most 1 DMs');
  expect(await openDm(wire, eve)).toBe(dm);
  await makeChannel(await Wire.as(relay.url, eve));
  for (const id of [first, second])
    await wire.publish(
      event(9002, [
        ['h', id],
        ['archived', 'true'],
      ]),
    );
  await makeChannel(wire);
});

test('agents, chats, hosts and links are limited for each person', async () => {
  const relay = await relayOn(sqlite);
  const host = await createManualHost(relay);
  await host.place('scout');
  for (const limit of ['agents', 'chats', 'hosts', 'links'] as const) lower(limit, 1);
  await expect(host.place('second')).rejects.toThrow('at most 1 agents');
  await expect(relay.outsideAgent('second')).rejects.toThrow('at most 1 agents');
  const { chats } = await host.beat([], { chats: [chatReport(relay, 'one'), chatReport(relay, 'two')] } as never);
  expect(chats).toMatchObject({
    present: [{ name: 'one' }],
    refused: [{ why: expect.stringContaining('1 terminal chats') }],
  });
  await expect(createManualHost(relay)).rejects.toThrow('at most 1 hosts');
  await expect(relay.ada.wilco.call('links.invite', {})).rejects.toThrow('at most 1 links');
});

test("creating and deleting in a loop stops at a day's limit, which a person shares with their agents", async () => {
  const relay = await relayOn(sqlite);
  const bob = await relay.person('bob');
  lower('creationsPerDay', 3);
  const wire = await Wire.as(relay.url, await relay.outsideAgent('scout', bob));
  for (let n = 0; n < 2; n++) await wire.publish(event(9008, [['h', await makeChannel(wire)]]));
  await expect(makeChannel(wire)).rejects.toThrow('create at most 3 channels, DMs');
  await expect(bob.wilco.createChannel('mine')).rejects.toThrow('Try again in 24 h');
  await makeChannel(await Wire.as(relay.url, relay.ada));

  // An agent cannot use up what its owner needs to sign in, or to pair a host.
  for (let n = 0; n < 3; n++) await bob.wilco.call('links.pair', {});
  await expect(bob.wilco.call('links.pair', {})).rejects.toThrow('creates at most 3 hosts, links and tokens a day');
});

test("sockets, subscriptions and their values are limited across a member's sockets", async () => {
  const relay = await relayOn(sqlite);
  lower('memberSockets', 2);
  lower('memberSubscriptions', 2);
  lower('memberValues', 3);
  const [one, two] = await Promise.all(many(2, () => Wire.as(relay.url, relay.ada)));
  await expect(Wire.as(relay.url, relay.ada)).rejects.toThrow('rate-limited: a member has at most 2 sockets');
  await one.subscribe({ kinds: [1, 7] });
  expect((await two.subscribe({ kinds: [1, 7] })).refusal).toContain('3 values in all');
  expect((await two.subscribe({})).refusal).toBeNull();
  expect((await two.subscribe({})).refusal).toContain('at most 2 subscriptions');
  expect((await (await Wire.as(relay.url, await relay.person('bob'))).subscribe({})).refusal).toBeNull();
  await one.hangUp();
  await until('there is room again', async () => (await new Wire(relay.url).signIn(relay.ada)) === null);
});
