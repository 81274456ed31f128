import { pino } from 'pino';
import { expect, test, vi } from 'vitest';
import { UnavailableError } from '../../src/client/failover.ts';
import { AnswerSender, type AnswerSenderDeps } from '../../src/host/answers/answer-sender.ts';
import { WilcoError } from '../../src/protocol/errors.ts';

test.each([
  ['an unreachable relay', 1000, new WilcoError('network_error', 'The relay is out of reach.')],
  ['an unavailable relay', 1000, new UnavailableError('relay_error', 'The database is down.')],
  ['a refusal', 5000, new WilcoError('relay_error', 'The disk is nearly full.')],
])('after %s, the pause before the next try grows to %d ms', async (_, longest, error) => {
  const pauses: number[] = [];
  const after = (ms: number, wake: () => void) => {
    pauses.push(ms);
    queueMicrotask(wake);
    return () => undefined;
  };
  const call = vi.fn(async () => {
    if (pauses.length < 20) throw error;
  });
  const deps = { link: { call }, clock: { after }, log: pino({ level: 'silent' }) };
  const sender = new AnswerSender(deps as unknown as AnswerSenderDeps);
  expect(await sender.report({ agent: 'scout', delivery: 'first', attempt: 1 }, { type: 'released' })).toBe(true);
  expect([call.mock.calls.length, Math.max(...pauses)]).toEqual([21, longest]);
});
