import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../src/protocol/time.ts';
import { DatabaseClock } from '../../src/store/clock/database-clock.ts';
import type { HeadWithClock } from '../../src/store/head-sql.ts';

const START = 1000 * HOUR;
const headAt = (now: number) => ({ now, written_at: START, clock_jumps: 0 }) as HeadWithClock;

test("a late reply from before a jump does not take back a node's time, but a later query does", () => {
  const clock = new DatabaseClock();
  const minutesAhead = () => Math.floor((clock.now() - START + 1) / MINUTE);
  const [earlier, later] = [clock.beginReading(), clock.beginReading()];
  expect(later(headAt(START + HOUR)).jump).toEqual({ setMs: 0, pausedMs: HOUR });
  earlier(headAt(START));
  expect(minutesAhead()).toBe(60);
  clock.beginReading()(headAt(START));
  expect(minutesAhead()).toBe(0);
});

test.each([
  [HOUR, 3 * SECOND, 0],
  [-HOUR, 3 * SECOND, 0],
  [HOUR, MINUTE, MINUTE],
  [-HOUR, MINUTE, MINUTE],
])('a clock that is set by %d ms in an outage of %d ms postpones deadlines by %d ms', (setMs, outageMs, pausedMs) => {
  const uptime = vi.spyOn(os, 'uptime').mockReturnValue(0);
  syncBuiltinESMExports();
  onTestFinished(() => {
    uptime.mockRestore();
    syncBuiltinESMExports();
  });
  const clock = new DatabaseClock();
  clock.beginReading()(headAt(START));
  uptime.mockReturnValue(outageMs / SECOND);
  expect(clock.beginReading()(headAt(START + outageMs + setMs)).jump).toEqual({ setMs, pausedMs });
});
