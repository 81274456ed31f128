import { pino } from 'pino';
import { expect, test, vi } from 'vitest';
import { AnswerSender, type AnswerSenderDeps } from '../../src/host/answers/answer-sender.ts';
import { WilcoError } from '../../src/protocol/errors.ts';

test('however long the relay was out of reach, the next try comes within a second', async () => {
  const pauses: number[] = [];
  const after = (ms: number, wake: () => void) => {
    pauses.push(ms);
    queueMicrotask(wake);
    return () => undefined;
  };
  const call = vi.fn(async () => {
    if (pauses.length < 20) throw new WilcoError('network_error', 'The relay is out of reach.');
  });
  const deps = { link: { call }, clock: { after }, log: pino({ level: 'silent' }) };
  const sender = new AnswerSender(deps as unknown as AnswerSenderDeps);
  expect(await sender.report({ agent: 'scout', delivery: 'first', attempt: 1 }, { type: 'released' })).toBe(true);
  expect([call.mock.calls.length, Math.max(...pauses)]).toEqual([21, 1000]);
});
