import { describe, expect, test } from 'vitest';
import { Kind } from '../../src/protocol/kinds.ts';
import * as templates from '../../src/protocol/templates.ts';
import { hasChanged } from '../../src/protocol/updates.ts';
import { Store } from '../../src/store/store.ts';
import { postgresql, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { describeWith, postgres } from '../support/needs.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { makeChannel, Wire } from '../support/wire.ts';
import { fetchState, Tab } from './support.ts';

const statusOf = (tab: Tab, name: string) => tab.state.members.find((it) => it.name === name).status;

describe('live updates', () => {
  test('tell an outsider nothing of a private channel, a DM, a read position or a heartbeat', async () => {
    const relay = await relayOn(sqlite);
    const [ada, bo, cy] = [relay.ada, await relay.person('bo'), await relay.person('cy')];
    const host = await createManualHost(relay);
    await host.place('scout');
    await host.beat();
    const insider = await Tab.open(bo.wilco);
    const outsider = await Tab.open(cy.wilco);

    const { id: channel } = await ada.wilco.createChannel('plans', { private: true, members: [bo.pubkey] });
    const { id } = await ada.wilco.send(channel, '@bo look');
    await ada.wilco.edit(id, '@bo look here');
    await ada.wilco.publish(templates.editChannel(channel, { name: 'schemes' }));
    await bo.wilco.call('unread.mark', { channel: 'general', upTo: 1 });
    await host.beat();
    const dm = await ada.wilco.send('@bo', 'hello');
    await until('bo has the DM', () => insider.unreadIn(dm.channel)?.mentions === 1);
    expect(insider.unreadIn(channel)).toMatchObject({ unread: 1, mentions: 1 });

    await ada.wilco.send('general', 'hello, all');
    await until('cy has the post', () => outsider.unreadIn(relay.general).unread === 1);
    expect(outsider.updates.slice(1)).toEqual([
      {
        cursor: { ...outsider.updates[0].cursor, seq: 2 },
        unread: { put: [{ channel: relay.general, readUpTo: null, unread: 1, mentions: 0, threads: [] }], remove: [] },
        changed: { posts: [relay.general] },
      },
    ]);
  });

  test('give an outsider the status of an agent that works in a private channel, and nothing to fetch', async () => {
    const relay = await relayOn(sqlite);
    const host = await createManualHost(relay);
    const { pubkey } = await host.place('scout');
    await host.beat();
    const { id: channel } = await relay.ada.wilco.createChannel('plans', { private: true, members: [pubkey] });
    const tab = await Tab.open((await relay.person('bo')).wilco);

    await relay.ada.wilco.send(channel, '@scout look');
    const turn = await host.take();
    await until('scout is working', () => statusOf(tab, 'scout') === 'working');
    await host.answer(turn, 'Done.');
    await until('scout is done', () => statusOf(tab, 'scout') !== 'working');
    expect(new Set(tab.updates.slice(1).flatMap(Object.keys))).toEqual(new Set(['cursor', 'members', 'agents']));
  });

  test('tell of an unlisted channel only those who name it, and of a private one not even those', async () => {
    const relay = await relayOn(sqlite);
    const { wilco } = relay.ada;
    const [unlisted, hidden] = [
      await wilco.createChannel('quiet'),
      await wilco.createChannel('mine', { private: true }),
    ];
    await wilco.publish(templates.editChannel(unlisted.id, { unlisted: 'true' }));
    const tab = await Tab.open((await relay.person('bo')).wilco);
    async function postEverywhere() {
      const [from, before] = [tab.updates.length, tab.unreadIn(relay.general).unread];
      for (const channel of [unlisted.id, hidden.id, relay.general]) await wilco.send(channel, 'hello');
      await until('bo has the post', () => tab.unreadIn(relay.general).unread > before);
      return JSON.stringify(tab.updates.slice(from));
    }
    expect(await postEverywhere()).not.toContain(unlisted.id);

    for (const { id } of [hidden, unlisted]) tab.store.follow(id);
    await until('it is followed', () => JSON.stringify(tab.updates).includes(unlisted.id));
    expect(await postEverywhere()).toContain(unlisted.id);
    expect(JSON.stringify(tab.updates)).not.toContain(hidden.id);
  });

  test('tell that a person has come online, and has gone', async () => {
    const relay = await relayOn(sqlite);
    const bo = await relay.person('bo');
    const tab = await Tab.open(relay.ada.wilco);
    expect([statusOf(tab, 'ada'), statusOf(tab, 'bo')]).toEqual(['online', 'offline']);
    const bos = await Tab.open(bo.wilco);
    await until('bo is online', () => statusOf(tab, 'bo') === 'online');
    bos.disconnect();
    await until('bo is offline', () => statusOf(tab, 'bo') === 'offline');
  });

  test('give a tab that reconnects what it missed, and after a restart only the lists that differ', async () => {
    const relay = await relayOn(sqlite);
    const [{ wilco }, bo] = [relay.ada, await relay.person('bo')];
    const tab = await Tab.open(wilco);
    async function missOnePost(meanwhile?: () => Promise<unknown>) {
      tab.disconnect();
      await bo.wilco.send('general', 'hello');
      await meanwhile?.();
      const from = tab.updates.length;
      await tab.reconnect(wilco);
      expect(tab.comparable).toEqual(await fetchState(wilco));
      return tab.updates.slice(from);
    }

    const { cursor } = tab.state;
    const missed = await missOnePost();
    expect(missed.map((it) => it.cursor)).toEqual(
      missed.map((_, index) => ({ ...cursor, seq: cursor.seq + index + 1 })),
    );
    expect(missed.flatMap(({ changed }) => changed ?? [])).toEqual([{ posts: [relay.general] }]);

    const [update, ...others] = await missOnePost(() => relay.restart());
    expect([Object.keys(update), update.changed, others]).toEqual([
      ['cursor', 'unread', 'needs', 'changed'],
      'everything',
      [],
    ]);
  });

  test('tell a tab that is too far behind to start again', async () => {
    const relay = await relayOn(sqlite);
    const { wilco } = relay.ada;
    const [behind, current] = [await Tab.open(wilco), await Tab.open(wilco)];
    behind.disconnect();
    // Each topic is in an update, and together they are more than the relay keeps.
    for (let index = 0; JSON.stringify(current.updates.slice(1)).length < 300_000; index++) {
      const creations = Array.from({ length: 100 }, async (_, each) => {
        const id = crypto.randomUUID();
        const { tags, ...rest } = templates.createChannel({ id, name: `room-${index}-${each}` });
        await wilco.publish({ ...rest, tags: [...tags, ['topic', 'x'.repeat(250)]] });
      });
      await Promise.all(creations);
      await until('the channels have come', () => current.state.channels.length > 100 * (index + 1));
    }
    await behind.reconnect(wilco);
    expect(behind.updates.slice(1)).toMatchObject([{ channels: { remove: 'others' }, changed: 'everything' }]);
    expect(behind.comparable).toEqual(await fetchState(wilco));
  });

  test('are refused for a malformed request and for a host', async () => {
    const relay = await relayOn(sqlite);
    const [wire, host] = [await Wire.as(relay.url, relay.ada), await Wire.as(relay.url, await createManualHost(relay))];
    const refusalOf = async (from: Wire, request: unknown) => {
      from.socket.send(JSON.stringify(['UPDATES', 'u', request]));
      return (await until('it is refused', () => from.frames.find(([type]) => type === 'CLOSED')))[2];
    };
    expect(await refusalOf(wire, { after: 7 })).toMatch(/^invalid: malformed request for updates: after/);
    expect(await refusalOf(host, {})).toBe('restricted: a host reads only as its agents');
  });

  test('are hinted by kind 23701, only to those whom they concern', async () => {
    const relay = await relayOn(sqlite);
    const [{ ada }, bob] = [relay, await relay.person('bob')];
    const wires = [await Wire.as(relay.url, ada), await Wire.as(relay.url, bob)];
    const channel = await makeChannel(wires[0], ['visibility', 'private']);
    const [adas, bobs] = await Promise.all(wires.map((wire) => wire.subscribe({ kinds: [Kind.statusHint] })));
    await until('both are told to load their state', () => adas.events().length > 0 && bobs.events().length > 0);
    const hintAfter = async (hints: typeof adas, place: string) => {
      const count = hints.events().length;
      await ada.wilco.send(place, 'hello');
      await until('it is hinted', () => hints.events().length > count);
    };
    for (let n = 0; n < 3; n++) await hintAfter(adas, channel);
    await wires[1].flush();
    expect(bobs.events()).toMatchObject([{ kind: 23701, pubkey: relay.pubkey }]);
    await hintAfter(bobs, 'general');
  });
});

describeWith(postgres, 'live updates in a cluster', () => {
  test("catch up with a commit whose node's message never comes", async () => {
    const relay = await relayOn(postgresql);
    const tab = await Tab.open(relay.ada.wilco);
    const silent = await Store.open({
      database: relay.database,
      workspace: relay.pubkey,
      sign: async () => [],
      onCommit: () => undefined,
      onError: (error) => relay.errors.push(error.message),
    });
    await silent.write((data) => data.readPositions.put({ id: `${relay.ada.pubkey}:${relay.general}`, seq: 3 }));
    await silent.close();
    await until('the tab has it', () => tab.unreadIn(relay.general).readUpTo === 3);
    expect(hasChanged(tab.updates.at(-1), 'hosts')).toBe(true);
  });
});
