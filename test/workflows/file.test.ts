import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readText } from '../../src/home/files.ts';
import { Home } from '../../src/home/home.ts';
import { readSettings } from '../../src/home/settings.ts';
import { conditionIsMet } from '../../src/protocol/workflow/condition.ts';
import { nextScheduledTime } from '../../src/protocol/workflow/definition.ts';
import { parseWorkflow } from '../../src/protocol/workflow/parse.ts';
import { mentionsIn, render, valuesInBody, valuesInEvent } from '../../src/protocol/workflow/values.ts';
import { scratchDir } from '../support/scope.ts';

const example = (name: string) => readFileSync(new URL(`../../examples/${name}.yaml`, import.meta.url), 'utf8');

const TRIAGE = `name: Triage
trigger:
  on: message_posted
  filter: 'str_contains(trigger_text, "P1")'
steps:
  - id: tell
    action: send_message
    text: "@fizz see {{trigger.text}}"
`;
const schedule = (lines: string) => TRIAGE.replace(/message_posted\n.*/, `schedule\n  ${lines}`);

test.each([
  [TRIAGE.replace('send_message', 'call_webhook'), /^line 7: action: Wilco has no action "call_webhook"/],
  [TRIAGE.replace('message_posted', 'diff_posted'), /^line 3: on: Wilco has no trigger "diff_posted"/],
  [TRIAGE.replace('    text', '    txet'), /^line 8: txet: there is no such key here. Did you mean text/],
  [TRIAGE.replace(/ {4}text.*/, ''), /^line 6: text: it is missing/],
  [TRIAGE.replace(/"@fizz.*/, '@fizz look'), /^line 8: .*needs quotes/],
  [TRIAGE.replace(/"@fizz.*/, '{{trigger.text}}'), /^line 8: .*needs quotes/],
  [TRIAGE.replace(/"@fizz.*/, 'see #ops now'), /^line 8: #ops now would be dropped/],
  [`${TRIAGE}    channel: #ops\n`, /^line 9: channel: it is empty/],
  [TRIAGE.replace('str_contains', 'str_contain'), /^line 4: filter: .*Did you mean str_contains/],
  [TRIAGE.replace('trigger_text', 'trigger_txt'), /^line 4: filter: .*Did you mean trigger.text/],
  [TRIAGE.replace('"P1")', '"P1"'), /^line 4: filter: Expected \)/],
  [`${TRIAGE}  - {id: tell, action: delay, duration: 5m}`, /^line 9: id: another step is called tell/],
  [`${TRIAGE}  - {id: wait, action: delay, duration: 5}`, /^line 9: duration: "5" is not a duration/],
  [schedule('cron: 61 * * * *'), /^line 4: cron: .*minute/],
  [schedule('cron: "* * * * * *"'), /^line 4: cron: it must have five fields/],
  [schedule('cron: 0 0 30 2 *'), /^line 4: cron: that time never comes/],
  [schedule('interval: 59s'), /^line 4: interval: it must be at least 60s/],
  [schedule('cron: 0 9 * * *\n  timezone: Mars/Base'), /^line 5: timezone: .*Mars\/Base/],
  [schedule('timezone: UTC'), /^line 2: trigger: give either cron or interval/],
  [
    `${schedule('interval: 1h')}    reply_in_thread: true`,
    /^line 9: reply_in_thread: a schedule trigger has no message/,
  ],
  ['', /^line 1: the file: it must be lines of key: value/],
  ['#'.repeat(40_000), /at most 32 KiB/],
])('a mistake is reported with its line: %#', (text, error) => expect(() => parseWorkflow(text)).toThrow(error));

const manySteps = (count: number) => TRIAGE + '  - {id: a, action: delay}\n'.repeat(count);

test.each([
  [
    'nested lists',
    `a: b\nc: ${'['.repeat(1000)}${']'.repeat(1000)}`,
    /^line 2: the file can be at most 32 levels deep$/,
  ],
  ['nested maps', '{a: '.repeat(5000), /32 levels deep/],
  ['nested dashes', '- '.repeat(10_000), /32 levels deep/],
  ['nested keys', '? '.repeat(10_000), /32 levels deep/],
  ['keys on one line', 'a: '.repeat(10_000), /32 levels deep/],
  ['indentation', Array.from({ length: 200 }, (_, n) => `${' '.repeat(n)}a:`).join('\n'), /^line 33: .*32 levels deep/],
  ['many values', `[${'a,'.repeat(10_000)}]`, /at most 6000 YAML tokens/],
  ['many mistakes', ']'.repeat(30_000), /at most 6000 YAML tokens/],
  ['aliases', 'a: &a [*a, *a]', /cannot use YAML aliases/],
  ['a list as a key', '[a]: b', /begins with \[ needs quotes/],
  ['many steps', manySteps(50), /^line 5: steps: a workflow can have at most 50 steps$/],
  ['a long key', `${TRIAGE}? ${'k'.repeat(30_000)}\n: v`, /^line 9: k{64}…: there is no such key/],
  ['a long action', TRIAGE.replace('send_message', 'a'.repeat(30_000)), /^line 7: action: .{1,500}$/],
  ['a long filter', TRIAGE.replace('str_contains', '!'.repeat(30_000)), /at most 1000 characters/],
])('a file with %s is refused', (_, text, error) => expect(() => parseWorkflow(text)).toThrow(error));

test('the largest workflow fits in the limits, with any number of comments', () => {
  const step = { name: 'n', if: '1', timeout_secs: '1', action: 'send_message', text: 't', channel: 'c' };
  const steps = Array.from({ length: 50 }, (_, n) => ({ id: `s${n}`, ...step, reply_in_thread: 'no', notify: 'no' }));
  const text = JSON.stringify({ name: 'n', trigger: { on: 'webhook' }, steps }, null, 1);
  expect(parseWorkflow(`${'#\n'.repeat(7000)}${text}`).definition.steps).toHaveLength(50);
});

test('a placeholder that can have no value is a warning', () => {
  expect(parseWorkflow(TRIAGE.replace('trigger.text', 'trigger.txt')).warnings).toEqual([
    'line 8: text: there is no value trigger.txt. Did you mean trigger.text?',
  ]);
});

test.each(['utf8', 'utf16le'] as const)('a file saved on Windows as %s reads as a clean one', (encoding) => {
  const dir = scratchDir();
  const saveAs = (name: string, text: string) =>
    writeFileSync(join(dir, name), `\ufeff${text.replaceAll('\n', '\r\n')}`, encoding);
  for (const name of ['ci-failed', 'morning-summary']) {
    saveAs(name, example(name));
    const { definition, warnings } = parseWorkflow(readText(join(dir, name)));
    expect([definition, warnings]).toEqual([parseWorkflow(example(name)).definition, []]);
  }
  saveAs('config.yaml', 'lease: 30s # long\nbudget: 7\n');
  expect(readSettings(new Home(dir), {}).timers).toMatchObject({ lease: 30_000, budget: 7 });
});

test('a schedule follows its time zone, over a weekend and the change to summer time', () => {
  const { trigger } = parseWorkflow(example('morning-summary')).definition;
  const friday = nextScheduledTime(trigger, Date.parse('2026-03-27T00:00Z'));
  expect([friday, nextScheduledTime(trigger, friday)]).toEqual(
    ['2026-03-27T07:30Z', '2026-03-30T06:30Z'].map(Date.parse),
  );
});

test.each([
  ['trigger_n == 12 && trigger.n > 9', true],
  ['trigger.draft || !str_starts_with(str_lower(trigger.who.name), "ad")', false],
  ['trigger.tags[0] == "a" && str_len(trigger["x-y"]) == 0', true],
  ['trigger.constructor != "" || trigger.who.__proto__ != ""', false],
])('the condition %s is %s', (condition, expected) => {
  const names = ['n', 'draft', 'who.name', 'tags.0', 'x-y', 'constructor', 'who.__proto__'].map(
    (name) => `trigger.${name}`,
  );
  expect(
    conditionIsMet(condition, valuesInBody({ n: 12, draft: false, who: { name: 'Ada' }, tags: ['a'] }, names)),
  ).toBe(expected);
});

test('a value stays text: it is not expanded again, and names nobody', () => {
  const values = { 'trigger.a': '{{trigger.b}} $& @bo', 'trigger.b': 'b' };
  expect(render('{{trigger.a}} {{ trigger.b }} {{trigger.c}}', values)).toBe('{{trigger.b}} $& @bo b {{trigger.c}}');
  expect(mentionsIn('@{{trigger.a}} {{trigger.b}}@scout').words).toEqual(['scout']);
});

test('a long message is truncated for a filter, and names that only the steps use are not looked up', () => {
  const event = { kind: 9, id: '', pubkey: '', sig: '', created_at: 0, tags: [], content: 'a'.repeat(200_000) };
  const values = valuesInEvent(event, () => expect.unreachable());
  expect(conditionIsMet('str_len(trigger.text) == 16001', values)).toBe(true);
});
