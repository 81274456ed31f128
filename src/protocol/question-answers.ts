// Checks and formats the answer to a runtime's question. The client, the relay and the host all use the same check.
import {
  approvesPlan,
  type FieldValue,
  type Question,
  type QuestionAnswer,
  type QuestionField,
  questionLimits,
} from './questions.ts';

/** A runtime names the fields, so one may be called `constructor`. */
export const valueIn = (answer: QuestionAnswer, { name }: QuestionField): FieldValue | undefined =>
  Object.hasOwn(answer, name) ? answer[name] : undefined;

function findProblemWithSize({ min, max }: QuestionField, size: number, unit = ''): string | null {
  const amount = (limit: number): string => (unit ? `${limit} ${unit}${limit === 1 ? '' : 's'}` : String(limit));
  if (min !== undefined && size < min) return `needs at least ${amount(min)}`;
  return max !== undefined && size > max ? `takes at most ${amount(max)}` : null;
}

export function findProblemWithValue(field: QuestionField, value: FieldValue): string | null {
  const isOption = (item: unknown): boolean => field.options.some((option) => option.value === item);
  switch (field.type) {
    case 'choice':
      return isOption(value) ? null : 'takes one of its options';
    case 'choices':
      return Array.isArray(value) && value.every(isOption) && new Set(value).size === value.length
        ? findProblemWithSize(field, value.length, 'choice')
        : 'takes a list of its options, each once';
    case 'text':
      return typeof value === 'string' ? findProblemWithSize(field, [...value].length, 'character') : 'takes text';
    case 'number':
      return Number.isFinite(value) ? findProblemWithSize(field, Number(value)) : 'takes a number';
    case 'integer':
      return Number.isSafeInteger(value) ? findProblemWithSize(field, Number(value)) : 'takes a whole number';
    case 'boolean':
      return typeof value === 'boolean' ? null : 'takes yes or no';
  }
}

/** Why an answer does not fit its question, or null if it does. A null answer skips the question, and always fits. */
export function findProblemWithAnswer(question: Question, answer: QuestionAnswer | null): string | null {
  if (answer === null) return null;
  if (JSON.stringify(answer).length > questionLimits.answerLength)
    return `an answer has at most ${questionLimits.answerLength} characters`;
  const unknown = Object.keys(answer).find((key) => !question.fields.some(({ name }) => name === key));
  if (unknown !== undefined) return `the question has no field "${unknown}"`;
  for (const field of question.fields) {
    const value = valueIn(answer, field);
    const problem = value === undefined ? field.required && 'needs an answer' : findProblemWithValue(field, value);
    if (problem) return `"${field.label}" ${problem}`;
  }
  // A runtime takes only a yes, so the agent would go ahead without the changes.
  if (question.kind === 'plan' && approvesPlan(answer) && answer.changes !== undefined)
    return 'an approval cannot ask for changes: remove them, or choose "Keep planning"';
  return null;
}

export function formatValue({ options }: QuestionField, value: FieldValue): string {
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  return [value]
    .flat()
    .map((item) => options.find((option) => option.value === item)?.label ?? item)
    .join(', ');
}

/** One line for each field that was filled in. */
export const answerLines = ({ fields }: Question, answer: QuestionAnswer): string[] =>
  fields.flatMap((field) => {
    const value = valueIn(answer, field);
    return value === undefined ? [] : `${field.label}: ${formatValue(field, value)}`;
  });
