import fc from 'fast-check';
import { npubEncode } from 'nostr-tools/nip19';
import { describe, expect, test } from 'vitest';
import { attest, checkAttestation } from '../../src/protocol/attestation.ts';
import { filterSchema, matchesFilter } from '../../src/protocol/filter.ts';
import { Key } from '../../src/protocol/keys.ts';
import { limits } from '../../src/protocol/limits.ts';
import { parseMentions } from '../../src/protocol/mentions.ts';
import { hostileFilter, piecesOf } from '../support/hostile.ts';

const [owner, agent] = [Key.parse('1'.padStart(64, '0')), Key.parse('2'.padStart(64, '0'))];
const npub = npubEncode(agent.pubkey);

describe('the mention parser', () => {
  test.each([
    ['@Ada, ask _@bo_ and (@cy-2).', ['ada', 'bo', 'cy-2']],
    ['ada@example.com, \\@bo, @types/node, https://x.example/@cy', []],
    ['`@ada` ``a ` @bo`` but ` @cy', ['cy']],
    ['```\n@ada\n```\n> @bo\n~~~\n@cy\n~~~\n@di', ['di']],
    ['```js\n@ada never closed', []],
  ])('%j mentions %j', (text, words) => {
    expect(parseMentions(text).words).toEqual(words);
  });

  test('reads nostr:npub outside code', () => {
    expect(parseMentions(`hi nostr:${npub}`).pubkeys).toEqual([agent.pubkey]);
    expect(parseMentions(`\`nostr:${npub}\` nostr:${npub.slice(0, -1)}`).pubkeys).toEqual([]);
  });

  test('finds only what the text has, and nothing in a quote', () => {
    const text = piecesOf(
      '@',
      'ada',
      '`',
      '```',
      '~~~',
      '\n',
      '\r',
      '> ',
      '- ',
      ' ',
      '\\',
      '/',
      'nostr:',
      npub,
      'é',
      '\0',
      '\ud800',
    );
    const property = fc.property(text, (text) => {
      const { words, pubkeys } = parseMentions(text);
      for (const word of words) expect(text).toContain(`@${word}`);
      for (const pubkey of pubkeys) expect(pubkey).toBe(agent.pubkey);
      expect(parseMentions(text.replace(/^/gm, '> '))).toEqual({ words: [], pubkeys: [] });
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  test.each([
    '@',
    '`',
    '` ``',
    ' ',
    '\t- ',
    '```a',
    '~',
    '1',
    '1.',
    '@a-',
    '-',
    '_',
    'http://',
    'nostr:npub1',
    '\n',
    '>',
  ])('finishes on the longest answer made of %j', (piece) => {
    const text = `@ada\n\n${piece.repeat(limits.answerBytes / 4 / piece.length)}\`x`;
    expect(parseMentions(text).words[0]).toBe('ada');
  });
});

describe('attestations', () => {
  const check = (tag: string[]) => checkAttestation({ pubkey: agent.pubkey, created_at: 5, kind: 1, tags: [tag] });

  test('no change to a valid tag leaves it valid', () => {
    const good = attest(owner, agent.pubkey, 'kind=1');
    const value = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.stringMatching(/^[0-9a-f]{64}$/),
      fc.stringMatching(/^[0-9a-f]{128}$/),
    );
    const property = fc.property(fc.nat(4), value, (at, value) => {
      expect(check(Object.assign([...good], { [at]: value })).valid).toBe(value === good[at]);
    });
    expect(check(good).valid).toBe(true);
    fc.assert(property, { seed: 2, numRuns: 300 });
  });

  test('signed conditions pass only if each clause is well formed and met', () => {
    const holds = /^(kind=1|created_at<(9|19|99|91|10|11|90|[19][019]{2,8}|1[019]{9})|created_at>[01])$/;
    const conditions = piecesOf(
      'kind=1',
      'created_at<9',
      'created_at>',
      'created_at<',
      '&',
      '0',
      '1',
      ' ',
      '\n',
    ).filter((it) => it.length < 40);
    const property = fc.property(conditions, (conditions) => {
      const expected = conditions === '' || conditions.split('&').every((clause) => holds.test(clause));
      expect(check(attest(owner, agent.pubkey, conditions)).valid).toBe(expected);
    });
    fc.assert(property, { seed: 3, numRuns: 100 });
  });

  test('a huge list of conditions is checked to its end', () => {
    expect(check(attest(owner, agent.pubkey, `${'kind=1&'.repeat(70_000)}kind=2`)).problem).toBe('kind');
  });
});

test('any filter is either refused or can be matched', () => {
  const event = agent.sign({ kind: 9, tags: [[], ['p'], ['t', 'a']], content: '' }, 0);
  const outcomes = fc.sample(hostileFilter, { seed: 4, numRuns: 2000 }).map((raw) => {
    const filter = filterSchema.safeParse(raw).data;
    return filter ? matchesFilter(filter, { event, channel: null, audience: null }) : 'refused';
  });
  expect(new Set(outcomes)).toEqual(new Set([true, false, 'refused']));
});
