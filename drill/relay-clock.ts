// Sets the relay's clock an hour wrong, and turns the times in its log back into true ones.
import { writeFileSync } from 'node:fs';
import { HOUR, MINUTE } from '../src/protocol/time.ts';
import type { TestService } from '../test/support/machine.ts';

export const CLOCK_JUMP_MS = HOUR;

export type SetClock = (skewMs: number) => unknown;

/** For a relay on SQLite that has preloaded skewed-clock.js with this file. */
export const setClockThrough =
  (file: string, relay: TestService): SetClock =>
  (skewMs) => {
    writeFileSync(file, String(skewMs));
    relay.process?.child.kill('SIGUSR2');
  };

/** A drill is shorter than a jump, so only one of the possible times falls within it. */
export const toTrueTime = (at: number, now: number): number =>
  at - Math.ceil((at - now - MINUTE) / CLOCK_JUMP_MS) * CLOCK_JUMP_MS;
