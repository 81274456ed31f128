// One attempt's questions that are waiting for a person.
import type { TurnReport } from '../../protocol/host-operations.ts';
import { randomHex } from '../../protocol/keys.ts';
import { answerLines } from '../../protocol/question-answers.ts';
import {
  findExceededLimit,
  mainFields,
  type Question,
  type QuestionAnswer,
  questionLimits,
} from '../../protocol/questions.ts';
import { onAbort } from '../core/clock.ts';
import type { TurnControl } from '../runtimes/runtime.ts';

export interface QuestionOutcome {
  answer: QuestionAnswer | null;
  /** How the question ended, for the turn's steps: "answered by ada". */
  summary: string;
}

const WITHDRAWN: QuestionOutcome = { answer: null, summary: 'withdrawn' };
export const TIMED_OUT: QuestionOutcome = { answer: null, summary: 'skipped, as nobody answered in time' };

export class Questions {
  readonly #pending = new Map<string, { question: Question; resolve(outcome: QuestionOutcome): void }>();

  report(): NonNullable<TurnReport['questions']> {
    return [...this.#pending].map(([id, { question }]) => ({ id, question }));
  }

  /** `signal` withdraws the question. */
  async ask(question: Question, signal: AbortSignal): Promise<QuestionOutcome> {
    if (signal.aborted) return WITHDRAWN;
    const { perTurn } = questionLimits;
    const obstacle = this.#pending.size >= perTurn ? `${perTurn} others are waiting` : findExceededLimit(question);
    if (obstacle) return { answer: null, summary: `skipped, as ${obstacle}` };
    const id = randomHex(32);
    const outcome = new Promise<QuestionOutcome>((resolve) => this.#pending.set(id, { question, resolve }));
    return outcome.finally(onAbort(signal, () => this.settle(id, WITHDRAWN)));
  }

  find(id: string): Question | undefined {
    return this.#pending.get(id)?.question;
  }

  settle(id: string, outcome: QuestionOutcome): void {
    this.#pending.get(id)?.resolve(outcome);
    this.#pending.delete(id);
  }

  withdrawAll(): void {
    for (const id of this.#pending.keys()) this.settle(id, WITHDRAWN);
  }
}

function formatQuestion(question: Question): string {
  if (question.kind === 'plan') return question.text;
  const lines = mainFields(question).map(({ label, description, options }) => {
    const choices = options.length > 0 ? ` (${options.map((option) => option.label).join(' / ')})` : '';
    return `${label}${description ? `: ${description}` : ''}${choices}`;
  });
  return [question.text, ...lines].join('\n');
}

/** Keeps what was asked and answered, as a step of the turn and in its transcript. */
export async function recordQuestion(
  question: Question,
  pending: Promise<QuestionOutcome>,
  { onStep, note }: Pick<TurnControl, 'onStep' | 'note'>,
): Promise<QuestionAnswer | null> {
  const id = `question-${randomHex(8)}`;
  const subject = question.kind === 'plan' ? 'Plan' : 'Question';
  const input = formatQuestion(question);
  onStep({ id, kind: 'tool', title: `${subject} waiting for an answer`, status: 'running', input, isPrivate: true });
  note('question', input);
  const { answer, summary } = await pending;
  const lines = answer ? answerLines(question, answer) : [];
  onStep({ id, title: `${subject} ${summary}`, status: 'done', output: lines.join('\n') });
  note('question', [summary, ...lines].join('\n'));
  return answer;
}
