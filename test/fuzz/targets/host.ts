// What a host reads from agents, their runtimes, their files and GitHub.
import assert from 'node:assert/strict';
import { RequestError } from '@agentclientprotocol/sdk';
import { toPlainText } from '../../../src/host/core/plain-text.ts';
import { visibleText } from '../../../src/host/pull-requests/github/visible-text.ts';
import { allows, checkWrittenRule, ruleFor } from '../../../src/host/rules/match.ts';
import { wordsOf } from '../../../src/host/rules/simple-command.ts';
import { toRuntimeFailure } from '../../../src/host/runtimes/acp/errors.ts';
import { stripControlCodes } from '../../../src/host/runtimes/acp/escapes.ts';
import { readChecklist } from '../../../src/host/runtimes/acp/step-content.ts';
import { openCodePermission } from '../../../src/host/runtimes/opencode-rules.ts';
import { parseSettings } from '../../../src/host/runtimes/settings-files.ts';
import { branchNameFor } from '../../../src/host/tasks/branch-name.ts';
import { withTrailers } from '../../../src/host/tasks/owner-commit.ts';
import { findTouchedFiles } from '../../../src/host/terminal-chats/touched-files.ts';
import { limits } from '../../../src/protocol/limits.ts';
import { coversConnection, parseHostPattern } from '../../../src/protocol/network-hosts.ts';
import { kindOfWrittenRule, MAX_PATTERN_LENGTH } from '../../../src/protocol/rules.ts';
import { taskLimits } from '../../../src/protocol/tasks.ts';
import { type Target, unlessRefused, words } from '../target.ts';

const SHELL = words(`npm run test python -m git a 1 . - = ' " \\ $ $( \${ $(( ( ) { } [ ] \` ; & | < << > # * ~ if`);
const TASK = 'a'.repeat(64);
const GITHUB_TEXT_LENGTH = 65_536;

const settingsTarget = (extension: string, sample: string, pieces: string[]): Target => ({
  name: `settings-${extension}`,
  limit: limits.contentBytes,
  samples: [sample],
  pieces,
  check: (text) => void JSON.stringify(unlessRefused(() => parseSettings(`config.${extension}`, text))),
});

export const hostTargets: Target[] = [
  {
    name: 'command-rule',
    limit: MAX_PATTERN_LENGTH,
    samples: ['npm run test -- --grep "a b"', "git commit -m 'it works'", 'python3.12 -m pytest', 'mcp__a__b'],
    pieces: [...SHELL, 'npx ', 'mcp__', '_'],
    check(text) {
      const request = (line: string) => ({ kind: 'command' as const, command: line, subject: line, directory: '/' });
      const rule = ruleFor(request(text));
      assert(allows(rule, request(text)));
      for (const more of ['; rm a', ' $(rm a)', ' && rm a', '\nrm a', ' > a'])
        assert(!allows(rule, request(text + more)));
      if (wordsOf(text) && !/['"]/.test(text)) assert.deepEqual(wordsOf(text), text.trim().split(/[ \t]+/));
      unlessRefused(() => checkWrittenRule({ kind: kindOfWrittenRule(text), pattern: text }));
    },
  },
  {
    name: 'network-rule',
    limit: MAX_PATTERN_LENGTH,
    samples: ['*.example.com', 'https://a.example:8443/x', '[::1]:80', '0x7f.1:5432'],
    pieces: words('a 1 . * *. : [ ] :: / @ - _ % http:// xn--'),
    check(text) {
      const pattern = unlessRefused(() => parseHostPattern(text));
      if (pattern === undefined) return;
      assert(coversConnection(pattern, pattern.replace('*', 'a')));
      assert(!coversConnection(pattern, 'unrelated.invalid'));
    },
  },
  {
    name: 'tool-call',
    limit: limits.contentBytes,
    samples: ['cd a && cat "b c" | head -1', '*** Update File: a.ts\n', '- [x] one\n2. [ ] two'],
    pieces: [...SHELL, 'cat ', '- [x] '],
    check(text) {
      assert(findTouchedFiles({ name: 'Bash', input: { command: text } }, '/').reads.length <= 20);
      readChecklist(text);
    },
  },
  {
    name: 'terminal-output',
    limit: limits.contentBytes,
    samples: ['\x1b[1;31mred\x1b[0m\x1b]0;a title\x07 10%\r100%\nab\bc'],
    pieces: [...words('\x1b \x1b[ \x1b] \x1b\\ \x07 \b 1 ; m a !'), '\r'],
    check(text) {
      for (const plain of [toPlainText(text), stripControlCodes(text)]) assert.doesNotMatch(plain, /[^\P{Cc}\t\n]/u);
    },
  },
  {
    name: 'provider-error',
    limit: limits.contentBytes,
    samples: [
      'API Error: 429 {"error":{"message":"usage limit. Try again in 2h 5m"}}',
      'quota resets at 3pm (UTC)\n  at x',
    ],
    pieces: [...words(`{ [ " \\" "message": Error: 401 429 1 . h reset retry_delay quota limit <html`), 'retry in '],
    check: (text) => assert(toRuntimeFailure(new RequestError(-32603, text)).message.length < 500),
  },
  {
    name: 'github-comment',
    limit: GITHUB_TEXT_LENGTH,
    samples: ['a <!-- b --> `<!-- c -->`\n```html\n<!-- d -->\n```\n[e]: # (f)\n> <!-- g'],
    pieces: [...words('<!-- --> ` `` ``` ~ ~~~ > [ ] [a]: # \\ a'), '```\n', '~~~a\n'],
    check(text) {
      assert(visibleText(text).length <= text.length);
      if (!/[`~]/.test(text)) assert(!visibleText(`<!-- secret -->${text}`).includes('secret'));
    },
  },
  {
    name: 'commit-message',
    limit: taskLimits.messageLength,
    samples: ['Fix the login\n\nIt broke.\n\nSigned-off-by: Ada\nRefs: 1'],
    pieces: ['a', '-', ':', ': ', 'a: b', '\n\n', 'a: b\n', '@', '..'],
    check(text) {
      assert(withTrailers({ task: TASK, revision: 1, message: text }, { agents: [] }).includes(`: ${TASK}\n`));
      assert.match(branchNameFor(text, TASK), /^wilco\/[a-z0-9-]{1,60}$/);
    },
  },
  {
    name: 'opencode-settings',
    limit: limits.contentBytes,
    samples: [
      '{"permission": {"ba*": {"rm *": "deny"}, "*": "allow"}, // a\n"a": {env:A} /* b */}',
      '{"permission":{"**********!":"deny"}}',
    ],
    pieces: words('{ } [ ] " \\ \\" : , // /* */ {env: * ? a {"a":'),
    check(text) {
      const agent = { cwd: '/', env: {}, mcpServers: { a_server_with_a_long_name: {} } };
      const read = (path: string) => (path === '/opencode.json' ? text : undefined);
      unlessRefused(() => openCodePermission(agent, {}, read));
    },
  },
  settingsTarget('yaml', 'a: &a [1, {b: c}]\nd: *a\n', [...words('[ ] { } , " \\q &a *a # | a'), '- ', '? ', 'a: ']),
  settingsTarget('toml', 'a = [1, {b = "c"}]\n[d.e]\nf = 1\n', [
    ...words('[ ] { } , " = . # a a. 1'),
    '{a=',
    '[[a]]\n',
  ]),
];
