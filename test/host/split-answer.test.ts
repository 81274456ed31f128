import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitIntoParts, toAnswer } from '../../src/host/answers/split-answer.ts';

const texts = fc.string({
  unit: fc.constantFrom('a', ' ', '\n', 'é', '語', '🦉', '\uFEFF'),
  maxLength: 400,
  size: 'max',
});

test('parts fit, are whole characters, and join to exactly the text', () => {
  fc.assert(
    fc.property(texts, fc.integer({ min: 4, max: 64 }), (text, room) => {
      const parts = splitIntoParts(text, room);
      expect(parts.join('')).toBe(text);
      expect(parts.filter((part) => part === '' || Buffer.byteLength(part) > room)).toEqual([]);
    }),
  );
});

test('text is split at a line end, unless that wastes half a part', () => {
  expect(splitIntoParts('one two\nthree\n', 10)).toEqual(['one two\n', 'three\n']);
  expect(splitIntoParts('a\nbcdefghijkl', 10)).toEqual(['a\nbcdefghi', 'jkl']);
});

test('an answer past the limit is cut, and says so within the limit', () => {
  const answer = toAnswer('語'.repeat(100), 100);
  expect(answer).toMatch(/^語+\n\n\[The rest is cut/);
  expect(Buffer.byteLength(answer)).toBeLessThanOrEqual(100);
  expect(toAnswer(answer, 100)).toBe(answer);
});

test('an answer keeps its indentation, and whitespace alone is no answer', () => {
  expect(toAnswer('  42\n')).toBe('  42');
  expect(toAnswer(' \n\t')).toBe('');
});
