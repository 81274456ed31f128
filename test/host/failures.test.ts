// The pure rules of supervision.
import { describe, expect, test } from 'vitest';
import { addUsage, dailyLimitHold, usageToday } from '../../src/host/core/usage.ts';
import { formatToolCall } from '../../src/host/runtimes/acp/format-tool-call.ts';
import { classifyProviderError, type FailureKind } from '../../src/host/runtimes/failures.ts';
import { isGranted } from '../../src/host/runtimes/permissions.ts';
import { parseResetTime } from '../../src/host/runtimes/reset-time.ts';
import { afterDeath, afterFailure, afterGoodTurn, HEALTHY, liftHold } from '../../src/host/supervision/health.ts';
import { HOUR, MINUTE, SECOND } from '../../src/protocol/time.ts';

const NOW = Date.parse('2026-03-10T12:00:00Z');

test.each([
  ['quota', { code: -32603, message: 'Internal error', data: { errorKind: 'rate_limit' } }],
  ['quota', { code: 429, message: 'Try later' }],
  ['quota', { message: 'exceeded retry limit, last status: 429 Too Many Requests' }],
  ['quota', { code: -32603, message: 'Internal error', data: { codexErrorInfo: 'usageLimitExceeded' } }],
  ['quota', { code: -32000, message: "You've hit your weekly limit" }],
  ['login', { code: -32000, message: 'Authentication required' }],
  ['login', { code: 401, message: 'No' }],
  ['login', { code: -32603, message: 'Incorrect API key provided', data: { errorName: 'APIError' } }],
  ['session', { code: -32603, message: 'Prompt is too long' }],
  ['session', { message: "Codex ran out of room in the model's context window." }],
  ['session', { code: -32603, message: 'Internal error', data: { details: 'Session abc not found' } }],
  ['session', { code: -32002, message: 'Resource not found' }],
  ['other', { code: -32603, message: 'Internal error', data: { errorKind: 'server_error' } }],
  ['other', { code: 500, message: 'Failed on port 14290, request a-429-401-b' }],
  ['other', { message: "We're currently experiencing high demand" }],
  ['other', { message: 'EDQUOT: disk quota exceeded' }],
])('%s: %j', (kind, error) => expect(classifyProviderError(error)).toBe(kind));

test.each([
  [`Claude AI usage limit reached|${NOW / SECOND + 60}`, MINUTE],
  ['Your limit resets in 3 hours.', 3 * HOUR],
  ['Try again in 1 hour, 5 minutes', 65 * MINUTE],
  ['Your quota will reset after 2h3m4s.', 2 * HOUR + 3 * MINUTE + 4 * SECOND],
  ['{"retryDelay":"34.5s"}', 34_500],
  ['{"retry-after":"90"}', 90 * SECOND],
  ['It resets at 2026-03-10T15:00:00+01:00', 2 * HOUR],
  ["You've hit your limit · resets 3pm (Europe/Berlin)", 2 * HOUR],
  ['resets 9:30am (UTC)', 21.5 * HOUR],
  ['Try again at Mar 12th, 2026 1:05 PM (UTC).', 49 * HOUR + 5 * MINUTE],
  ['resets 11:50am (UTC)', null],
  ['resets at 2020-01-01T00:00:00Z', null],
  ['Try again in 900 days', null],
  ['retry 3 failed; try again later', null],
])('the reset in "%s"', (text, wait) => expect(parseResetTime(text, NOW)).toBe(wait && NOW + wait));

test("a reset with no zone is on the host's clock", () => {
  const morning = new Date(2026, 2, 10, 9).getTime();
  expect(parseResetTime('Try again at 3:05 PM.', morning)).toBe(new Date(2026, 2, 10, 15, 5).getTime());
});

describe('health', () => {
  const recovery = { restartPause: 1000, restarts: 3, recheck: 30_000 };
  const die = (health = HEALTHY) => afterDeath(health, 'exit 7', 0, recovery);
  const fail = (kind: FailureKind, detail: string, health = HEALTHY) =>
    afterFailure(health, { kind, detail }, 0, recovery);

  test('restart pauses grow until the restart limit, and a successful turn resets them', () => {
    const thrice = die(die(die()));
    expect([die(), die(die()), thrice].map(({ retryAt }) => retryAt)).toEqual([1000, 2000, 4000]);
    expect(die(thrice)).toMatchObject({ hold: { reason: 'crashed', detail: 'exit 7' }, retryAt: 300_000 });
    expect(die(afterGoodTurn(liftHold(thrice)))).toMatchObject({ hold: null, retryAt: 1000, restarts: 4 });
  });

  test('a stated reset time is trusted only once, and a crash does not move it earlier', () => {
    const held = fail('quota', 'retry in 5s');
    expect(held).toMatchObject({ retryAt: 5000, resets: true });
    expect(die(held)).toMatchObject({ hold: { reason: 'quota' }, retryAt: 5000 });
    expect(fail('quota', 'retry in 5s', liftHold(held))).toMatchObject({ retryAt: 60_000, resets: false });
  });

  test('a login error, and errors in a row, replace the process', () => {
    const once = fail('other', 'oops');
    const cases = [once, fail('other', 'oops', afterGoodTurn(once)), fail('other', 'oops', once), fail('login', 'no')];
    expect(cases.map(({ needsNewProcess }) => needsNewProcess)).toEqual([false, false, true, true]);
  });
});

test('a daily limit holds until local midnight, when the count begins again', () => {
  const [noon, midnight] = [new Date(2026, 2, 10, 12).getTime(), new Date(2026, 2, 11).getTime()];
  const usage = addUsage(addUsage(usageToday(undefined, noon), { turns: 1, costUsd: 1.5 }), { turns: 1, tokens: null });
  const holdBy = (dailyLimit, at = noon) => dailyLimitHold(usageToday(usage, at), { name: 'scout', dailyLimit });
  expect(usage).toMatchObject({ turns: 2, tokens: null, costUsd: 1.5 });
  expect(holdBy({ turns: 2 })).toMatchObject({ reason: 'quota', until: midnight });
  expect(holdBy({ costUsd: 1 })?.detail).toContain('daily limit of $1');
  expect([holdBy(null), holdBy({ turns: 3 }), holdBy({ costUsd: 2 }), holdBy({ turns: 2 }, midnight)]).toEqual(
    Array(4).fill(null),
  );
});

describe('permissions', () => {
  const granted = (call, allow) => isGranted({ toolCallId: '1', ...call }, { allow, cwd: '/usr', home: '/nowhere' });

  test.each([
    [{ name: 'mcp__wilco__agent_ping' }, true],
    [{ _meta: { claudeCode: { toolName: 'mcp__wilco__send' } } }, true],
    [{ _meta: { 'gemini-cli': { mcp: { server_name: 'wilco' } } } }, true],
    [{ _meta: { is_mcp_tool_call: true }, rawInput: { server: 'wilco', tool: 'send' } }, true],
    [{ kind: 'execute', title: 'mcp__wilco__send' }, false],
    [{ kind: 'execute', rawInput: { command: 'ls', server: 'wilco' } }, false],
    [{ name: 'mcp__wilco__other__send' }, false],
  ])("%j is one of Wilco's tools: %s", (call, own) => expect(granted(call, 'ask')).toBe(own));

  test.each(['.git/hooks/pre-commit', 'lib/.claude/settings.json', '.mcp.json'])(
    '%s may be read, but not edited without approval',
    (path) => {
      expect(['read', 'edit'].map((kind) => granted({ kind, locations: [{ path }] }, 'edits'))).toEqual([true, false]);
    },
  );

  test('each level grants more than the one before', () => {
    const calls = [{ kind: 'edit', locations: [{ path: 'notes' }] }, { kind: 'execute' }];
    expect(['ask', 'edits', 'all'].map((allow) => calls.map((call) => granted(call, allow)))).toEqual([
      [false, false],
      [true, false],
      [true, true],
    ]);
  });

  test.each([
    [{ kind: 'execute', title: 'Run the tests', rawInput: { command: 'npm test', cwd: '/app' } }, 'npm test'],
    [{ kind: 'execute', rawInput: { command: 'rm -r build', workdir: '/etc' } }, "cd '/etc' && rm -r build"],
    [{ kind: 'execute', rawInput: { command: ['rm', 'a b'] } }, "'rm' 'a b'"],
    [{ kind: 'execute', title: 'npm test' }, 'npm test'],
    [{ kind: 'execute', rawInput: { command: 'ls', description: 'List', timeout: 5, unsandboxed: false } }, 'ls'],
    [
      { kind: 'execute', rawInput: { command: 'ls', env: { LD_PRELOAD: 'x' } } },
      'ls\n# with {"env":{"LD_PRELOAD":"x"}}',
    ],
    [{ kind: 'execute', name: 'mcp__ssh__run', rawInput: { command: 'ls' } }, 'mcp__ssh__run {"command":"ls"}'],
    [
      { kind: 'edit', title: 'Edit', rawInput: { why: 'fix' }, locations: [{ path: '/etc/hosts' }] },
      'Edit {"why":"fix"} "/etc/hosts"',
    ],
    [{ kind: 'other', name: 'mcp__db__run', rawInput: { command: 'npm test' } }, 'mcp__db__run {"command":"npm test"}'],
    [{ kind: 'read', title: 'Read', locations: [{ path: '/etc/hosts' }] }, 'Read [{"path":"/etc/hosts"}]'],
  ])('%j is shown as %s', (call, shown) => expect(formatToolCall({ toolCallId: '1', ...call }, '/app')).toBe(shown));
});
