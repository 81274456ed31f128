import { pino } from 'pino';
import { expect, test, vi } from 'vitest';
import { HOUR, MINUTE } from '../../src/protocol/time.ts';
import { Loops } from '../../src/relay/core/loops.ts';
import { testScope } from '../support/scope.ts';

test('a loop that seldom runs does not wait for its interval after a failure', async () => {
  const run = vi.fn(async () => undefined).mockRejectedValueOnce(new Error('the database is restarting'));
  const loops = new Loops(pino({ level: 'silent' }), MINUTE);
  loops.start([{ name: 'old_steps', intervalMs: HOUR, run }]);
  testScope.atEnd(() => loops.stop());
  await expect.poll(() => run.mock.calls.length).toBe(2);
});
