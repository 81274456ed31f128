import { expect, test } from 'vitest';
import { batchesOf } from '../../src/ledger/retention/batches.ts';
import { planRemovals } from '../../src/ledger/retention/plan.ts';
import { cutoffsOf, isRunDue, NO_RETENTION, type Retention } from '../../src/ledger/retention/setting.ts';
import { linkedSets, mergeGroups, type StoredMessage } from '../../src/ledger/retention/threads.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { KEEP_FOR_EVER } from '../../src/protocol/retention.ts';
import { DAY, HOUR, MINUTE } from '../../src/protocol/time.ts';

const NOW = 1000 * DAY;
const days = { ...KEEP_FOR_EVER, messages: 30 };
const NO_WORK = {
  ofDeliveries: new Set<string>(),
  ofRuns: new Set<string>(),
  offlineSince: new Map(),
  hostsOf: (agent: string) => [`${agent}'s host`],
};

function message(id: string, ...recentKinds: number[]): StoredMessage {
  const own = { id, kind: Kind.message, thread: 'root', target: null, storedAt: DAY, bytes: 1 };
  const recent = recentKinds.map((kind) => ({ ...own, id: `${id}-${kind}`, kind, target: id, storedAt: NOW }));
  return { id, isRoot: id === 'root', storedAt: DAY, events: [own, ...recent], deliveries: [], bytes: 1 };
}

const plan = (messages: StoredMessage[], more = {}, work = {}) =>
  planRemovals({ ...mergeGroups([]), messages, ...more }, cutoffsOf(days, NOW), { ...NO_WORK, ...work });

test('a reaction is activity and a receipt is not, and damage or the start of an open chain keeps a thread', () => {
  const plans = [
    plan([message('root', Kind.receipt)]),
    plan([message('root'), message('reply', Kind.reaction)]),
    plan([message('root')], { isDamaged: true }),
    plan([message('root')], {}, { ofDeliveries: new Set(['root']) }),
  ];
  expect(plans.map(({ keptFor }) => keptFor)).toEqual([null, 'recent', 'damaged', 'delivery']);
  expect(plans.map(({ removals }) => removals.length)).toEqual([1, 0, 0, 0]);
});

test('a long thread goes in small batches, with its root last', () => {
  const replies = Array.from({ length: 449 }, (_, index) => message(`reply${index}`));
  const batches = [...batchesOf([plan([message('root'), ...replies])])].map(([{ removals }]) => removals);
  expect([batches.map(({ length }) => length), batches[2].at(-1)?.id]).toEqual([[200, 200, 50], 'root']);
});

test('a thread that fits in a batch is never cut', () => {
  const thread = () => plan([message('root'), ...Array.from({ length: 149 }, (_, index) => message(`reply${index}`))]);
  const batches = [...batchesOf([thread(), thread(), plan([message('root')])])];
  expect(batches.map((batch) => batch.map(({ removals }) => removals.length))).toEqual([[150], [150, 1]]);
});

test('a host that went offline during a turn, or before the end of a branch that it joined, keeps the thread', () => {
  const cutShort = { to: 'scout', state: 'expired', reached: true, createdAt: 10, since: 20 };
  const failed = [{ ...message('root'), deliveries: [cutShort as never] }];
  const landed = (host: string) => ({
    branches: [{ host, agents: ['scout'], conflict: null, createdAt: 10, outcome: { type: 'landed', at: 20 } }],
  });
  const offlineSince = (time: number) => ({ offlineSince: new Map([["scout's host", time]]) });
  const keptFor = (time: number) =>
    [
      plan(failed, {}, offlineSince(time)),
      plan([message('root')], landed('another'), offlineSince(time)),
      plan([message('root')], landed("scout's host"), offlineSince(time)),
    ].map((it) => it.keptFor);
  expect([5, 15, 25].map(keptFor)).toEqual([
    [null, null, null],
    ['host', 'host', null],
    [null, null, null],
  ]);
});

test('threads are linked in either direction, and through others', () => {
  const sets = linkedSets('abcd', [
    ['b', 'a'],
    ['b', 'd'],
  ]);
  expect(sets).toEqual([['a', 'b', 'd'], ['c']]);
});

test.for([
  ['done', 59 * MINUTE, false],
  ['done', HOUR, true],
  ['done', -DAY, true],
  ['done', 8 * DAY, false],
  ['running', 2 * MINUTE, false],
  ['running', 5 * MINUTE, true],
  ['restored', HOUR, false],
] as const)('with other nodes, a run that was %s %i ms ago makes the next one due: %s', ([state, ago, isDue]) => {
  const retention: Retention = { ...NO_RETENTION, days, state, checkedAt: NOW - ago };
  expect(isRunDue(retention, NOW, { mayRunElsewhere: true })).toBe(isDue);
});
