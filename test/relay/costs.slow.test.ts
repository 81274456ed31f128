// What a member can make the relay hold, load or walk is bounded.
import { once } from 'node:events';
import { request } from 'node:http';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Directory } from '../../src/protocol/directory.ts';
import { limits } from '../../src/protocol/limits.ts';
import { refuseJsonSize } from '../../src/relay/core/size-limits.ts';
import { LogQueries } from '../../src/store/log-queries.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { event, idsOf, makeChannel, nip98, post, say, sharedRelay, signed, Wire } from '../support/wire.ts';

const LONG = '.'.repeat(limits.contentBytes);
const many = <Item>(length: number, make: (n: number) => Item) => Array.from({ length }, (_, n) => make(n));
const bytesOf = (value: unknown) => JSON.stringify(value).length;

function spyOn(object, method: string) {
  const spy = vi.spyOn(object, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

describe('a long history', () => {
  const relay = sharedRelay(sqlite);
  const filters = [{ kinds: [1] }, { kinds: [9] }];

  test('is loaded only as fast as its socket reads, and arrives whole', async () => {
    const [writer, slow] = await Promise.all(many(2, () => Wire.as(relay.url, relay.ada)));
    await Promise.all(many(40, () => writer.publish(event(1, [], LONG))));
    await Promise.all(many(40, () => writer.publish(say(relay.general, LONG))));
    const [find, load] = [spyOn(LogQueries.prototype, 'findNewest'), spyOn(LogQueries.prototype, 'load')];
    slow.socket.pause();
    const subscriptions = Promise.all(many(8, () => slow.subscribe(filters[0])));
    await until('every request has found its events', () => find.mock.settledResults.length === 8);
    for (let n = 0; n < 50; n++) await writer.flush();
    const loaded = load.mock.calls.flat(2).reduce((sum: number, { bytes }) => sum + bytes, 0);
    // The kernel's buffers take some of it.
    expect(loaded).toBeLessThan(2 * limits.backlogBytes);
    slow.socket.resume();
    expect((await subscriptions).map(({ events }) => events().length)).toEqual(many(8, () => 40));
  });

  test('is shared among the filters of one HTTP request', async () => {
    const { body } = await post(`${relay.url}/query`, relay.ada, filters);
    expect(bytesOf(body)).toBeLessThan(limits.historyBytes);
    for (const kind of [1, 9]) expect(body.filter((it) => it.kind === kind).length).toBeGreaterThan(30);
  });

  test('is refused to a caller who has not read earlier replies, until those end', async () => {
    const [url, body] = [`${relay.url}/query`, JSON.stringify(filters)];
    const unread = [];
    for (let n = 0; n < 4; n++) {
      const sent = request(url, { method: 'POST', headers: { authorization: nip98(relay.ada, url, body) } });
      unread.push((await once(sent.end(body), 'response'))[0]);
    }
    expect(unread.map(({ statusCode }) => statusCode)).toEqual([200, 200, 200, 429]);
    expect((await post(url, relay.ada, [{ limit: 1 }])).status).toBe(200);
    for (const response of unread) response.destroy();
    await until('it is served again', async () => (await post(url, relay.ada, filters)).status === 200);
  });
});

onBothEngines('long posts', (engine) => {
  test('come in pages of a bounded size, which leave none out', async () => {
    const relay = await relayOn(engine);
    const { wilco } = relay.ada;
    const wire = await Wire.as(relay.url, relay.ada);
    const channel = await makeChannel(wire);
    const ids = [];
    for (let n = 0; n < 20; n++) ids.push(await wire.publish(say(channel, n % 2 ? LONG : 'short')));
    for (const id of ids.filter((_, n) => n % 2 === 0)) await wilco.edit(id, LONG);

    const newest = await wilco.call('posts.list', { channel });
    const older = await wilco.call('posts.list', { channel, around: newest.posts[0].seq - 1 });
    expect([newest.hasOlder, older.hasOlder]).toEqual([true, false]);
    expect(idsOf([...older.posts, ...newest.posts])).toEqual(ids);
    const middle = await wilco.call('posts.list', { channel, around: newest.posts[4].seq, after: 50 });
    expect(middle).toMatchObject({ hasOlder: true, hasNewer: true });
    expect(idsOf(middle.posts)).toContain(newest.posts[4].id);

    const changes = [await wilco.call('posts.changes', { channel, afterSeq: 0 })];
    while (changes.at(-1).more)
      changes.push(await wilco.call('posts.changes', { channel, afterSeq: changes.at(-1).head }));
    expect(new Set(idsOf(changes.flatMap(({ posts }) => posts)))).toEqual(new Set(ids));
    for (const page of [newest, older, middle, ...changes]) expect(bytesOf(page)).toBeLessThan(limits.postsBytes);
  });
});

describe('JSON', () => {
  const list = (values: number, item = '0') => `[${many(values - 1, () => item).join(', ')}]`;
  const nested = (depth: number) => `${'['.repeat(depth)}0${']'.repeat(depth)}`;

  test('is measured by its values and its depth, whatever its strings hold', () => {
    for (const item of ['0', '{ }', '"[,\\\\"', '"\\",["']) {
      expect(refuseJsonSize(list(limits.jsonValues, item))).toBeNull();
      expect(refuseJsonSize(list(limits.jsonValues + 1, item))?.message).toContain('50000 JSON values');
    }
    expect(refuseJsonSize(nested(limits.jsonDepth))).toBeNull();
    expect(refuseJsonSize(nested(limits.jsonDepth + 1))?.message).toContain('100 levels');
  });

  test('that is over a limit is never parsed, and its sender is told by id', async () => {
    const relay = await relayOn(sqlite);
    const wire = await Wire.as(relay.url, relay.ada);
    const wide = many(limits.jsonValues, () => []);
    const sent = { ...signed(relay.ada, event(1)), tags: wide };
    const parse = spyOn(JSON, 'parse');
    expect((await post(`${relay.url}/query`, relay.ada, wide)).body.error).toContain('JSON values');
    expect((await wire.submit(sent)).text).toContain('JSON values');
    expect((await wire.subscribe(wide)).refusal).toContain('JSON values');
    expect(parse.mock.calls.filter(([text]) => String(text).length > limits.jsonValues)).toEqual([]);
  });
});

test('a message to an agent checks as many deliveries, however long its queue', async () => {
  const relay = await relayOn(sqlite);
  const host = await createManualHost(relay);
  await host.place('scout');
  await host.beat();
  const wire = await Wire.as(relay.url, relay.ada);
  const ask = () => wire.publish(say(relay.general, '@scout look'));
  // The ledger reads the channel once for each delivery whose status it works out.
  const checks = spyOn(Directory.prototype, 'channel');
  const counts = [];
  for (const more of [5, 100]) {
    await Promise.all(many(more, ask));
    checks.mockClear();
    await ask();
    counts.push(checks.mock.calls.length);
  }
  expect(counts[1]).toBeLessThanOrEqual(counts[0] + 10);
});

test('an answer has a limited number of parts, and each once', async () => {
  const relay = await relayOn(sqlite);
  const wire = await Wire.as(relay.url, relay.ada);
  const first = await wire.publish(say(relay.general, 'start', ['part', '1', '99']));
  const part = (index: number) => wire.try(say(relay.general, 'more', ['part', String(index), '99', first]));
  expect((await part(limits.answerParts)).ok).toBe(true);
  expect((await part(limits.answerParts)).text).toBe('duplicate: this answer already has a part 64');
  expect((await part(limits.answerParts + 1)).text).toBe('invalid: an answer has at most 64 parts');
});
