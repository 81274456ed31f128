import { beforeAll, describe, expect, test } from 'vitest';
import * as templates from '../../src/protocol/templates.ts';
import { AudioSocket } from '../../src/relay/features/huddles/audio-socket.ts';
import { startRelay } from '../../src/relay/relay.ts';
import { onBothEngines, postgresql, sqlite } from '../support/engines.ts';
import { describeWith, postgres } from '../support/needs.ts';
import { type Actor, relayOn } from '../support/relay.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { event, makeChannel, PRIVATE, say, sharedRelay, tagOf, Wire } from '../support/wire.ts';
import { AudioWire, huddleEvent, joinHuddle, makeStream, startHuddle, untilNoHuddle } from './support.ts';

const relay = sharedRelay(sqlite);
let [ada, bo, cy]: Actor[] = [];
let wire: Wire;

beforeAll(async () => {
  [ada, bo, cy] = [relay.ada, await relay.person('bo'), await relay.person('cy')];
  wire = await Wire.as(relay.url, ada, relay.scope);
});

const join = (huddle: string, who: Actor, fields = {}) => joinHuddle(relay.url, huddle, who, fields);
const withBo = () => [PRIVATE, ['p', bo.pubkey]];
const listed = ({ wilco }: Actor, channel?: string) => wilco.call('huddles.list', { channel });

/** ada's new channel, and a huddle there with her in it. */
async function huddleIn(tags: string[][], stream?: string) {
  const channel = await makeChannel(wire, ...tags);
  const huddle = await startHuddle(ada, channel, stream);
  return { channel, huddle, first: await join(huddle, ada) };
}

test('peers hear each other and not themselves, the channel gets events, and the last to leave ends it', async () => {
  const { channel, huddle, first } = await huddleIn(withBo());
  const second = await join(huddle, bo, { parent_channel_id: channel });
  const peers = [ada, bo].map(({ pubkey }, peer_index) => ({ pubkey, peer_index, muted: false }));
  expect(second.frames[1]).toEqual({ type: 'joined', ...peers[1], peers });
  first.socket.send(Buffer.from('from ada'));
  second.socket.send(Buffer.from('from bo'));
  await Promise.all([first.hears('from bo'), second.hears('from ada')]);

  expect(await listed(bo, channel)).toMatchObject([{ id: huddle, channel, starter: 'ada', members: ['ada', 'bo'] }]);
  expect((await listed(cy)).map(({ id }) => id)).not.toContain(huddle);
  expect((await bo.wilco.call('channels.list', {})).map(({ id }) => id)).not.toContain(huddle);
  await expect(startHuddle(bo, channel)).rejects.toMatchObject({ code: 'conflict' });
  for (const write of [say(huddle, 'psst'), templates.addToChannel(huddle, cy.pubkey)])
    await expect(bo.wilco.publish(write)).rejects.toThrow('is only for audio');
  await expect(bo.wilco.publish(huddleEvent(48101, channel, huddle))).rejects.toThrow('relay-only kind');

  first.socket.close();
  expect(await second.next('left')).toMatchObject({ pubkey: ada.pubkey, peers: [peers[1]] });
  expect([first.audio.map(String), second.audio.map(String)]).toEqual([['\x01from bo'], ['\x00from ada']]);
  second.socket.terminate();
  await untilNoHuddle(ada, channel);
  const events = await wire.query({ kinds: [48100, 48101, 48102, 48103], '#h': [channel], after_seq: 0 });
  expect(events.map((it) => [it.kind, tagOf(it, 'p'), JSON.parse(it.content).ephemeral_channel_id])).toEqual([
    [48100, undefined, huddle],
    [48101, ada.pubkey, huddle],
    [48101, bo.pubkey, huddle],
    [48102, ada.pubkey, huddle],
    [48102, bo.pubkey, huddle],
    [48103, bo.pubkey, huddle],
  ]);
  await expect(join(huddle, ada)).rejects.toThrow('the huddle has ended');
});

test('a member who is removed from the channel can no longer see who is in its huddle', async () => {
  const { channel, huddle } = await huddleIn(withBo());
  const [audio, boWire] = [await join(huddle, bo), await Wire.as(relay.url, bo, relay.scope)];
  await ada.wilco.publish(templates.removeFromChannel(channel, bo.pubkey));
  await audio.hungUp();
  await until('the seat is free', async () => (await listed(ada, channel))[0].members.length === 1);
  expect(await boWire.query({ kinds: [39002], '#d': [huddle] })).toEqual([]);
});

test('the relay forwards no audio from a muted peer, and notifies the others', async () => {
  const { huddle, first } = await huddleIn([]);
  const second = await join(huddle, bo);
  first.send({ type: 'mute', muted: true });
  first.socket.send(Buffer.from('aside'));
  first.send({ type: 'mute', muted: false });
  first.socket.send(Buffer.from('aloud'));
  await second.hears('aloud');
  expect(second.audio).toHaveLength(1);
  expect(second.frames.filter(({ type }) => type === 'muted').map(({ muted }) => muted)).toEqual([true, false]);
});

test('as in Buzz, a huddle can use an existing stream, which is archived when the starter ends the huddle', async () => {
  const [channel, stream] = [await makeChannel(wire), await makeStream(wire)];
  await expect(bo.wilco.publish(huddleEvent(48100, channel, stream))).rejects.toThrow('that you made');
  await expect(ada.wilco.publish(huddleEvent(48100, channel, relay.general))).rejects.toThrow('a private stream');
  await expect(ada.wilco.publish(event(48100, [['h', channel]], 'hi'))).rejects.toThrow('ephemeral_channel_id');
  await wire.publish(huddleEvent(48100, channel, stream));
  const [first, second] = [
    await join(stream, ada, { protocol_version: 3 }),
    await join(stream, bo, { protocol_version: 3 }),
  ];
  await expect(join(stream, cy, { protocol_version: 2 })).rejects.toThrow('uses protocol_version 3');
  second.socket.send(Buffer.from('hi'));
  expect(String(await first.hears('hi'))).toBe('\x01\x00hi');

  await expect(bo.wilco.publish(say(stream, 'psst'))).rejects.toThrow('is only for audio');
  await expect(bo.wilco.publish(huddleEvent(48103, channel, stream))).rejects.toThrow(
    'Only the member who started a huddle',
  );
  await wire.publish(huddleEvent(48103, channel, stream));
  expect(await second.hungUp()).toBe('the huddle has ended');
  expect(await bo.wilco.channel(stream)).toMatchObject({ archived: true, members: ['ada', 'bo'] });
});

test('a key that joins again replaces its earlier connection, and the huddle continues', async () => {
  const { channel, huddle, first } = await huddleIn([]);
  const again = await join(huddle, ada);
  expect(await first.hungUp()).toBe('you have joined this huddle elsewhere');
  (await join(huddle, bo)).socket.send(Buffer.from('hi'));
  await again.hears('hi');
  expect(await listed(ada, channel)).toMatchObject([{ members: ['ada', 'bo'] }]);
});

describe('joining', () => {
  test('needs access to both the huddle and its parent channel', async () => {
    const { channel, huddle } = await huddleIn(withBo(), await makeStream(wire));
    await expect(join(huddle, cy)).rejects.toThrow('not a channel member');
    await expect(join(huddle, cy, { parent_channel_id: relay.general })).rejects.toThrow('the huddle has ended');
    await wire.publish(templates.addToChannel(huddle, cy.pubkey));
    await expect(join(huddle, cy)).rejects.toThrow('not a channel member');
    await wire.publish(templates.addToChannel(channel, cy.pubkey, 'guest'));
    await expect(join(huddle, cy)).rejects.toThrow('only members can post');
    await wire.publish(templates.addToChannel(huddle, bo.pubkey, 'guest'));
    await expect(join(huddle, bo)).rejects.toThrow('only members can post');
    await expect(join(huddle, relay.actor('stranger'))).rejects.toThrow('not a relay member');
    expect(await listed(ada, channel)).toMatchObject([{ members: ['ada'] }]);
  });

  test('checks access at sign-in, not when the socket opened', async () => {
    const { channel, huddle } = await huddleIn(withBo());
    const late = new AudioWire(relay.url, huddle);
    await late.next('challenge');
    await wire.publish(templates.removeFromChannel(channel, bo.pubkey));
    expect(await late.signIn(bo)).toMatchObject({
      code: 'restricted',
      message: expect.stringContaining('not a channel member'),
    });
  });

  test("needs a signature of this socket's challenge, and is refused from another site", async () => {
    const { huddle, first } = await huddleIn([]);
    const [replayed, unauthenticated, garbled] = [1, 2, 3].map(() => new AudioWire(relay.url, huddle));
    await Promise.all([replayed, unauthenticated, garbled].map((it) => it.next('challenge')));
    await replayed.signIn(bo, { challenge: first.frames[0].challenge });
    unauthenticated.socket.send(Buffer.from('noise'));
    garbled.socket.send('{');
    expect(await replayed.hungUp()).toContain("the challenge is not this socket's");
    expect(await unauthenticated.hungUp()).toContain('send one auth frame');
    expect(await garbled.hungUp()).toContain('malformed frame');
    expect(await new AudioWire(relay.url, huddle, { origin: 'https://other.example' }).hungUp()).toContain('403');
    expect(first.audio).toEqual([]);
  });
});

describe('losing access ends the call', () => {
  const edit = (changes) => (it) => templates.editChannel(it.channel, changes);
  const removal = (it) => templates.removeFromChannel(it.channel, it.pubkey);

  test.each([
    ['removal from a private channel', 'private', removal, 'not a channel member'],
    ['removal from an open channel', 'open', removal, 'channel access revoked'],
    ['removal from the huddle', 'open', (it) => templates.removeFromChannel(it.huddle, it.pubkey), 'access revoked'],
    ['removal from the workspace', 'open', (it) => templates.removeFromRelay(it.pubkey), 'not a relay member'],
    ['becoming a guest', 'open', (it) => templates.addToChannel(it.channel, it.pubkey, 'guest'), 'only members'],
    ['the channel going private', 'outside', edit({ visibility: 'private' }), 'not a channel member'],
  ])('for one member, on %s', async (_, membership, change, why) => {
    const dee = await relay.person(`dee-${crypto.randomUUID().slice(0, 8)}`);
    const tags = { private: [PRIVATE, ['p', dee.pubkey]], open: [['p', dee.pubkey]], outside: [] }[membership];
    const { channel, huddle, first } = await huddleIn([...tags, ['p', bo.pubkey]], await makeStream(wire));
    const [second, removed] = [await join(huddle, bo), await join(huddle, dee)];
    // The paused socket misses its removal, and keeps sending.
    removed.socket.pause();
    await wire.publish(change({ channel, huddle, pubkey: dee.pubkey }));
    removed.socket.send(Buffer.from('still here'));
    first.socket.send(Buffer.from('secret'));
    await second.hears('secret');
    removed.socket.resume();
    expect(await removed.hungUp()).toContain(why);
    second.socket.send(Buffer.from('gone?'));
    await first.hears('gone?');
    expect([removed.audio.length, first.audio.length]).toEqual([0, 1]);
    await until('two are left', async () => String((await listed(ada, channel))[0].members) === 'ada,bo');
  });

  test.each([
    ['archived', edit({ archived: 'true' }), 'channel is archived'],
    ['deleted', (it) => event(9008, [['h', it.channel]]), 'not a channel member'],
  ])('for all, when the channel is %s', async (_, change, why) => {
    const { channel, huddle, first } = await huddleIn([]);
    const second = await join(huddle, bo);
    await wire.publish(change({ channel }));
    expect([await first.hungUp(), await second.hungUp()]).toEqual([
      expect.stringContaining(why),
      expect.stringContaining(why),
    ]);
    await until('it has ended', async () => (await wire.subscribe({ '#h': [huddle] })).refusal);
  });
});

describe('limits', () => {
  test('a frame of 4,096 bytes passes, and a longer one ends the call', async () => {
    const { huddle, first } = await huddleIn([]);
    const second = await join(huddle, bo);
    for (const bytes of [4096, 4097]) second.socket.send(Buffer.alloc(bytes));
    expect(await second.hungUp()).toBe('a frame has at most 4096 bytes');
    await first.next('left');
    expect(first.audio.map(({ length }) => length)).toEqual([4097]);
  });

  test('only part of a burst is forwarded', async () => {
    const { huddle, first } = await huddleIn([]);
    const second = await join(huddle, bo);
    for (let count = 0; count < 1000; count++) second.socket.send(Buffer.from('la'));
    second.socket.close();
    await first.next('left');
    expect(first.audio.length).toBeGreaterThanOrEqual(100);
    expect(first.audio.length).toBeLessThan(1000);
  });

  test('the rate is 100 frames a second, and a flood is refused', () => {
    const audioSocket = new AudioSocket({});
    const passed = (count: number, type, at: number) =>
      Array.from({ length: count }, () => audioSocket.countFrame(type, 80, at)).filter(Boolean).length;
    expect([passed(3000, 'audio', 0), passed(150, 'audio', 1000), passed(20, 'text', 1000)]).toEqual([100, 100, 20]);
    expect(() => passed(1, 'text', 1999)).toThrow('more than 20 text frames');
    expect(() => passed(3001, 'audio', 2000)).toThrow('more than 3000 audio frames');
  });

  test('a slow listener misses audio but no control frames, and is eventually disconnected', () => {
    const outcome = (bufferedAmount: number) => {
      const actions = [];
      const send = (frame) => actions.push(typeof frame === 'string' ? 'control' : 'audio');
      const audioSocket = new AudioSocket({
        OPEN: 1,
        readyState: 1,
        bufferedAmount,
        send,
        terminate: () => actions.push('cut off'),
      });
      audioSocket.sendAudio(Buffer.from('la'));
      audioSocket.sendControl({ type: 'challenge', challenge: '' });
      return actions;
    };
    expect([65_535, 65_536, 524_289].map(outcome)).toEqual([['audio', 'control'], ['control'], ['cut off']]);
  });

  test('the 26th participant is refused', async () => {
    const { huddle } = await huddleIn([]);
    const agents = await Promise.all(Array.from({ length: 25 }, (_, index) => relay.outsideAgent(`bot${index}`)));
    const tries = await Promise.allSettled(agents.map((agent) => join(huddle, agent)));
    expect(tries.flatMap((it) => it.reason?.message ?? [])).toEqual(['the huddle is full: it takes 25 at most']);
  });
});

test('a huddle that nobody joins ends by itself', async () => {
  const { ada, general } = await relayOn(sqlite, { timers: { pickup: 1 } });
  await startHuddle(ada, general);
  await untilNoHuddle(ada);
});

onBothEngines('a restart', (engine) => {
  test('ends the huddles, and another can begin', async () => {
    const { url, ada, general, restart } = await relayOn(engine);
    const huddle = await startHuddle(ada, general);
    await joinHuddle(url, huddle, ada);
    await restart();
    const ended = await (await Wire.as(url, ada)).query({ kinds: [48103] });
    expect(ended.map(({ content }) => JSON.parse(content))).toEqual([{ ephemeral_channel_id: huddle }]);
    await expect(joinHuddle(url, huddle, ada)).rejects.toThrow('the huddle has ended');
    await joinHuddle(url, await startHuddle(ada, general), ada);
  });
});

describeWith(postgres, 'two nodes', () => {
  test('one node serves the call, and losing access through the other node ends it', async () => {
    const { url, ada, general, options, person } = await relayOn(postgresql);
    const other = await startRelay(options);
    testScope.atEnd(() => other.close());
    const [bo, huddle] = [await person('bo'), await startHuddle(ada, general)];
    const call = await joinHuddle(url, huddle, bo);
    await expect(joinHuddle(other.localUrl, huddle, ada)).rejects.toThrow(
      'another node of the relay is serving this huddle',
    );
    await (await Wire.as(other.localUrl, ada)).publish(templates.removeFromRelay(bo.pubkey));
    expect(await call.hungUp()).toContain('not a relay member');
  });
});
