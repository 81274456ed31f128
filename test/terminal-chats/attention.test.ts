import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseHookPayload } from '../../src/host/terminal-chats/harnesses.ts';
import { NudgeScheduler } from '../../src/host/terminal-chats/nudge-scheduler.ts';
import { MINUTE } from '../../src/protocol/time.ts';
import { payload } from './terminal.ts';

const ask = { id: 'a', from: 'ada', purpose: 'ask', room: null } as const;
const event = (name: string) => parseHookPayload(payload(`claude-${name}`)).event;

function waitingFor(unread = [ask], owed = [] as (typeof ask)[], autonomy = 2 as 0 | 1 | 2) {
  const attention = new NudgeScheduler(30 * MINUTE);
  attention.setPendingWork({ autonomy, unread, owed, cancelled: [] });
  return attention;
}

test('an offer holds a turn again only after 30 minutes, and only once in a turn', () => {
  const attention = waitingFor();
  const offers = (name: string, minute: number) =>
    attention.handleEvent(event(name), minute * MINUTE).unread.length > 0;
  expect([offers('PostToolUse', 0), offers('Stop', 29)]).toEqual([true, false]);
  expect([offers('PreToolUse', 29), offers('Stop', 30), offers('PostToolUse', 31)]).toEqual([false, true, false]);
  expect(offers('Stop-continued', 90)).toBe(false);
});

test('W2: a chat that ignores a message is woken for it three times, half an hour apart', () => {
  const attention = waitingFor();
  const woken = [];
  for (let minute = 0; minute < 72 * 60; minute += 10) {
    if (!attention.takeWakeNudge(minute * MINUTE)) continue;
    woken.push(minute);
    for (const name of ['UserPromptSubmit-rewake', 'Stop-continued'])
      attention.handleEvent(event(name), minute * MINUTE);
  }
  expect(woken).toEqual([0, 30, 60]);
});

test('whatever a chat ignores, its turn is kept from ending at most twice, and at level 0 never', () => {
  const steps = fc.array(fc.tuple(fc.constantFrom('PreToolUse', 'PostToolUse', 'PermissionRequest'), fc.nat(60)));
  fc.assert(
    fc.property(fc.constantFrom(0, 1, 2), fc.array(steps, { minLength: 5 }), (autonomy, stretches) => {
      const attention = waitingFor([ask], [{ ...ask, id: 'b' }], autonomy);
      let [now, held] = [0, 0];
      attention.handleEvent(event('UserPromptSubmit'), now);
      for (const stretch of stretches) {
        for (const [name, minutes] of stretch) {
          now += minutes * MINUTE;
          attention.handleEvent(event(name), now);
        }
        attention.handleEvent(event(held > 0 ? 'Stop-continued' : 'Stop'), now);
        if (attention.activity === 'idle') break;
        held++;
      }
      expect(held).toBeLessThanOrEqual(autonomy === 0 ? 0 : 2);
    }),
  );
});

test('a long silence within a turn does not use up the reminder, and one after Esc does', () => {
  const remindersAt = (...names: string[]) => {
    const attention = waitingFor([], [ask]);
    attention.handleEvent(event('PostToolUse'), 0);
    attention.presumeIdle();
    return names.filter((name) => attention.handleEvent(event(name), 0).owed.length > 0);
  };
  expect(remindersAt('PreToolUse', 'PostToolUse', 'Stop')).toEqual(['Stop']);
  expect(remindersAt('UserPromptSubmit', 'PostToolUse', 'Stop')).toEqual(['UserPromptSubmit']);
});

test('a chat whose subagent works in the background is idle, and can be woken', () => {
  const attention = waitingFor([]);
  const after = (name: string) => {
    expect(attention.handleEvent(event(name), 0).unread).toEqual([]);
    return attention.activity;
  };
  expect(['UserPromptSubmit', 'PreToolUse-subagent', 'Stop'].map(after)).toEqual(['working', 'working', 'idle']);
  attention.setPendingWork({ autonomy: 2, unread: [ask], owed: [], cancelled: [] });
  const steps = ['PreToolUse-subagent', 'PermissionRequest', 'Notification', 'PostToolUse-subagent'];
  expect(steps.map(after)).toEqual(['idle', 'approval', 'approval', 'idle']);
  expect(attention.takeWakeNudge(0)?.unread).toEqual([ask]);
});

test("a prompt is not the person's if a timer or another session sent it, or if it is for a subagent", () => {
  const prompt = (harness: string, changes: object) =>
    parseHookPayload({ ...payload(`${harness}-UserPromptSubmit`), ...changes }).event;
  for (const source of [undefined, 'user', 'sdk'])
    expect(prompt('claude', { source })).toEqual({ type: 'prompt', typed: true });
  for (const source of ['system', 'loop_wakeup', 'schedule_wakeup', 'poll_event'])
    expect(prompt('claude', { source })).toEqual({ type: 'prompt', typed: false });
  expect(prompt('codex', {})).toEqual({ type: 'prompt', typed: true });
  expect(prompt('codex', { agent_id: 'a1', agent_type: 'explorer' })).toEqual({ type: 'other' });
});
