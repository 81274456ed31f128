import { expect, test } from 'vitest';
import { recipientWarning } from '../../src/protocol/recipient-warnings.ts';
import { HOUR } from '../../src/protocol/time.ts';

const clock = { now: 3 * HOUR, format: () => '14:00' };
const circumstances = { type: 'hosted', owner: 'ada', host: { name: 'desk', silentSince: HOUR }, until: 4 * HOUR };

test.each([
  ['queued', 'busy', 'bo', null],
  ['held', 'stopped', 'ada', { text: 'fizz is stopped.', fix: 'start' }],
  ['held', 'stopped', 'bo', { text: 'fizz is stopped; this will wait until ada starts it.', fix: null }],
  ['held', 'crashed', 'ada', { text: 'fizz has crashed.', fix: 'restart' }],
  ['held', 'offline', 'bo', { text: "fizz's host has been offline for 2 h; this will wait.", fix: null }],
  ['held', 'quota', 'bo', { text: 'This will wait: fizz has reached a usage limit and resumes at 14:00.', fix: null }],
  ['declined', 'queue_full', 'bo', { text: "This will be declined: fizz's queue is full.", fix: null }],
])('the warning for a delivery that would be %s (%s), as shown to %s', (state, reason, writer, warning) => {
  expect(recipientWarning({ name: 'fizz', state, reason, circumstances }, { writer, clock })).toEqual(warning);
});
