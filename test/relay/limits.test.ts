// Exceeding a limit gets a refusal that names the limit, and does not affect other clients.
import { once } from 'node:events';
import { get } from 'node:http';
import { describe, expect, test } from 'vitest';
import { limits } from '../../src/protocol/limits.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import { event, post, replyTag, say, sharedRelay, signed, Wire } from '../support/wire.ts';

const many = (length: number, make: (n: number) => unknown) => Array.from({ length }, (_, n) => make(n));

onBothEngines('sizes', (engine) => {
  const relay = sharedRelay(engine);

  test.each([
    ['content', limits.contentBytes, (n) => event(1, [], 'é'.repeat(n >> 1) + 'x'.repeat(n & 1))],
    [
      'tags',
      limits.tags,
      (n) =>
        event(
          1,
          many(n - 1, (at) => ['t', String(at)]),
        ),
    ],
    ['a tag', limits.tagValueLength, (n) => event(1, [['t', 'x'.repeat(n)]])],
  ])('%s may be as large as the limit, and no larger', async (_, limit, sized) => {
    const wire = await Wire.as(relay.url, relay.ada);
    expect((await wire.try(sized(limit))).ok).toBe(true);
    expect((await wire.try(sized(limit + 1))).text).toMatch(new RegExp(`^invalid: .*${limit}`));
  });

  test('the largest texts that are full of words can be stored and found', async () => {
    const wire = await Wire.as(relay.url, relay.ada);
    const distinct = many(45_000, (n) => n.toString(36)).join(' ');
    // Each of these grows when it is normalised.
    const growing = many(10_000, (n) => `${n.toString(36)}${'㌫'.repeat(2)}㏯${'㎮'.repeat(3)}`).join(' ');
    for (const text of [
      distinct,
      growing,
      'ﷺ'.repeat(87_000),
      many(13_000, (n) => `${n.toString(36)}${'㎉'.repeat(5)}`).join(' '),
    ]) {
      const id = await wire.publish(event(1, [], `needle ${text}`));
      expect(await wire.count({ ids: [id], search: 'needle' })).toBe(1);
    }
  });

  test('a request may have as many filters and values as the limits say, and no more', async () => {
    const wire = await Wire.as(relay.url, relay.ada);
    const values = many(limits.filterValues, (n) => `v${n}`);
    const full = many(limits.filters, () => ({ '#r': values }));
    expect(await wire.count(...full)).toBe(0);
    expect(await wire.count(...full, {})).toBe('invalid: give 1 to 10 filters');
    expect(await wire.count({ '#r': [...values, 'more'] })).toMatch(/^invalid: .*1000/);
    expect(await wire.count(...full.map((filter) => ({ ...filter, kinds: [1] })))).toMatch(
      /^invalid: .*10000 values in all/,
    );
  });
});

describe('a relay', () => {
  const relay = sharedRelay(sqlite, { origins: ['https://chat.example.com'] });

  test('states its limits and its key in NIP-11', async () => {
    const information = await (await fetch(relay.url, { headers: { accept: 'application/nostr+json' } })).json();
    expect(information).toEqual(await (await fetch(`${relay.url}/info`)).json());
    expect(information).toMatchObject({
      pubkey: relay.pubkey,
      self: relay.pubkey,
      supported_nips: expect.arrayContaining([1, 10, 11, 29, 42, 43, 50, 98]),
      limitation: {
        auth_required: true,
        max_message_length: 524_288,
        max_subscriptions: 1024,
        max_filters: 10,
        max_limit: 1000,
      },
    });
  });

  test('refuses a frame or a body that is too large', async () => {
    const wire = await Wire.as(relay.url, relay.ada);
    const large = 'x'.repeat(limits.frameBytes);
    expect((await wire.try(event(1, [], large))).text).toBe('invalid: a frame has at most 524288 bytes');
    expect((await wire.subscribe({ '#t': [large] })).refusal).toBe('invalid: a frame has at most 524288 bytes');
    expect(await post(`${relay.url}/query`, relay.ada, large.repeat(4))).toMatchObject({
      status: 400,
      body: { error: expect.stringContaining('is over') },
    });
    wire.socket.send(large.repeat(5));
    expect(await wire.closed).toBe(1009);
  });

  test('refuses one subscription too many, and one reply too deep', async () => {
    const wire = await Wire.as(relay.url, relay.ada);
    const [first] = await Promise.all(many(limits.subscriptions, () => wire.subscribe({ ids: [] })));
    expect((await wire.subscribe({ ids: [] })).refusal).toBe('error: too many subscriptions');
    first.close();
    expect((await wire.subscribe({ ids: [] })).refusal).toBeNull();
    expect((await wire.exchange(['REQ', 'x'.repeat(257), {}], () => true))[2]).toContain('1 to 256 characters');

    let parent = await wire.publish(say(relay.general, 'root'));
    for (let depth = 1; depth <= limits.threadDepth; depth++)
      parent = await wire.publish(say(relay.general, '', replyTag(parent)));
    expect((await wire.try(say(relay.general, '', replyTag(parent)))).text).toBe(
      'invalid: a thread is at most 100 replies deep',
    );
  });

  test('closes the oldest socket that has not signed in, and lets a member in', async () => {
    const oldest = new Wire(relay.url);
    await oldest.frame(([type]) => type === 'AUTH');
    await Promise.all(
      many(limits.unauthenticatedSockets, () => new Wire(relay.url).frame(([type]) => type === 'AUTH')),
    );
    expect((await oldest.frame(([type]) => type === 'NOTICE'))[1]).toMatch(/^rate-limited: more than 256 sockets/);
    expect(await new Wire(relay.url).signIn(relay.ada)).toBeNull();
  });

  test('cuts off a reader that does not read, and serves the others', async () => {
    const [writer, slow, quick] = await Promise.all(many(3, () => Wire.as(relay.url, relay.ada)));
    // Each subscription gets its own copy, which fills the kernel's buffers and the backlog with few events.
    await Promise.all(many(40, () => slow.subscribe({ kinds: [21234] })));
    const { events } = await quick.subscribe({ kinds: [21234] });
    slow.socket.pause();
    for (let n = 0; n < 6; n++) await writer.publish(event(21234, [], 'x'.repeat(limits.contentBytes)));
    await quick.flush();
    expect(events()).toHaveLength(6);
    slow.socket.resume();
    expect(await slow.closed).toBe(1008);
    expect(slow.frames.at(-1)).toEqual(['NOTICE', expect.stringContaining('resume with after_seq')]);
  });

  test("keeps a slow reader's backlog intact, while it writes to others", async () => {
    const [writer, slow, quick] = await Promise.all(many(3, () => Wire.as(relay.url, relay.ada)));
    const follow = (wire) => Promise.all(many(8, () => wire.subscribe({ kinds: [21235] })));
    const subscriptions = [...(await follow(slow)), ...(await follow(quick))];
    slow.socket.pause();
    const texts = [...'abcd'].map((letter) => letter.repeat(limits.backlogBytes / 32));
    for (const text of texts) await writer.publish(event(21235, [], text));
    slow.socket.resume();
    await Promise.all([slow.flush(), quick.flush()]);
    for (const { events } of subscriptions)
      expect(events().map(({ content }) => texts.indexOf(content))).toEqual([0, 1, 2, 3]);
  });

  test.each([
    [{ host: 'rebound.example' }, 'unknown host rebound.example'],
    [{ origin: 'https://evil.example' }, 'origins setting'],
    [{ origin: 'null' }, 'origins setting'],
    [{ origin: 'https://chat.example.com' }, null],
    [{ host: 'localhost', origin: 'http://localhost:5173' }, null],
  ])('checks the headers %j on HTTP and sockets alike', async (headers, why) => {
    const [response] = await once(get(`${relay.url}/info`, { headers }), 'response');
    const body = (await response.toArray()).join('');
    const [type] = await new Wire(relay.url, undefined, { headers }).frame(() => true);
    expect([response.statusCode, type, body]).toEqual(
      why ? [403, 'ERROR', expect.stringContaining(why)] : [200, 'AUTH', expect.stringContaining(relay.pubkey)],
    );
    expect(response.headers['access-control-allow-origin']).toBe(why ? undefined : headers.origin);
  });
});

test('a key that writes or claims too often is told how long to wait, and no other key is', async () => {
  const relay = await relayOn(sqlite, { rate: 2 });
  const bo = await relay.person('bo');
  const wire = await Wire.as(relay.url, bo);
  const quota = expect.stringMatching(/^rate-limited: quota exceeded; retry in \d+s$/);
  const oks = await Promise.all(many(3, () => wire.try(say(relay.general, 'hi'))));
  expect(oks).toMatchObject([{ ok: true }, { ok: true }, { ok: false, text: quota }]);
  expect(await post(`${relay.url}/events`, bo, signed(bo, say(relay.general, 'hi')))).toEqual({
    status: 429,
    body: { error: quota },
  });
  await expect(bo.wilco.send('general', 'hi')).rejects.toMatchObject({
    code: 'rate_limited',
    retryInMs: expect.any(Number),
  });
  expect((await relay.ada.wilco.send('general', 'hi')).channel).toBe(relay.general);

  const guesser = relay.actor('guesser');
  const claims = await Promise.all(many(11, () => post(`${relay.url}/api/invites/claim`, guesser, { code: 'wrong' })));
  expect(claims.map(({ status }) => status).sort()).toEqual([...many(10, () => 403), 429]);
});

test("a socket's open filters have a limit on their total number of values", async () => {
  const relay = await relayOn(sqlite);
  const wire = await Wire.as(relay.url, relay.ada);
  const filters = Array.from({ length: 10 }, () => ({ '#t': Array.from({ length: 1000 }, (_, n) => `t${n}`) }));
  for (let count = 0; count < 5; count++) await wire.subscribe(...filters);
  const [, , why] = await wire.exchange(['REQ', 'more', { kinds: [9] }], ([type]) => type === 'CLOSED');
  expect(why).toMatch(/^error: too many subscriptions/);
});
