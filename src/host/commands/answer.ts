// Runs the command that answers a runtime's question.

import type { HostedAgent } from '../../home/agents.ts';
import type { OwnerKeys } from '../../home/pairing.ts';
import { readAnswer, requestIdOf } from '../../protocol/control.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { type Command, mayAnswerIn } from '../trust/verify.ts';
import type { Job } from '../turns/job.ts';

/** The caller has checked the signature. Who may sign depends on the turn, so that is checked here. */
export function answerQuestion(agent: HostedAgent, owner: OwnerKeys, jobs: Job[], command: Command): void {
  const { event } = command;
  const id = requestIdOf(event);
  const job = jobs.find(({ questions }) => questions.find(id));
  const question = job?.questions.find(id);
  if (!job?.turn || !question)
    throw new WilcoError('conflict', 'That question is already answered, or the agent has stopped waiting for it.');

  const { name, respondTo } = agent;
  if (!mayAnswerIn({ name, owner, respondTo }, job.turn, command))
    throw new WilcoError(
      'auth_error',
      `The host refused the answer: it is not from ${name}'s owner, nor from an asker whom it can verify. Ask the owner to answer.`,
    );
  const { answer, problem } = readAnswer(event, question);
  if (problem !== null) throw new WilcoError('user_error', `The host refused the answer: ${problem}.`);

  const { origin } = job.turn;
  const signer =
    event.pubkey === owner.current && !owner.trusted.includes(origin.pubkey) ? `${name}'s owner` : origin.name;
  job.questions.settle(id, { answer, summary: `${answer ? 'answered' : 'skipped'} by ${signer}` });
}
