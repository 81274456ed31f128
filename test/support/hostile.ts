// Input that a careless or broken client might send.
import fc from 'fast-check';

export const piecesOf = (...pieces: string[]) =>
  fc.string({ unit: fc.constantFrom(...pieces), maxLength: 30, size: 'medium' });

export const oddText = fc.oneof(
  fc.constantFrom(
    '',
    '\0',
    '\ud800',
    "'",
    '"',
    '%',
    '*',
    '\\',
    '__proto__',
    'constructor',
    'a'.repeat(64),
    '-'.repeat(36),
  ),
  fc.string({ unit: 'binary' }),
);

const oddNumber = fc.constantFrom(0, 1, 9, -1, 0.5, 65_535, 2 ** 31, 2 ** 53 - 1, 1e300);
const field = <Value>(likely: fc.Arbitrary<Value>) =>
  fc.oneof({ arbitrary: likely, weight: 9 }, { arbitrary: fc.jsonValue(), weight: 1 });
const fields = (names: string[], value: fc.Arbitrary<unknown>) => fc.tuple(fc.constantFrom(...names), field(value));

export const hostileFilter = field(
  fc
    .array(
      fc.oneof(
        fields(
          ['ids', 'authors', '#h', '#e', '#p', '#d', '#t', '#', '#long', '__proto__'],
          fc.array(oddText, { maxLength: 2 }),
        ),
        fields(['kinds'], fc.array(oddNumber, { maxLength: 2 })),
        fields(['since', 'until', 'limit', 'after_seq', 'page', 'depth_limit'], oddNumber),
        fields(['search', 'before_id'], oddText),
      ),
      { maxLength: 3 },
    )
    .map((entries) => Object.fromEntries(entries)),
);
