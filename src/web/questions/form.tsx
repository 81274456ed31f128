import './questions.css';
import { type ReactNode, useRef, useState } from 'react';
import { answerQuestion } from '../../client/control.ts';
import { findProblemWithAnswer } from '../../protocol/question-answers.ts';
import {
  KEEP_PLANNING,
  mainFields,
  PLAN_APPROVED,
  type QuestionAnswer,
  type QuestionField,
  type QuestionView,
} from '../../protocol/questions.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { Button } from '../ui/button.tsx';
import { InlineError } from '../ui/states.tsx';
import { formatDateTime } from '../ui/time.ts';
import { useAction } from '../ui/use-action.ts';
import { useSession } from '../workspace/session.ts';
import { forgetDraft, toAnswer, useDraft } from './draft.ts';
import { FormField, OptionText, TypedField } from './fields.tsx';
import { useIsSettled } from './use-is-settled.ts';

/** The field of a question that asks for just one choice. A click on an option answers it. */
function singleChoiceOf(question: QuestionView): QuestionField | undefined {
  const [first, ...rest] = mainFields(question);
  return question.kind === 'form' && first?.type === 'choice' && rest.length === 0 ? first : undefined;
}

/** A question and the means to answer it. With `isGone`, it no longer waits and is about to disappear. */
export function QuestionForm({ question, isGone }: { question: QuestionView; isGone: boolean }): ReactNode {
  const { wilco } = useSession();
  const element = useRef<HTMLFormElement>(null);
  const isSettled = useIsSettled(element);
  const draft = useDraft(question);
  const [problem, setProblem] = useState<string | null>(null);
  const [outcome, setOutcome] = useState<string>();
  const sending = useAction(async (answer: QuestionAnswer | null) => {
    await answerQuestion(wilco, question, answer);
    setOutcome(answer ? 'Answered.' : 'Skipped.');
    forgetDraft(question);
  });
  const busy = !isSettled || sending.busy || isGone || outcome !== undefined;

  const isPlan = question.kind === 'plan';
  const choice = singleChoiceOf(question);
  const typedFields = question.fields.filter(({ type }) => type === 'text');
  const hasTyped = typedFields.some(({ name }) => Object.hasOwn(toAnswer(question, draft.values), name));

  function send(chosen: QuestionAnswer = {}): void {
    if (busy) return;
    const answer = toAnswer(question, { ...draft.values, ...chosen });
    const isBlank = Object.keys(answer).length === 0 && question.fields.some(({ options }) => options.length > 0);
    const found = isBlank ? 'choose an answer, or skip the question' : findProblemWithAnswer(question, answer);
    setProblem(found);
    if (found === null) void sending.run(answer);
  }

  const status = isGone
    ? 'No longer waiting.'
    : `Unless answered, it is skipped at ${formatDateTime(question.skippedAt)}.`;
  return (
    <form
      ref={element}
      className="question stack tight"
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        // Enter in an empty box must not decide a plan, or pick a default.
        if (!(isPlan || choice) || hasTyped) send(isPlan ? KEEP_PLANNING : choice && { [choice.name]: '' });
      }}
    >
      <Markdown text={question.text} />
      {choice && (
        <fieldset className="question-options">
          <legend>
            <OptionText label={choice.label} description={choice.description} />
          </legend>
          {choice.options.map(({ value, label, description }) => (
            <Button key={value} className="question-option" busy={busy} onClick={() => send({ [choice.name]: value })}>
              <OptionText label={label} description={description} />
            </Button>
          ))}
        </fieldset>
      )}
      {isPlan || choice
        ? typedFields.map((field) => <TypedField key={field.name} field={field} draft={draft} />)
        : mainFields(question).map((it) => <FormField key={it.name} question={question} field={it} draft={draft} />)}
      <div className="question-actions">
        {isPlan && (
          <>
            <Button variant="primary" busy={busy} onClick={() => send(PLAN_APPROVED)}>
              Approve
            </Button>
            <Button busy={busy} onClick={() => send(KEEP_PLANNING)}>
              Keep planning
            </Button>
          </>
        )}
        {!isPlan && (!choice || typedFields.length > 0) && (
          <Button type="submit" variant={choice ? 'plain' : 'primary'} busy={busy || (choice && !hasTyped)}>
            {question.fields.length > 0 ? 'Send' : 'Accept'}
          </Button>
        )}
        <Button variant="quiet" busy={busy} onClick={() => sending.run(null)}>
          Skip
        </Button>
        <span className="muted" role="status">
          {outcome ?? (sending.busy ? 'Sending…' : status)}
        </span>
      </div>
      <InlineError error={problem} />
    </form>
  );
}
