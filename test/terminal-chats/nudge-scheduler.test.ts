import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseHookPayload } from '../../src/host/terminal-chats/harnesses.ts';
import { NudgeScheduler } from '../../src/host/terminal-chats/nudge-scheduler.ts';
import { MINUTE } from '../../src/protocol/time.ts';
import { payload } from './terminal.ts';

const ask = { id: 'a', from: 'ada', purpose: 'ask', room: null } as const;
const event = (name: string) => parseHookPayload(payload(`claude-${name}`)).event;

function waitingFor(unread = [ask], owed = [] as (typeof ask)[], autonomy = 2 as 0 | 1 | 2) {
  const scheduler = new NudgeScheduler(30 * MINUTE);
  scheduler.setPendingWork({ autonomy, unread, owed, cancelled: [] });
  return scheduler;
}

test('an unread message blocks the end of a turn again only after 30 minutes, and only once in a turn', () => {
  const scheduler = waitingFor();
  const offers = (name: string, minute: number) =>
    scheduler.handleEvent(event(name), minute * MINUTE).unread.length > 0;
  expect([offers('PostToolUse', 0), offers('Stop', 29)]).toEqual([true, false]);
  expect([offers('PreToolUse', 29), offers('Stop', 30), offers('PostToolUse', 31)]).toEqual([false, true, false]);
  expect(offers('Stop-continued', 90)).toBe(false);
});

test('a chat that ignores a message is woken for it three times, half an hour apart', () => {
  const scheduler = waitingFor();
  const woken = [];
  for (let minute = 0; minute < 72 * 60; minute += 10) {
    if (!scheduler.takeWakeNudge(minute * MINUTE)) continue;
    woken.push(minute);
    for (const name of ['UserPromptSubmit-rewake', 'Stop-continued'])
      scheduler.handleEvent(event(name), minute * MINUTE);
  }
  expect(woken).toEqual([0, 30, 60]);
});

test('whatever a chat ignores, its turn is kept from ending at most twice, and at level 0 never', () => {
  const steps = fc.array(fc.tuple(fc.constantFrom('PreToolUse', 'PostToolUse', 'PermissionRequest'), fc.nat(60)));
  fc.assert(
    fc.property(fc.constantFrom(0, 1, 2), fc.array(steps, { minLength: 5 }), (autonomy, stretches) => {
      const scheduler = waitingFor([ask], [{ ...ask, id: 'b' }], autonomy);
      let [now, held] = [0, 0];
      scheduler.handleEvent(event('UserPromptSubmit'), now);
      for (const stretch of stretches) {
        for (const [name, minutes] of stretch) {
          now += minutes * MINUTE;
          scheduler.handleEvent(event(name), now);
        }
        scheduler.handleEvent(event(held > 0 ? 'Stop-continued' : 'Stop'), now);
        if (scheduler.activity === 'idle') break;
        held++;
      }
      expect(held).toBeLessThanOrEqual(autonomy === 0 ? 0 : 2);
    }),
  );
});

test('a long silence within a turn does not use up the reminder, but a silence after Esc does', () => {
  const remindersAt = (...names: string[]) => {
    const scheduler = waitingFor([], [ask]);
    scheduler.handleEvent(event('PostToolUse'), 0);
    scheduler.presumeIdle();
    return names.filter((name) => scheduler.handleEvent(event(name), 0).owed.length > 0);
  };
  expect(remindersAt('PreToolUse', 'PostToolUse', 'Stop')).toEqual(['Stop']);
  expect(remindersAt('UserPromptSubmit', 'PostToolUse', 'Stop')).toEqual(['UserPromptSubmit']);
});

test('a chat whose subagent works in the background is idle, and can be woken', () => {
  const scheduler = waitingFor([]);
  const after = (name: string) => {
    expect(scheduler.handleEvent(event(name), 0).unread).toEqual([]);
    return scheduler.activity;
  };
  expect(['UserPromptSubmit', 'PreToolUse-subagent', 'Stop'].map(after)).toEqual(['working', 'working', 'idle']);
  scheduler.setPendingWork({ autonomy: 2, unread: [ask], owed: [], cancelled: [] });
  const steps = ['PreToolUse-subagent', 'PermissionRequest', 'Notification', 'PostToolUse-subagent'];
  expect(steps.map(after)).toEqual(['idle', 'approval', 'approval', 'idle']);
  expect(scheduler.takeWakeNudge(0)?.unread).toEqual([ask]);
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
