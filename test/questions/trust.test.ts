// The host checks an answer itself, whatever the relay has let through.

import { expect, test } from 'vitest';
import { answerQuestion } from '../../src/host/commands/answer.ts';
import { findProblemWithCommand } from '../../src/host/trust/verify.ts';
import { Job } from '../../src/host/turns/job.ts';
import { attest } from '../../src/protocol/attestation.ts';
import { answerTemplate } from '../../src/protocol/control.ts';
import { Key } from '../../src/protocol/keys.ts';
import { message } from '../../src/protocol/templates.ts';
import { onlyKey } from '../host/fixtures.ts';
import { colour } from './support.ts';

const [ada, bo, cy, scout] = Array.from({ length: 4 }, () => Key.generate());
const agent = { name: 'scout', authTag: attest(ada, scout.pubkey), respondTo: [bo.pubkey, cy.pubkey] } as never;
const RED = { question_0: 'Red' };

/** A turn that bo asked for. The relay says that `origin` began its chain. */
function asking(origin = bo) {
  const job = new Job({ delivery: 'd', attempt: 1, thread: 't' }, { clock: { now: () => 0 } } as never);
  const proof = { event: bo.sign(message('@scout paint it', [])), authTag: null };
  job.turn = { request: { proofs: [proof] }, origin: { name: 'bo', pubkey: origin.pubkey, proof } } as never;
  const outcome = job.ask(colour);
  const [{ id }] = job.questions.report();
  const sign = (key: Key, answer, shown = colour) => key.sign(answerTemplate(scout.pubkey, { ...shown, id }, answer));
  return { outcome, sign, run: (event) => answerQuestion(agent, onlyKey(ada), [job], { event } as never) };
}

test.each([
  [ada, "answered by scout's owner"],
  [bo, 'answered by bo'],
])('the owner or the asker answers, once: %#', async (key, summary) => {
  const { outcome, sign, run } = asking();
  run(sign(key, RED));
  expect(await outcome).toEqual({ answer: RED, summary });
  expect(() => run(sign(ada, null))).toThrow('already answered');
});

test('anyone else is refused, even if the relay calls them the origin', () => {
  for (const { sign, run } of [asking(), asking(cy)])
    expect(() => run(sign(cy, RED))).toThrow("not from scout's owner");
});

test('an answer that does not fit, or is to another text, is refused', () => {
  const { sign, run } = asking();
  expect(() => run(sign(bo, { question_0: 'Green' }))).toThrow('one of its options');
  expect(() => run(sign(bo, RED, { ...colour, text: 'Which is worst?' }))).toThrow('not the one that the agent asked');
});

test('an altered answer is refused, and an answer cannot pass for another command', () => {
  const event = asking().sign(bo, RED);
  const check = (changes = {}) =>
    findProblemWithCommand(
      onlyKey(ada),
      { event, authTag: null, target: scout.pubkey, action: 'answer', ...changes },
      Date.now(),
    );
  expect(check()).toBeNull();
  expect(check({ event: JSON.parse(JSON.stringify({ ...event, content: 'null' })) })).toBe(
    'it is not a signed command',
  );
  expect(check({ action: 'approve' })).toBe("it is not from the host's owner");
});
