// NIP-29 channels as Buzz has them.
import { beforeAll, describe, expect, test } from 'vitest';
import { Key } from '../../src/protocol/keys.ts';
import { sqlite } from '../support/engines.ts';
import type { Actor } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { event, makeChannel, openDm, PRIVATE, say, sharedRelay, tagOf, Wire } from '../support/wire.ts';

const relay = sharedRelay(sqlite);
type Party = Actor & { wire: Wire };
let ada: Party;
let bo: Party;
let cy: Party;
let fizz: Party;

beforeAll(async () => {
  const actors = [relay.ada, await relay.person('bo'), await relay.person('cy'), await relay.outsideAgent('fizz')];
  [ada, bo, cy, fizz] = await Promise.all(
    actors.map(async (it) => ({ ...it, wire: await Wire.as(relay.url, it, relay.scope) })),
  );
});

const p = ({ pubkey }, ...rest) => ['p', pubkey, ...rest];
/** Resolves with the refusal, or with null. */
async function act({ wire }: Party, kind: number, channel: string, ...tags: string[][]) {
  const { ok, text } = await wire.try(event(kind, [['h', channel], ...tags]));
  return ok ? null : text;
}
const metadataOf = async (kind: number, channel: string) =>
  (await ada.wire.query({ kinds: [kind], '#d': [channel] }))[0];
const UNAUTHORIZED = 'invalid: actor not authorized';

test('the relay describes a channel, each version a second after the last', async () => {
  const channel = await makeChannel(
    ada.wire,
    ['name', 'plans'],
    PRIVATE,
    ['about', 'what next'],
    ['t', 'x.y'],
    p(bo),
    p(fizz),
  );
  const first = await metadataOf(39000, channel);
  expect(first.pubkey).toBe(relay.pubkey);
  expect(first.tags).toEqual([
    ['d', channel],
    ['t', 'stream'],
    ['t', 'x.y'],
    ['P', ada.pubkey],
    ['name', 'plans'],
    ['created_at', expect.any(String)],
    ['join_role', 'member'],
    ['private'],
    ['closed'],
    ['restricted'],
    ['about', 'what next'],
  ]);
  expect((await metadataOf(39001, channel)).tags.slice(4)).toEqual([p(ada, 'owner')]);
  expect((await metadataOf(39002, channel)).tags.slice(4)).toEqual([
    p(ada, '', 'owner'),
    p(bo, '', 'member'),
    p(fizz, '', 'bot'),
  ]);

  expect(await act(bo, 9002, channel, ['name', 'mine'])).toBe(UNAUTHORIZED);
  await act(bo, 9002, channel, ['topic', 'Friday']);
  const second = await metadataOf(39000, channel);
  expect([tagOf(second, 'topic'), second.created_at > first.created_at]).toEqual(['Friday', true]);
  const systemMessages = await ada.wire.query({ kinds: [40099], '#h': [channel], after_seq: 0 });
  expect(systemMessages.map(({ content }) => JSON.parse(content))).toEqual([
    { type: 'channel_created', actor: ada.pubkey },
    { type: 'topic_changed', actor: bo.pubkey, topic: 'Friday' },
  ]);
});

test('roles limit who can join, post, add, remove and delete', async () => {
  const channel = await makeChannel(ada.wire, PRIVATE, p(bo));
  expect(await act(cy, 9021, channel)).toBe('restricted: channel is private');
  expect(await act(bo, 9000, channel, p(cy, 'admin'))).toBe(UNAUTHORIZED);
  expect(await act(bo, 9000, channel, p(cy, 'guest'))).toBeNull();
  expect(await act(cy, 9, channel)).toBe('restricted: only members can post in this channel');
  expect(await act(bo, 9001, channel, p(cy))).toBe(UNAUTHORIZED);
  expect(await act(ada, 9022, channel)).toBe('invalid: cannot remove the last owner');

  const stranger = Key.generate();
  const { text } = await ada.wire.try(event(9000, [['h', channel], p(bo, 'admin'), p(cy), p(fizz), p(stranger)]));
  expect(JSON.parse(text.replace(/^members: /, ''))).toEqual({
    added: [fizz.pubkey],
    updated: [bo.pubkey],
    already_member: [cy.pubkey],
    rejected: [{ pubkey: stranger.pubkey, reason: expect.stringContaining('not a relay member') }],
  });
  expect([
    await act(bo, 9001, channel, p(cy)),
    await act(bo, 9001, channel, p(ada)),
    await act(bo, 9008, channel),
  ]).toEqual([null, UNAUTHORIZED, UNAUTHORIZED]);
});

test('an open channel takes posts from anyone, unless it is for guests or archived, and has a unique name', async () => {
  const channel = await makeChannel(ada.wire, ['name', 'Lobby']);
  expect(await act(bo, 9007, crypto.randomUUID(), ['name', 'lobby'])).toBe(
    'invalid: an open channel named "lobby" already exists',
  );
  expect(await act(bo, 9, channel)).toBeNull();
  await act(ada, 9002, channel, ['join_role', 'guest']);
  expect(await act(bo, 9, channel)).toBe('restricted: only members can post in this channel');
  await act(ada, 9002, channel, ['archived', 'true']);
  expect(await act(ada, 9, channel)).toBe('invalid: channel is archived');
  await act(ada, 9002, channel, ['archived', 'false']);
  expect(await act(ada, 9, channel)).toBeNull();
});

test.each([
  ['leaving', (channel) => act(bo, 9022, channel), [PRIVATE]],
  ['removal', (channel) => act(ada, 9001, channel, p(bo)), [PRIVATE]],
  ['deletion', (channel) => act(ada, 9008, channel), []],
  ['going private', (channel) => act(bo, 9022, channel).then(() => act(ada, 9002, channel, PRIVATE)), []],
])('%s closes a subscription, and the member is notified', async (_, lose, tags) => {
  const notifications = await bo.wire.subscribe({ kinds: [44100, 44101], '#p': [bo.pubkey], limit: 0 });
  const channel = await makeChannel(ada.wire, ...tags, p(bo));
  const subscription = await bo.wire.subscribe({ '#h': [channel] });
  await lose(channel);
  expect(await subscription.closed()).toBe('restricted: channel access revoked');
  expect((await bo.wire.subscribe({ '#h': [channel] })).refusal).toBe('restricted: not a channel member');
  expect(notifications.events().map(({ content }) => JSON.parse(content))).toMatchObject([
    { type: 'member_added', channel_id: channel, actor: ada.pubkey },
    { type: 'member_removed', channel_id: channel },
  ]);
});

test('there is one DM for each set of people, and it can be hidden', async () => {
  const pair = await openDm(ada.wire, bo);
  expect((await bo.wire.try(event(41010, [p(ada)]))).text).toBe(`response:{"channel_id":"${pair}","created":false}`);
  const widened = await bo.wire.try(event(41011, [['h', pair], p(cy)]));
  expect(widened.text).toContain(await openDm(cy.wire, ada, bo));
  expect((await metadataOf(39000, pair)).tags).toEqual(
    expect.arrayContaining([['hidden'], ['t', 'dm'], p(ada), p(bo)]),
  );

  const hidden = async () => tagOf((await bo.wire.query({ kinds: [30622], '#p': [bo.pubkey] }))[0], 'h');
  await act(bo, 41012, pair);
  expect(await hidden()).toBe(pair);
  await openDm(bo.wire, ada);
  expect(await hidden()).toBeUndefined();
});

test('a key can say who may add it', async () => {
  const shy = await relay.outsideAgent('shy');
  await shy.wilco.publish(event(10100, [], '{"channel_add_policy":"owner_only"}'));
  await expect(makeChannel(bo.wire, p(shy))).rejects.toThrow('shy does not let you add them');
  expect(await act(ada, 9000, await makeChannel(bo.wire), p(shy))).toBeNull();
});

test('presence is passed on, can be asked for, and ends with the last socket', async () => {
  const di = await relay.person('di');
  const [wire, live] = [await Wire.as(relay.url, di), await bo.wire.subscribe({ kinds: [20001] })];
  const ask = () => ada.wire.query({ kinds: [20001], authors: [di.pubkey] });
  await wire.publish(event(20001, [], 'away'));
  expect(await live.next(() => true)).toMatchObject({ pubkey: di.pubkey, content: 'away' });
  expect(await ask()).toMatchObject([{ pubkey: relay.pubkey, tags: [p(di)], content: 'away' }]);
  await wire.hangUp();
  await until('di is offline', ask, ([{ content }]) => content === 'offline');
});

describe("an agent's private channel", () => {
  const OWNER_MISSING = "restricted: an agent's private channel must include its owner";

  test('is refused without its owner, who cannot be removed from it', async () => {
    await expect(makeChannel(fizz.wire, PRIVATE, p(bo))).rejects.toThrow(OWNER_MISSING);
    const channel = await makeChannel(fizz.wire, p(bo));
    expect(await act(fizz, 9002, channel, PRIVATE)).toBe(OWNER_MISSING);
    await act(fizz, 9000, channel, p(ada));
    expect(await act(fizz, 9002, channel, PRIVATE)).toBeNull();
    expect(await act(fizz, 9001, channel, p(ada))).toBe(OWNER_MISSING);
    await act(fizz, 9000, channel, p(bo, 'owner'));
    expect(await act(bo, 9001, channel, p(ada))).toBe(OWNER_MISSING);
    expect(await act(ada, 9022, channel)).toBeNull();
  });

  test('gets its owner from the client, once, and counted toward the 32', async () => {
    const crowd = Array.from({ length: 32 }, () => Key.generate().pubkey);
    await Promise.all(crowd.map((pubkey) => ada.wire.publish(event(9030, [['p', pubkey]]))));
    const create = (members) => fizz.wilco.createChannel('huddle', { private: true, members });
    expect((await create([])).members).toEqual(['fizz', 'ada']);
    expect((await create([ada.pubkey, ...crowd.slice(1)])).members).toHaveLength(33);
    await expect(create(crowd)).rejects.toThrow('a channel may start with at most 32 members');
  });

  test('cannot be imitated by unlisting an open one', async () => {
    const channel = await makeChannel(fizz.wire, ['unlisted', 'true']);
    await fizz.wire.publish(say(channel, 'whisper'));
    const finds = ({ wire }, tags = {}) => wire.count({ search: 'whisper', ...tags });
    expect([await finds(ada), await finds(bo), await finds(bo, { '#h': [channel] })]).toEqual([1, 0, 1]);
  });
});
