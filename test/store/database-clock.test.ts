import { expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../src/protocol/time.ts';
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
