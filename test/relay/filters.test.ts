// One set of events and seeded random filters: history, COUNT and live fan-out must all agree with a naive matcher.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { onBothEngines } from '../support/engines.ts';
import { event, idsOf, makeChannel, PRIVATE, say, sharedRelay, signed, tagOf, Wire } from '../support/wire.ts';

const KINDS = [1, 9, 40002];
const VALUES = ['a', 'A', '', 'é', "o'", '\0', 'x'.repeat(200)];
const SECONDS = 6;

function naive(filter, { id, pubkey, kind, created_at, tags }) {
  return Object.entries(filter).every(([field, wanted]) => {
    if (field === 'ids') return wanted.includes(id);
    if (field === 'authors') return wanted.includes(pubkey);
    if (field === 'kinds') return wanted.includes(kind);
    if (field === 'since') return created_at >= wanted;
    if (field === 'until') return created_at <= wanted;
    if (field === 'limit') return true;
    return tags.some((tag) => `#${tag[0]}` === field && wanted.includes(tag[1]));
  });
}

const newestFirst = (a, b) => b.created_at - a.created_at || (a.id < b.id ? -1 : 1);
const someOf = (values) => fc.array(fc.constantFrom(...values), { maxLength: 4 });
const sometimes = (value) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, { arbitrary: value, weight: 1 });

onBothEngines('filters', (engine) => {
  const relay = sharedRelay(engine);

  test('give the same events from history, COUNT, live fan-out and a naive matcher', async () => {
    const authors = [relay.ada, await relay.person('bo')];
    const wires = await Promise.all(authors.map((author) => Wire.as(relay.url, author)));
    const reader = await Wire.as(relay.url, await relay.person('cy'));
    const readable = [
      relay.general,
      await makeChannel(wires[0]),
      await makeChannel(reader, PRIVATE, ...authors.map(({ pubkey }) => ['p', pubkey])),
    ];
    const secret = await makeChannel(wires[0], PRIVATE, ['p', authors[1].pubkey]);
    const start = Math.floor(Date.now() / 1000) - 300;

    const tag = fc.tuple(fc.constantFrom('t', 'T', 'r', 'tt'), fc.array(fc.constantFrom(...VALUES), { maxLength: 2 }));
    const drafts = fc.tuple(
      fc.nat(1),
      fc.constantFrom(...KINDS),
      fc.constantFrom(...readable, secret, null),
      fc.nat(SECONDS),
      fc.array(tag, { maxLength: 5 }),
    );
    const events = fc.sample(drafts, { seed: 5, numRuns: 100 }).map(([author, kind, channel, second, tags]) => {
      const all = [...(channel ? [['h', channel]] : []), ...tags.map(([name, values]) => [name, ...values])];
      return signed(authors[author], event(channel ? kind : 1, all), (start + second) * 1000);
    });

    const time = fc.integer({ min: start - 1, max: start + SECONDS + 1 });
    const fields = {
      ids: fc.shuffledSubarray(idsOf(events)),
      authors: someOf(authors.map(({ pubkey }) => pubkey)),
      '#h': someOf([...readable, secret, 'none']).map((named) => (named.length > 0 ? [...named, readable[1]] : [])),
      '#t': someOf(VALUES),
      '#T': someOf(VALUES),
      '#r': someOf(VALUES),
      since: time,
      until: time,
      limit: fc.nat(8),
    };
    const filter = fc
      .record({
        ...Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, sometimes(value)])),
        kinds: someOf(KINDS),
      })
      .map((it) => JSON.parse(JSON.stringify(it)));
    const requests = fc.sample(fc.array(filter, { minLength: 1, maxLength: 3 }), { seed: 6, numRuns: 200 });

    const live = await Promise.all(requests.map((filters) => reader.subscribe(...filters)));
    for (const sent of events)
      expect((await wires[sent.pubkey === relay.ada.pubkey ? 0 : 1].submit(sent)).ok).toBe(true);
    await reader.flush();

    const visible = events.filter((it) => tagOf(it, 'h') !== secret);
    let withMatches = 0;
    for (const [at, filters] of requests.entries()) {
      const matching = idsOf(visible.filter((it) => filters.some((filter) => naive(filter, it))));
      const newest = filters.flatMap((filter) =>
        visible
          .filter((it) => naive(filter, it))
          .sort(newestFirst)
          .slice(0, filter.limit),
      );
      const [history, count, replay] = await Promise.all([
        reader.query(...filters),
        reader.count(...filters),
        reader.query(...filters.map((filter) => ({ ...filter, after_seq: 0 }))),
      ]);
      expect({
        filters,
        live: idsOf(live[at].events()),
        history: idsOf(history),
        count,
        replay: idsOf(replay),
      }).toEqual({
        filters,
        live: matching,
        history: [...new Set(idsOf(newest))],
        count: matching.length,
        replay: matching,
      });
      if (matching.length > 0) withMatches++;
    }
    expect(withMatches).toBeGreaterThan(requests.length / 3);
  });

  test('search needs every word, ignores case and accents, and puts the best match first', async () => {
    const ada = await Wire.as(relay.url, relay.ada);
    const channel = await makeChannel(ada);
    const texts = ['Café déjà vu, café', `the cafe ${'and so on '.repeat(30)} deja`, 'cafe alone', '東京で会議'];
    const [best, worse, , japanese] = await Promise.all(
      texts.map((text, at) => ada.publish(say(channel, text), Date.now() + at * 1000)),
    );
    const search = async (text) => idsOf(await ada.query({ search: text, '#h': [channel] }));
    expect(await search('DEJA cafe')).toEqual([best, worse]);
    expect(await search('会議')).toEqual([japanese]);
    expect(await search('cafe" OR * NEAR(')).toEqual([]);
    expect(await ada.count({ search: 'cafe' })).toBe(3);
  });
});
