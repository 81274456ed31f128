import { describe, expect, test } from 'vitest';
import { JsonDocument } from '../../src/admin/setup/json.ts';
import { TomlDocument } from '../../src/admin/setup/toml.ts';

describe('JSON', () => {
  test.each([
    ['{\n\t"a": 1 // one\n}', '{\n\t"a": 1, // one\n\t"w": [\n\t\t2\n\t]\n}'],
    ['{\r\n "a": [1,2],\r\n}\r\n', '{\r\n "a": [1,2],\r\n "w": [\r\n  2\r\n ],\r\n}\r\n'],
    ['{"a":1}', '{"a":1, "w": [2]}'],
    ['{ "a": 1 /* one */ }', '{ "a": 1, /* one */ "w": [2] }'],
    ['{\n  // none\n}', '{\n  // none\n  "w": [\n    2\n  ]\n}'],
    ['// top\n{}\n', '// top\n{\n  "w": [\n    2\n  ]\n}\n'],
  ])('%j gets a new key in its own style, and is unchanged after removing it', (before, after) => {
    const document = new JsonDocument(before);
    document.set(['w', 0], 2);
    expect(document.text).toBe(after);
    document.remove(['w']);
    expect(document.text).toBe(before);
  });

  test.each([
    ['{\n  "w": 1,\n  // mine\n  "a": 2\n}', '{\n  // mine\n  "a": 2\n}'],
    ['{\n  "a": 2, // mine\n  "w": 1}', '{\n  "a": 2 // mine\n  }'],
    ['{"a": 2 // mine\n , "w": 1 /* too */, "b": 3}', '{"a": 2 // mine\n , /* too */ "b": 3}'],
  ])('a removal from %j keeps the comments beside it', (before, after) => {
    const document = new JsonDocument(before);
    document.remove(['w']);
    expect(document.text).toBe(after);
  });

  test('of a key that is given twice, the last is edited', () => {
    const document = new JsonDocument('{"a": {"x": 1}, "a": {"y": 1}}');
    document.set(['a', 'w'], 2);
    expect(JSON.parse(document.text)).toEqual({ a: { y: 1, w: 2 } });
  });
});

describe('TOML', () => {
  test.each([
    '',
    'a = 1',
    'a = 1\r\nb = 2\n',
    '# top\r\n[s.other] # mine\r\nx = 1\r\n',
    '[s]\nother = { x = 1 }\n\n[t]\n',
    's.other.x = 1\n',
    's = { other = { x = 1 } }\n',
    'a = """\n[s.w]\n"""\n[[list]]\nb = 1\n',
  ])('%j gets a new table, and is unchanged after removing it', (before) => {
    const document = new TomlDocument(before);
    document.set(['s', 'w', 'args'], ['a "b"', 'c\\']);
    document.set(['s', 'w', 'env', 'K'], 'v');
    document.set(['s', 'w', 'mode'], 'm');
    expect(document.get(['s', 'w'])).toEqual({ args: ['a "b"', 'c\\'], env: { K: 'v' }, mode: 'm' });
    document.remove(['s', 'w']);
    expect(document.text).toBe(before);
  });

  test.each([
    ['[s."w"]\nc = \'old\' # why\n[t]\n', '[s."w"]\nc = "new" # why\nd = "new"\n[t]\n'],
    ['[s]\nw = { c = "old" }\n', '[s]\nw = { c = "new", d = "new" }\n'],
    ['s.w.c = "old"\nz = 1\n', 's.w.c = "new"\ns.w.d = "new"\nz = 1\n'],
  ])('%j is edited in place', (before, after) => {
    const document = new TomlDocument(before);
    for (const key of ['c', 'd']) document.set(['s', 'w', key], 'new');
    expect(document.text).toBe(after);
  });

  test('a removal keeps the comment on the next table', () => {
    const document = new TomlDocument('[s.w]\nc = 1\n\n# mine\n[t]\n\n[s.w.tools.x]\nd = 1\n');
    document.remove(['s', 'w']);
    expect(document.text).toBe('# mine\n[t]\n');
  });
});
