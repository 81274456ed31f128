// What the fuzzer has found. Most of these inputs take minutes if the work grows faster than their length.
import { RequestError } from '@agentclientprotocol/sdk';
import { expect, test } from 'vitest';
import { visibleText } from '../../src/host/pull-requests/github/visible-text.ts';
import { canRunAnything } from '../../src/host/rules/programs.ts';
import { wordsOf } from '../../src/host/rules/simple-command.ts';
import { causeOf } from '../../src/host/runtimes/acp/errors.ts';
import { openCodePermission } from '../../src/host/runtimes/opencode-rules.ts';
import { parseSettings } from '../../src/host/runtimes/settings-files.ts';
import { withTrailers } from '../../src/host/tasks/owner-commit.ts';
import { pathsOverlap } from '../../src/policy/file-leases.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { searchWords } from '../../src/store/log-entry.ts';
import { parse } from '../../src/web/markdown/parse.ts';
import { toTerminalText } from '../../src/web/review/diff/characters.ts';

const MILLION = 1_000_000;

const permissionFor = (text: string) =>
  JSON.parse(
    openCodePermission({ cwd: '/', env: {}, mcpServers: { a_server_with_a_very_long_name: {} } }, {}, (path) =>
      path === '/opencode.json' ? text : undefined,
    ),
  );

test('a word with a long run of combining marks is indexed without them', () => {
  expect(searchWords(`e${'\u0301\u0316'.repeat(MILLION)}x`)).toEqual(['ex']);
});

test('a paragraph that only nearly is trailers gets a blank line after it', () => {
  const land = (message: string) => withTrailers({ task: 't', revision: 1, message }, { agents: [] });
  expect(land(`Fix\n\n${'ab: cd '.repeat(100)}\nend`)).toMatch(/end\n\nWilco/);
  expect(land('Fix\n\nRefs: 1\nSee-also: 2')).toMatch(/2\nWilco/);
  expect(land('Fix: the login')).toMatch(/login\n\nWilco/);
});

test.each([
  ['comments', 'a<!--'.repeat(MILLION / 4)],
  ['fences', `${'~~~a\n'.repeat(MILLION / 4)}a`],
  ['backticks', '`'.repeat(MILLION)],
  ['spaces', `>${' '.repeat(MILLION)}a`],
])('a GitHub comment with many unclosed %s is all visible', (_, text) => expect(visibleText(text) === text).toBe(true));

test("an OpenCode rule with many stars is matched, and one that fits a tool's name still denies it", () => {
  const permission = { [`${'*'.repeat(40)}!`]: 'deny', 'b?*h*': 'deny' };
  expect(permissionFor(JSON.stringify({ permission }))).toMatchObject({
    'a_server_with_a_very_long_name_**': { '*': 'ask' },
    'bash*': { '*': 'deny' },
  });
  expect(() => permissionFor(`{"permission":{"${'a'.repeat(30_000)}":"deny"}}`)).toThrow('at most 20000 characters');
});

test.each([`"${'\\"'.repeat(MILLION / 2)}`, '/* '.repeat(MILLION / 2)])(
  "OpenCode's settings with something unclosed are refused: %#",
  (text) => expect(() => permissionFor(text)).toThrow('cannot read your settings'),
);

test.each([
  ['a.toml', `a = ${'{a='.repeat(MILLION)}`, '100 levels deep'],
  ['a.toml', '[[a]]\n'.repeat(MILLION / 2), '5000 tables and lists'],
  ['a.yaml', '['.repeat(MILLION), '32 levels deep'],
  ['a.yaml', 'a: &a [*a, *a]', '100 levels deep'],
  ['a.json', '['.repeat(MILLION), '100 levels deep'],
  ['a.json', `${'{"a":'.repeat(200)}1${'}'.repeat(200)}`, '100 levels deep'],
])("a runtime's settings past a limit are refused: %#", (name, text, limit) =>
  expect(() => parseSettings(name, text)).toThrow(limit),
);

test("brackets in TOML's strings and comments do not count as depth", () => {
  const open = '['.repeat(200);
  expect(parseSettings('a.toml', `a = "\\"${open}" # ${open}\nb = '''\n${open}'''`)).toEqual({
    a: `"${open}`,
    b: open,
  });
});

test('a text with many addresses and no link is refused', () => {
  expect(() => parseLink('http://'.repeat(15_000))).toThrow('not a Wilco link');
});

test("a provider's error with long runs of blanks keeps its words", () => {
  const message = `no${' '.repeat(9000)}quota${'\r\n'.repeat(4000)} {"a": 1}`;
  expect(causeOf(new RequestError(-32603, message))).toBe('no quota');
});

test('a message with a word that is crowded with addresses is shown without links', () => {
  const typesIn = (text: string) => parse(text)[0].children[0].children.map(({ token }) => token.type);
  expect(typesIn('#mailto:http://a.b'.repeat(14_000))).toEqual(['text']);
  expect(typesIn('http://a.example/?to=http://b.example')).toEqual(['link_open']);
});

test('a link with no address is not a link', () => {
  expect(parse('[a]()')[0].children[0].children.map(({ token }) => token.type)).not.toContain('link_open');
});

test('globs of very many parts are compared by their ends', () => {
  const glob = (end: string) => `**/${'a/'.repeat(100_000)}${end}`;
  expect([pathsOverlap(glob('*.ts'), glob('b.*')), pathsOverlap(glob('b'), glob('c'))]).toEqual([true, false]);
});

test('a command of unclosed substitutions has no words, for any number of rules', () => {
  for (let rule = 0; rule < 500; rule++) expect(wordsOf('$('.repeat(4900))).toBeUndefined();
  expect(wordsOf(`echo '$(a)' "(\\"b)"`)).toEqual(['echo', '$(a)', '("b)']);
});

test('a very long row of interpreters counts as able to run anything', () => {
  expect([2, 100_000].map((count) => canRunAnything([...Array(count).fill('npx'), 'jest']))).toEqual([false, true]);
});

test('a long run of carriage returns is as many lines, or one if a newline ends it', () => {
  expect(toTerminalText(`a${'\r'.repeat(MILLION)}\nb\r\rc`)).toBe('a\nb\n\nc');
  expect(toTerminalText('\r'.repeat(MILLION / 4))).toHaveLength(MILLION / 4);
});
