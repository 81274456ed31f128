// Every input gets an answer, and none causes an internal error. The relay's fixture fails if one is logged.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { kinds as kindTable } from '../../src/relay/kinds.ts';
import { onBothEngines } from '../support/engines.ts';
import { hostileFilter, oddText } from '../support/hostile.ts';
import { event, makeChannel, openDm, post, say, sharedRelay, Wire } from '../support/wire.ts';

const TAGS =
  'h h h e p p a d t name role visibility archived ttl topic answer turn part within key action delivery auto_join'.split(
    ' ',
  );
const NOT_INTERNAL = expect.not.stringContaining('internal server error');

onBothEngines('fuzzing', (engine) => {
  const relay = sharedRelay(engine);

  test('of frames', async () => {
    const wire = await Wire.as(relay.url, relay.ada);
    const typed = fc.tuple(
      fc.constantFrom('EVENT', 'REQ', 'COUNT', 'AUTH'),
      fc.array(fc.jsonValue(), { maxLength: 3 }),
    );
    const texts = fc.sample(
      fc.oneof(
        oddText,
        fc.json(),
        typed.map(([type, rest]) => JSON.stringify([type, ...rest])),
      ),
      { seed: 7, numRuns: 300 },
    );
    const huge = [
      '['.repeat(200_000) + ']'.repeat(200_000),
      `["EVENT",{"tags":[[${'1,'.repeat(200_000)}1]]}]`,
      `["REQ","a",{"ids":[${'1,'.repeat(200_000)}1]}]`,
    ];
    for (const text of [...texts, ...huge]) {
      const answer = await wire.exchange(text, ([type]) => type !== 'EVENT');
      expect(JSON.stringify(answer), text.slice(0, 200)).toEqual(NOT_INTERNAL);
    }
  });

  test('of bodies with very many wrong values', async () => {
    const junk = Array(200_000).fill(1);
    for (const [path, body] of [
      ['/events', { tags: [junk] }],
      ['/query', [{ ids: junk }]],
      ['/api/v1/seen', { messages: junk }],
    ])
      expect((await post(relay.url + path, relay.ada, body)).status).toBe(400);
  });

  test('of filters', async () => {
    const wire = await Wire.as(relay.url, relay.ada);
    const ends = new Set();
    for (const filter of fc.sample(hostileFilter, { seed: 8, numRuns: 400 })) {
      const [{ end, close }, count] = await Promise.all([wire.subscribe(filter), wire.count(filter)]);
      close();
      expect(`${end} ${count}`, JSON.stringify(filter)).toEqual(NOT_INTERNAL);
      ends.add(end[0]);
    }
    expect(ends).toEqual(new Set(['EOSE', 'CLOSED']));
  });

  test('of signed events', async () => {
    const actors = [relay.ada, await relay.outsideAgent('fizz')];
    const wires = await Promise.all(actors.map((actor) => Wire.as(relay.url, actor)));
    const channels = [relay.general, await makeChannel(wires[1]), await openDm(wires[0], actors[1])];
    const ids = await Promise.all(channels.map((channel) => wires[0].publish(say(channel, '@fizz'))));
    const likely = { h: channels, e: ids, p: actors.map(({ pubkey }) => pubkey) };
    const valueFor = (name) =>
      fc.oneof(
        { arbitrary: fc.constantFrom(...(likely[name] ?? ['1', 'true', 'owner', 'private', 'stop'])), weight: 4 },
        { arbitrary: oddText, weight: 1 },
      );
    const tag = fc
      .constantFrom(...TAGS)
      .chain((name) =>
        fc.tuple(
          fc.constant(name),
          valueFor(name),
          fc.constantFrom('', '2', 'admin'),
          fc.constantFrom('reply', 'root'),
        ),
      );
    // These would end the test's own access.
    const kinds = Object.keys(kindTable.handlers)
      .map(Number)
      .filter((kind) => ![9008, 9031, 28936].includes(kind));
    const kind = fc.oneof(
      fc.constantFrom(...kinds),
      fc.constantFrom(0, 5, 7, 9, 9, 9000, 9001, 9002, 20001, 20002, 20003, 40003),
    );
    const tags = fc.array(
      fc.tuple(tag, fc.constantFrom(0, 1, 2, 2, 2, 4, 4)).map(([tag, length]) => tag.slice(0, length)),
      { maxLength: 6, size: 'max' },
    );

    let accepted = 0;
    const drafts = fc.sample(fc.tuple(fc.nat(1), kind, tags, oddText), { seed: 9, numRuns: 300 });
    for (const [author, ...draft] of drafts) {
      const { ok, text } = await wires[author].try(event(...draft));
      expect(text, JSON.stringify(draft)).toEqual(NOT_INTERNAL);
      if (ok) accepted++;
    }
    expect(accepted).toBeGreaterThan(drafts.length / 10);
  });
});
