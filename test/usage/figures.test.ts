import { expect, test } from 'vitest';
import { usageReport } from '../../src/cli/text/usage.ts';
import { createSessionRecord, recordResume, recordTotalCost } from '../../src/host/runtimes/acp/session-record.ts';
import { addTurnUsage, toPossibleUsage } from '../../src/host/turns/turn-usage.ts';
import { DAY } from '../../src/protocol/time.ts';
import { dayNamer, localTimeZone, NO_USAGE, startOfLastDays } from '../../src/protocol/usage.ts';
import { formatCost } from '../../src/protocol/usage-text.ts';
import { listDays, ticksUpTo } from '../../src/web/usage/days.ts';

const rows = [
  { ...NO_USAGE, name: 'scout', turns: 12, tokens: 1_234_567, costUsd: 4.2 },
  { ...NO_USAGE, name: 'script', turns: 3, turnsWithoutTokens: 3, turnsWithoutCost: 3 },
];
const since = new Date(2026, 2, 1).getTime();

test('the table says what is unknown, and that a total is partial', () => {
  expect(usageReport(rows, { by: 'agent', since, isComplete: true })).toEqual([
    'AGENT   TURNS              TOKENS            COST',
    'scout      12           1,234,567           $4.20',
    'script      3             unknown         unknown',
    'total      15  at least 1,234,567  at least $4.20',
    '',
    'Your agents and your asks, since 1 Mar 2026, 00:00.',
    '3 of 15 turns reported no tokens.',
    '3 of 15 turns reported no cost.',
  ]);
  expect(usageReport(rows, { by: 'agent', since, isComplete: false }).join()).not.toContain('total');
});

test('a small cost does not look like none', () => {
  expect([0, 0.000035, 0.004, 1234.5].map(formatCost)).toEqual(['$0.00', '$0.000035', '$0.004', '$1,234.50']);
});

test.each([-1, Number.NaN, Number.POSITIVE_INFINITY, 1e30])('a runtime that reports %d has reported nothing', (it) => {
  const reported = toPossibleUsage({ tokens: it, costUsd: it });
  expect(addTurnUsage({ tokens: 5, costUsd: null }, reported)).toEqual({ tokens: 5, costUsd: null });
});

test.each([
  ['goes on from its total', [1, 3, 'resume', 4], [1, 2, 1]],
  ['counts from zero again', [3, 'resume', 1, 2], [3, 1, 1]],
  ['was killed, and lost what it had spent since its last clean stop', [3, 'resume', 7, 'resume', 4, 7], [3, 4, 1, 3]],
])('no cost is counted twice in a session whose runtime %s', (_, reports, costs) => {
  const session = createSessionRecord('id', '/', 0);
  const take = (it: string | number) => (typeof it === 'number' ? recordTotalCost(session, it) : recordResume(session));
  expect(reports.flatMap((it) => take(it) ?? [])).toEqual(costs);
});

test('the chart has every day of its period, and a round scale', () => {
  const now = new Date(2026, 2, 31, 9).getTime();
  const timeZone = localTimeZone(now);
  const today = { ...rows[0], name: dayNamer(timeZone)(now) };
  const week = listDays([today], startOfLastDays(7, now), now, timeZone);
  expect(week.map(({ name, turns }) => `${name.slice(8)}:${turns}`).join(' ')).toBe(
    '25:0 26:0 27:0 28:0 29:0 30:0 31:12',
  );
  expect(listDays([], now - DAY, now, timeZone)).toHaveLength(2);
  expect([ticksUpTo(0, 1), ticksUpTo(3, 1), ticksUpTo(17, 0.01)]).toEqual([
    [0, 1],
    [0, 1, 2, 3],
    [0, 5, 10, 15, 20],
  ]);
});
