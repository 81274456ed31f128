// The drill's figures are only as good as its checker, so each kind of failure that the checker reports is tested here.
import { describe, expect, test } from 'vitest';
import { checkHistory, listFailures } from '../../drill/check/check.ts';
import { TIMERS } from '../../drill/config.ts';
import type { History } from '../../drill/history.ts';
import { answerText, askText } from '../../drill/messages.ts';

const place = { channel: 'general', thread: 'ask' };
const ask = { ...place, id: 'ask', from: 'ada', text: askText(1, ['fizz']) };
const chain = { ...ask, text: askText(1, ['fizz', 'buzz']) };
const answer = { ...place, id: 'answer', from: 'fizz', text: answerText(1) };

/** Each step is `[at, 'state' or 'state: reason', the code of the notice that is due]`. */
const trace = (...steps) =>
  steps.map(([at, status, notice = null], revision) => {
    const [state, reason = null] = status.split(': ');
    const delivery = { id: 'delivery', message: 'ask', to: 'fizz', purpose: 'ask', attempt: 1, notice };
    return { ...delivery, at, state, reason, revision, answer: state === 'answered' ? 'answer' : null };
  });

const notice = (at, code, more = {}) => ({ ...place, at, code, deliveries: ['delivery'], ...more });

function history(changes: Partial<History> = {}): History {
  const { messages = [ask, answer] } = changes;
  return {
    accepted: [ask],
    messages,
    followed: messages.map(({ id }) => id),
    faults: [],
    outages: [],
    notices: [],
    leftRunning: [],
    tasks: [],
    repositories: [],
    rotations: [],
    endedAt: 100_000,
    receipts: trace([0, 'queued'], [10, 'working'], [100, 'answered']),
    ...changes,
  };
}

/** These histories have no tasks, which tasks.test.ts shows to be a failure of its own. */
const failures = (changes, minFaults = 0) =>
  listFailures(checkHistory(history(changes)), { minFaults, minLandings: 0, rotations: 0 }).filter(
    (it) => !it.endsWith(' happened'),
  );

/** The kinds of failure that the checker finds. */
const failureKinds = (changes) => [...new Set(failures(changes).map((it) => it.split(/[: ]/)[0]))];

/** A delivery that stays in one state from 0 to `until`, and is then answered. Each of `notices` is due and posted. */
const stuckIn = (status, until, notices = []) => ({
  receipts: trace([0, status], ...notices.map(({ at, code }) => [at, status, code]), [until, 'answered']),
  notices,
});

test('a mention that is answered once, in its thread, passes', () => {
  expect(failureKinds({})).toEqual([]);
  expect(checkHistory(history())).toMatchObject({ mentions: 1, asks: 1, answered: 1 });
});

test.each([
  ['lost', 'an accepted mention is not in the log', { accepted: [ask, { ...ask, id: 'other' }] }],
  ['lost', 'an accepted mention has another text', { accepted: [{ ...ask, text: askText(2, ['fizz']) }] }],
  ['lost', 'a mention has no delivery', { receipts: [] }],
  ['lost', 'the answer that closed a delivery is not in the log', { messages: [ask] }],
  ['lost', 'a mention is closed with no answer', { messages: [ask], receipts: trace([0, 'working'], [50, 'acked']) }],
  ['lost', 'a mention is declined', { messages: [ask], receipts: trace([0, 'declined: not_allowed']) }],
  ['left', 'a process outlives its host', { leftRunning: ['4242 socat'] }],
  ['lost', 'a subscriber missed a message', { followed: ['ask'] }],
  ['doubled', 'a repeated mention is stored twice', { messages: [ask, { ...ask, id: 'again' }, answer] }],
  ['doubled', 'an answer is posted twice', { messages: [ask, answer, { ...answer, id: 'again' }] }],
  [
    'doubled',
    'two receipts name two answers',
    { receipts: [{ ...trace([50, 'answered'])[0], answer: 'other' }, ...trace([100, 'answered'])] },
  ],
  ['lost', 'a job is answered that was never passed on', { accepted: [chain], messages: [chain, answer] }],
  ['doubled', 'a subscriber got a message twice', { followed: ['ask', 'answer', 'answer'] }],
  ['doubled', 'two nodes post a notice', stuckIn('held: offline', 50, [notice(0, 'offline'), notice(0, 'offline')])],
  ['misplaced', 'an agent says what nobody asked for', { messages: [ask, answer, { ...answer, id: 'x', text: 'Hi' }] }],
  [
    'misplaced',
    'a job is passed on in another thread',
    { accepted: [chain], messages: [chain, { ...answer, id: 'on', text: askText(1, ['buzz']), thread: 'x' }, answer] },
  ],
  ['misplaced', 'the answer is in another thread', { messages: [ask, { ...answer, thread: 'other' }] }],
  ['misplaced', 'the answer is in another channel', { messages: [ask, { ...answer, channel: 'other' }] }],
  ['misplaced', "another job's answer closed it", { messages: [ask, { ...answer, text: answerText(2) }] }],
  ['misplaced', 'another agent answered', { messages: [ask, { ...answer, from: 'buzz' }] }],
  ['misplaced', 'a mention is not where it was sent', { accepted: [{ ...ask, thread: 'other' }] }],
])('%s: %s', (kind, _, changes) => {
  expect(failureKinds(changes)).toContain(kind);
});

describe('silence', () => {
  const { pickup, escalate } = TIMERS;

  test.each([
    ['held: offline', 1000, [notice(0, 'offline')]],
    ['working: stalled', 1000, [notice(0, 'stalled')]],
    ['queued', pickup + 2500, [notice(pickup, 'delayed')]],
    ['queued: busy', 6 * escalate + 2500, [notice(6 * escalate, 'escalated')]],
    ['held: quota', escalate + 2500, [notice(0, 'quota'), notice(escalate, 'escalated')]],
  ])('%s for %i ms needs its notice', (status, until, notices) => {
    expect(failureKinds(stuckIn(status, until, notices))).toEqual([]);
    expect(failureKinds(stuckIn(status, until, notices.slice(0, -1)))).toEqual(['silent']);
    expect(failureKinds({ ...stuckIn(status, until, notices), notices: notices.slice(0, -1) })).toEqual(['silent']);
  });

  test.each([
    ['in another thread', notice(pickup, 'delayed', { thread: 'other' })],
    ['of another cause', notice(pickup, 'offline')],
    ['about another agent', notice(pickup, 'delayed', { deliveries: ['other'] })],
  ])('a notice %s does not count', (_, wrong) => {
    expect(
      failureKinds({ ...stuckIn('queued', pickup + 2500, [notice(pickup, 'delayed')]), notices: [wrong] }),
    ).toContain('silent');
  });

  test('a late notice does not count', () => {
    expect(failureKinds(stuckIn('queued', pickup + 2500, [notice(pickup + 2400, 'delayed')]))).toEqual(['silent']);
  });

  test.each([
    ['held: offline', 0, 'offline'],
    ['queued: busy', 6 * escalate, 'escalated'],
  ])("for %s, another delivery's notice counts only while that delivery is in the same state", (status, at, code) => {
    const withOtherUntil = (until) => {
      const other = trace([-50, status, code], [until, 'acked']).map((it) => ({ ...it, id: 'other' }));
      const { receipts } = stuckIn(status, at + 2500, [notice(at, code)]);
      return { receipts: [...other, ...receipts], notices: [notice(-50, code, { deliveries: ['other'] })] };
    };
    expect(failureKinds(withOtherUntil(at + 10))).toEqual([]);
    expect(failureKinds(withOtherUntil(at - 10))).toEqual(['silent']);
  });

  test.each(['working', 'queued: retrying'])('%s must end by itself', (status) => {
    expect(failureKinds(stuckIn(status, 20_000))).toEqual(['silent']);
  });

  test('a delivery that is still open at the end counts as silent, even if it has notices', () => {
    const notices = [notice(0, 'offline'), notice(escalate, 'escalated')];
    expect(
      failureKinds({
        receipts: trace([0, 'held: offline', 'offline'], [escalate, 'held: offline', 'escalated']),
        messages: [ask],
        notices,
      }),
    ).toContain('silent');
  });

  test('a failure needs its notice, and counts against the share answered', () => {
    const failed = { receipts: trace([0, 'working'], [50, 'failed: attempts', 'failed']), messages: [ask] };
    expect(failureKinds(failed)).toEqual(['silent', 'only']);
    expect(failures({ ...failed, notices: [notice(50, 'failed')] })).toEqual(['only 0 of 1 asks were answered']);
  });

  test("a failure is not covered by an earlier one's notice in its thread", () => {
    const failedAt = (at) => trace([0, 'working'], [at, 'failed: attempts', 'failed']);
    const receipts = [...failedAt(20).map((it) => ({ ...it, id: 'other' })), ...failedAt(50)];
    const earlier = notice(20, 'failed', { deliveries: ['other'] });
    expect(failureKinds({ receipts, messages: [ask], notices: [earlier] })).toEqual(['silent', 'only']);
    expect(failureKinds({ receipts, messages: [ask], notices: [earlier, notice(50, 'failed')] })).toEqual(['only']);
  });

  test('time when no relay ran does not count, and time after it does', () => {
    const outages = [{ from: 1000, to: 9000 }];
    expect(failureKinds({ ...stuckIn('queued', 10_000), outages })).toEqual([]);
    expect(failureKinds({ ...stuckIn('queued', 12_000), outages })).toEqual(['silent']);
  });
});

describe('a dead host', () => {
  const fault = { kind: 'host killed', agents: ['fizz'], from: 0, to: 8000, isMidTurn: true };
  const noticedAt = (at) => ({
    faults: [fault],
    receipts: trace([0, 'working'], [at, 'held: offline', 'offline'], [8000, 'answered']),
    notices: [notice(at, 'offline')],
  });

  test('is timed from the fault to its notice', () => {
    expect(checkHistory(history(noticedAt(3200))).faults).toMatchObject([
      { noticedAfter: 3200, unnoticed: { ms: 3200 } },
    ]);
    expect(failureKinds(noticedAt(TIMERS.lease + 2000))).toEqual([]);
  });

  test('is late after the lease and 2 s, or with no notice at all', () => {
    expect(failureKinds(noticedAt(TIMERS.lease + 2001))).toEqual(['late']);
    expect(failureKinds({ ...stuckIn('working', 8000), faults: [fault] })).toEqual(['late']);
  });

  test('is timed from when the relay came back', () => {
    const outages = [{ from: 500, to: 3000 }];
    expect(checkHistory(history({ ...noticedAt(6500), outages })).faults[0].unnoticed.ms).toBe(3500);
  });

  test('is late if any one of its deliveries gets no notice', () => {
    const forgotten = trace([0, 'working'], [8000, 'acked']).map((it) => ({ ...it, id: 'other' }));
    const { receipts, ...rest } = noticedAt(3200);
    expect(failureKinds({ ...rest, receipts: [...forgotten, ...receipts] })).toEqual(['late']);
  });

  test('a frozen runtime is late too, if its turn is not marked', () => {
    expect(failureKinds({ ...stuckIn('working', 8000), faults: [{ ...fault, kind: 'runtime frozen' }] })).toEqual([
      'late',
    ]);
  });

  test('fails the drill if too few faults were injected', () => {
    expect(failures(noticedAt(3200), 2)).toEqual(['only 1 faults were injected']);
  });

  test('fails the drill if the faults were injected between turns', () => {
    const idle = { ...noticedAt(3200), faults: [{ ...fault, isMidTurn: false }] };
    expect(failures(idle)).toEqual(['only 0 of 1 faults were injected mid-turn']);
  });
});

test('an ask that keeps changing state must still escalate once it has waited long enough in all', () => {
  const flapping = (seconds: number) =>
    Array.from({ length: seconds }, (_, second) => [second * 1000, second % 2 ? 'queued' : 'queued: busy']);
  const limit = (6 * TIMERS.escalate) / 1000;
  const answeredAfter = (seconds: number) => ({ receipts: trace(...flapping(seconds), [seconds * 1000, 'answered']) });
  expect(failures(answeredAfter(limit + 1))).toEqual([]);
  expect(failures(answeredAfter(limit + 3))).toEqual([
    expect.stringMatching(/^silent: .* in all, and did not escalate$/),
  ]);
  const escalated = trace(...flapping(limit), [limit * 1000, 'queued: busy', 'escalated'], [40_000, 'answered']);
  expect(failures({ receipts: escalated, notices: [notice(limit * 1000, 'escalated')] })).toEqual([]);
});
