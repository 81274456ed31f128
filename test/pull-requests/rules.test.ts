import { expect, test } from 'vitest';
import { describe, titleOf } from '../../src/host/pull-requests/description.ts';
import {
  commentFeedback,
  findDueFailures,
  summarizeChecks,
  takeOneTurn,
} from '../../src/host/pull-requests/feedback.ts';
import { findLink, toProblem } from '../../src/host/pull-requests/git-output.ts';
import { feedbackSchema } from '../../src/protocol/pull-requests.ts';

const check = (status, ageMs = null) => ({ name: status, status, url: null, ageMs, readLog: async () => '' });

test.each([
  [[], undefined],
  [['passed', 'passed'], 'passed'],
  [['passed', 'running'], 'running'],
  [['running', 'failed'], 'failed'],
  [['running', 'stopped'], 'running'],
  [['passed', 'stopped'], 'failed'],
])('the checks %j are %s', (statuses, status) => {
  expect(summarizeChecks(statuses.map((it) => check(it)))?.status).toBe(status);
});

test('a failure waits a while for the other checks, and a cancelled check is not sent', () => {
  const failed = check('failed', 100);
  expect(findDueFailures([failed, check('running')], 101)).toEqual([]);
  expect(findDueFailures([failed, check('running')], 100)).toEqual([failed]);
  expect(findDueFailures([failed, check('stopped', 100)], 101)).toEqual([failed]);
});

test('long comments are cut to what the relay takes, and spread over turns in order', () => {
  const comments = Array.from({ length: 8 }, (_, id) =>
    commentFeedback({ id: `${id}`, author: 'grace', place: 'a.ts:3', hunk: null, text: 'x'.repeat(70_000) }),
  );
  expect(feedbackSchema.parse(comments[0]).text).toMatch(/^grace wrote, about a\.ts:3:\nx+…$/);
  expect(takeOneTurn(comments)).toEqual(comments.slice(0, 6));
});

test("a request and a check's output cannot leave their code blocks", () => {
  const message = 'Fix the login\r\n\r\nIt was the clock.';
  const request = '@builder see\n```\n@everyone, fixes #1';
  const body = describe({
    task: 'a'.repeat(64),
    message,
    request,
    check: { status: 'failed', output: '````\n' },
    agents: ['builder'],
  });
  expect(titleOf(message)).toBe('Fix the login');
  expect(body).toMatch(/^It was the clock\./);
  expect(body).toContain(`\`\`\`\`text\n${request}\n\`\`\`\``);
  expect(body).toContain('**It failed.** Its output ends with:\n\n`````text\n````\n`````');
});

test.each([
  ["fatal: Authentication failed for 'https://ada:TOKEN@forge.example/a.git/'", 'login'],
  ["fatal: could not read Username for 'https://forge.example': terminal prompts disabled", 'login'],
  ['git@forge.example: Permission denied (publickey).', 'login'],
  [
    'remote: Permission to acme/app.git denied to ada.\nfatal: unable to access: The requested URL returned error: 403',
    'access',
  ],
  ['remote: error: GH013: Repository rule violations\n!\tabc:refs/heads/x\t[remote rejected] (declined)', 'rejected'],
  ['!\tabc:refs/heads/x\t[rejected] (fetch first)', 'outage'],
  [
    "fatal: unable to access 'https://TOKEN@forge.example/': Failed to connect to forge.example port 443 after 12 ms",
    'outage',
  ],
])('git says %j', (output, code) => {
  const { problem } = toProblem('push to origin', '/app', output);
  expect(problem.code).toBe(code);
  expect(problem.cause).not.toMatch(/TOKEN|12 ms|\n/);
});

test("the forge's link is the one for a pull request", () => {
  const notice = 'remote: See https://forge.example/news \r\n';
  const link = 'https://forge.example/acme/app/pull-requests/new?source=wilco/x&t=1';
  expect(findLink(`${notice}remote:   ${link}   \nTo https://forge.example/acme/app.git`)).toBe(link);
  expect(findLink('To https://forge.example/acme/app.git')).toBeNull();
});
