// The operations that read the questions of runtimes.
import { waitingQuestions } from '../../../ledger/delivery.ts';
import { workOf } from '../../../ledger/turns.ts';
import { answerersOf } from '../../../policy/questions.ts';
import { didYouMean } from '../../../protocol/did-you-mean.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import type { QuestionView } from '../../../protocol/questions.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { firstThatFit } from '../../core/reply-size.ts';
import type { Transaction } from '../../core/transaction.ts';

export function questionsFor({ data, directory, ledger, timers }: Transaction, viewer: string): QuestionView[] {
  const turns = liveLeases(data)
    .flatMap((lease) => data.deliveries.where('holder', lease.id))
    .filter(({ id, state, claim }) => state === 'working' && claim?.turn === id && claim.questions?.length)
    .filter((delivery) => answerersOf(directory, delivery).includes(viewer));
  const views = turns.flatMap((delivery) =>
    waitingQuestions(delivery).map(({ id, question, since }) => ({
      id,
      agent: directory.nameOf(delivery.to),
      delivery: delivery.id,
      message: workOf(ledger.store, delivery).message,
      ...question,
      since,
      skippedAt: since + timers.approval,
    })),
  );
  return views.sort((a, b) => a.since - b.since);
}

export const questionHandlers: OperationHandlers<'questions.list' | 'questions.get'> = {
  'questions.list': ({ node, caller }) =>
    node.store.read(caller, { type: 'readOwn' }, (tx) => firstThatFit(questionsFor(tx, caller))),

  async 'questions.get'({ node, caller }, { id }) {
    const all = await node.store.read(caller, { type: 'readOwn' }, (tx) => questionsFor(tx, caller));
    const [found, ...others] = all.filter((question) => question.id.startsWith(id.toLowerCase()));
    if (others.length > 0)
      throw new WilcoError('user_error', `Several questions begin with ${id}. Give more of the id.`);
    if (found) return found;
    const nearest = didYouMean(
      id,
      all.map((question) => shortId(question.id)),
    );
    throw new WilcoError(
      'not_found',
      `No question with the id ${id} is waiting for you.${nearest || ' It is already answered, has timed out, or is for someone else.'} Run \`wilco questions\` to list the waiting questions.`,
    );
  },
};
