// Which calls a rule allows, and which rule "always" saves.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { pino } from 'pino';
import { describe, expect, test } from 'vitest';
import { Home } from '../../src/home/home.ts';
import { migrateHome } from '../../src/home/migrate.ts';
import { listRules } from '../../src/host/commands/rules.ts';
import { openRecords } from '../../src/host/core/records.ts';
import { allows, checkWrittenRule, ruleFor } from '../../src/host/rules/match.ts';
import { toApprovalRequest } from '../../src/host/runtimes/acp/approval-request.ts';
import { quirksOf } from '../../src/host/runtimes/acp/quirks.ts';
import { isGranted } from '../../src/host/runtimes/permissions.ts';
import { MAX_RESULT_LENGTH } from '../../src/protocol/host-operations.ts';
import { exactRule } from '../../src/protocol/rules.ts';
import { scratchDir } from '../support/scope.ts';

const requestFor = (call, runtime = '') =>
  toApprovalRequest({ toolCallId: '1', ...call }, { cwd: '/app', servers: ['db'], quirks: quirksOf(runtime) });
const shell = (command, options = {}, runtime = '') =>
  requestFor({ kind: 'execute', rawInput: { command, ...options } }, runtime);
const gemini = (text: string) =>
  requestFor({ kind: 'execute', title: 'npm test', content: [{ type: 'content', content: { type: 'text', text } }] });

describe('the rule saved for `npm test`', () => {
  const rule = ruleFor(shell('npm test'));

  test.each([
    ['npm test'],
    ['npm test -- a.test.js'],
    [" npm  'test' -t \"it's; fine\" --from=HEAD~1\n"],
    ["npm test -t '$(two\nlines)' größe"],
    [['npm', 'test', 'a b']],
  ])('allows %j', (command) => expect(allows(rule, shell(command))).toBe(true));

  test.each([
    ...['npm', 'npm testing', 'npm test:all', "npm 'test x'", 'npm run test', './npm test', 'A=1 npm test', ''],
    ...[
      '; ls',
      ' && ls',
      ' || ls',
      ' | sh',
      ' &',
      '\nls',
      '\rls',
      ' # x\nls',
      ' \\\n x',
      ' > out',
      ' 2>&1',
      ' <<< x',
    ].map((rest) => `npm test${rest}`),
    ...[
      '$(ls)',
      '`ls`',
      '"$(ls)"',
      '"`ls`"',
      '$X',
      '<(ls)',
      "$'a'",
      '*.js',
      '{a,b}',
      '~/x',
      '=ls',
      "'open",
      '"open',
      ')',
    ].map((word) => `npm test ${word}`),
    ...['(npm test)', '! npm test', 'time npm test', '> out npm test', `npm test ${'x'.repeat(10_000)}`],
  ])('does not allow %j', (command) => expect(allows(rule, shell(command))).toBe(false));

  test('does not allow another directory, other options, or leaving the sandbox', () => {
    const others = [
      shell('npm test', { workdir: '/etc' }),
      shell('npm test', { cwd: '/app', workdir: '/etc' }),
      shell('npm test', { dangerouslyDisableSandbox: true }),
      shell('npm test', {}, '@agentclientprotocol/codex-acp'),
      gemini('[in ../other] (Run the tests)'),
      gemini('[in .] (x/../..] (Run the tests)'),
      requestFor({ kind: 'other', title: 'npm test' }),
    ];
    expect(others.filter((request) => allows(rule, request))).toEqual([]);
    expect(others.filter((request) => !allows(ruleFor(request), request))).toEqual([]);
    const same = [
      shell('npm test', { cwd: '/app', timeout: 5 }),
      gemini('[in .] (Test)'),
      gemini('[current working directory /app]'),
    ];
    expect(same.filter((request) => !allows(rule, request))).toEqual([]);
  });
});

test.each([
  'pytest',
  'git status',
  'npm run lint',
  'python3 -m pytest',
  'node check.js',
  'npx vitest run',
  'uv run pytest',
])('"always" saves %j as a prefix', (pattern) => expect(ruleFor(shell(pattern))).toEqual({ kind: 'command', pattern }));

test.each([
  ...['bash', '/bin/sh -c', "bash -lc 'ls'", 'python3.12', 'python -m', 'node --inspect', 'npx', 'npx node', 'npx -y'],
  ...[
    'sudo -u root',
    'env A=1',
    'timeout 5',
    'xargs',
    'ssh box',
    'find .',
    'git',
    'git -C x',
    'npm run',
    'uv run python',
  ],
  ...['docker exec box', 'docker compose run app'],
])('%j is never a prefix', (pattern) => {
  expect(ruleFor(shell(pattern))).toEqual(exactRule(pattern));
  expect(() => checkWrittenRule({ kind: 'command', pattern })).toThrow(/--exact/);
});

test.each(['rm -r build', 'npm test | tail', 'CI=1 npm test'])('"always" saves only the text %j', (pattern) =>
  expect(ruleFor(shell(pattern))).toEqual(exactRule(pattern)),
);

test.each([
  ['Claude', { name: 'mcp__db__query', rawInput: { sql: 'a' } }],
  ['Gemini', { _meta: { 'gemini-cli': { mcp: { server_name: 'db', tool_name: 'query' } } } }],
  ['Codex', { kind: 'execute', _meta: { is_mcp_tool_call: true }, rawInput: { server: 'db', tool: 'query' } }],
  ['goose', { _meta: { goose: { toolCall: { extensionName: 'db', toolName: 'db__query' } } } }],
  ['OpenCode', { kind: 'other', title: 'db_query' }],
])("%s's call of an MCP tool is allowed by that tool's rule, and no other", (runtime, call) => {
  const request = requestFor(call, runtime);
  expect(ruleFor(request)).toEqual({ kind: 'tool', pattern: 'mcp__db__query' });
  const isAllowed = (pattern: string) => allows({ kind: 'tool', pattern }, request);
  expect(['mcp__db__query', 'mcp__db__q', 'mcp__db__drop'].map(isAllowed)).toEqual([true, false, false]);
});

test.each([
  { kind: 'edit', name: 'Write', locations: [{ path: '/etc/hosts' }] },
  { kind: 'other', title: 'db_query' },
  { kind: 'other', title: 'mcp__db__query' },
  { _meta: { goose: { toolCall: { extensionName: 'summon', toolName: 'delegate' } } } },
])('%j gets no rule for a whole tool', (call) => expect(ruleFor(requestFor(call)).kind).toBe('exact'));

describe('an edit that names several files', () => {
  const isEditGranted = (path: string, rawInput?: object, cwd = '/usr') =>
    isGranted(
      { toolCallId: '1', kind: 'edit', locations: [{ path }], rawInput },
      { allow: 'edits', cwd, home: '/nowhere' },
    );

  test.each([
    'app/a.txt, /outside.txt',
    '/usr/a, ../b',
    'a, ~/b',
    'a, b, .git/config',
    'a,  /b',
    '$HOME/a',
    'file:///a',
  ])('%j needs approval', (path) => expect(isEditGranted(path)).toBe(false));

  test('needs none if all are in the directory, including where a file is moved to', () => {
    expect(['a.txt, /usr/b.txt', 'Smith, Ada.txt'].map((path) => isEditGranted(path))).toEqual([true, true]);
    expect(isEditGranted('/x, y/a.txt', undefined, '/x, y')).toBe(true);
    expect(['b', '/b'].map((new_path) => isEditGranted('a', { new_path }))).toEqual([true, false]);
  });
});

test("the last release's rules still allow their exact text, and nothing more", () => {
  const home = new Home(scratchDir());
  const old = ['npm test', 'bash', 'mcp__db__query {"sql":"a"}', "cd '/etc' && ls"];
  mkdirSync(home.path('rules'));
  writeFileSync(home.path('rules', 'scout.json'), JSON.stringify(old));
  writeFileSync(home.path('rules', 'damaged.json'), '["npm');
  migrateHome(home);
  migrateHome(home);

  const { rules } = openRecords(home, pino({ enabled: false }))
    .rules('scout')
    .read();
  const isAllowed = (request) => rules.some((rule) => allows(rule, request));
  const query = (sql: string) => requestFor({ name: 'mcp__db__query', rawInput: { sql } });
  const same = [shell('npm test'), shell('npm test', {}, '@agentclientprotocol/codex-acp'), shell('bash'), query('a')];
  expect([...same, shell('ls', { cwd: '/etc' })].filter((it) => !isAllowed(it))).toEqual([]);
  expect([shell('npm test a'), shell('npm  test'), shell('bash x'), query('b'), shell('ls')].filter(isAllowed)).toEqual(
    [],
  );
  expect(JSON.parse(readFileSync(home.path('rules.before-0003', 'scout.json'), 'utf8'))).toEqual(old);
  expect(readFileSync(home.path('rules', 'damaged.json'), 'utf8')).toBe('["npm');
});

test('long rules are listed in pages that fit in a reply', () => {
  const rules = Array.from({ length: 5 }, (_, n) => exactRule(`${n}${'\0'.repeat(99_000)}`));
  const store = { read: () => ({ rules }), write: () => true };
  const listed = [];
  for (let next = 0; next !== null; ) {
    const page = listRules(store, next);
    expect(JSON.stringify(page).length).toBeLessThan(MAX_RESULT_LENGTH);
    listed.push(...page.rules.map(({ pattern, isCut }) => [pattern[0], isCut]));
    next = page.next;
  }
  expect(listed).toEqual([...'01234'].map((first) => [first, true]));
});
