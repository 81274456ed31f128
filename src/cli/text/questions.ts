import { type Clock, shellQuote, shortId } from '../../protocol/explain.ts';
import { formatValue } from '../../protocol/question-answers.ts';
import { mainFields, otherFieldOf, type QuestionField, type QuestionView } from '../../protocol/questions.ts';
import { formatSpan } from '../../protocol/time.ts';
import { isNumbered } from '../answer-input.ts';
import { paint } from '../output.ts';
import { excerpt, indent } from './layout.ts';

const typeHints: Record<QuestionField['type'], string> = {
  choice: 'choose one',
  choices: 'choose any',
  text: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'yes or no',
};

function headline({ id, agent, kind, since, skippedAt }: QuestionView, clock: Clock): string {
  const what = kind === 'plan' ? 'you to approve its plan' : 'your answer';
  return `${paint('dim', shortId(id))}  ${paint('bold', `@${agent}`)} has waited ${formatSpan(clock.now - since)} for ${what}; unless you answer, it is skipped at ${clock.format(skippedAt)}`;
}

function fieldLines(question: QuestionView, field: QuestionField): string[] {
  const hints = [
    typeHints[field.type] + (otherFieldOf(question, field) ? ', or write your own answer' : ''),
    ...(field.required ? ['required'] : []),
    ...(field.default === undefined ? [] : [`default: ${formatValue(field, field.default)}`]),
    ...(mainFields(question).length > 1 ? [`--field ${shellQuote(field.name)}=…`] : []),
  ];
  const options = field.options.map(
    ({ label, description }, index) =>
      `${isNumbered(field) ? `${index + 1}.` : '-'} ${label}${description ? paint('dim', `  ${description}`) : ''}`,
  );
  const title = `${paint('bold', field.label)}${field.description ? `: ${field.description}` : ''}`;
  return [`${title} ${paint('dim', `(${hints.join('; ')})`)}`, ...indent(options)];
}

function usage(question: QuestionView): string {
  const command = `wilco answer ${shortId(question.id)}`;
  if (question.kind === 'plan')
    return `Run \`${command} approve\`, or \`${command} "keep planning" --field changes=TEXT\`.`;
  const values = mainFields(question).map(({ type }) => {
    if (type === 'choices') return ' CHOICE,…';
    return type === 'choice' ? ' CHOICE' : ' VALUE';
  });
  return `Run \`${command}${values.join('')}\`, or \`${command} --skip\`.`;
}

export const questionLines = (question: QuestionView, clock: Clock): string[] => [
  headline(question, clock),
  ...indent([
    question.text.trim(),
    ...(question.kind === 'form' ? mainFields(question).flatMap((field) => fieldLines(question, field)) : []),
    paint('dim', usage(question)),
  ]),
];

/** The start of each question, for the inbox. */
export const questionSummaryLines = (waiting: QuestionView[], clock: Clock): string[] => [
  ...waiting.flatMap((question) => [headline(question, clock), ...indent(excerpt(question.text, 200))]),
  ...(waiting.length > 0 ? [paint('dim', 'Run `wilco questions` to read and answer.')] : []),
];
