import type { Command } from 'commander';
import { answerQuestion } from '../../client/control.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { shortId } from '../../protocol/explain.ts';
import { answerLines } from '../../protocol/question-answers.ts';
import { parseAnswer } from '../answer-input.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';
import { indent, localClock } from '../text/layout.ts';
import { questionLines } from '../text/questions.ts';

async function list(): Promise<void> {
  const wilco = connect();
  show(await wilco.call('questions.list', {}), (waiting) => {
    const texts = waiting.map((question) => questionLines(question, localClock(wilco.now())).join('\n'));
    return texts.join('\n\n') || 'No questions are waiting for your answer.';
  });
}

interface AnswerOptions {
  field?: string[];
  skip?: boolean;
}

async function answer(id: string, words: string[], { field = [], skip }: AnswerOptions): Promise<void> {
  if (skip && words.length + field.length > 0)
    throw new WilcoError('user_error', 'Give an answer or --skip, not both.');
  const wilco = connect();
  const question = await wilco.call('questions.get', { id });
  const given = skip ? null : parseAnswer(question, words, field);
  await answerQuestion(wilco, question, given);
  show({ ...question, answer: given }, (it) => [
    `${it.answer ? 'Answered' : 'Skipped'} ${shortId(it.id)} for ${it.agent}. Its turn continues.`,
    ...indent(it.answer ? answerLines(it, it.answer) : []),
  ]);
}

export function register(program: Command): void {
  define(program, 'questions', 'show the questions and plans that agents wait on you for', 'questions').action(list);
  define(
    program,
    'answer <id> [choice...]',
    "answer an agent's question by number, label or your own words, or approve its plan",
    'answer 3fa2b1c4 2',
    'answer 3fa2b1c4 approve',
    'answer 3fa2b1c4 --field region=eu --field replicas=3',
    'answer 3fa2b1c4 --skip',
  )
    .option('--field <name=value>', 'fill in one field of a form; repeatable', (value, all: string[] = []) => [
      ...all,
      value,
    ])
    .option('--skip', 'give no answer; the turn continues')
    .action(answer);
}
