// Turns the arguments of `wilco answer` into the answer to a question.
import { didYouMean } from '../protocol/did-you-mean.ts';
import { WilcoError } from '../protocol/errors.ts';
import {
  type FieldValue,
  mainFields,
  otherFieldOf,
  type Question,
  type QuestionAnswer,
  type QuestionField,
} from '../protocol/questions.ts';

type Entry = [name: string, value: FieldValue];

const isDigits = (text: string): boolean => /^\d+$/.test(text.trim());
const isSame = (a: string, b: string): boolean => a.trim().toLowerCase() === b.trim().toLowerCase();

/** Options are not numbered if a label is itself a number, because "2" could then mean either. */
export const isNumbered = ({ options }: QuestionField): boolean => !options.some(({ label }) => isDigits(label));

function findOption(field: QuestionField, text: string): string | undefined {
  const { options } = field;
  if (isNumbered(field) && isDigits(text)) return options[Number(text) - 1]?.value;
  const named =
    options.find(({ label }) => label === text) ??
    options.find(({ label }) => isSame(label, text)) ??
    options.find(({ value }) => isSame(value, text));
  return named?.value;
}

/** The options that the words name, or undefined unless all of them do. A label may have spaces and commas. */
function findOptions(field: QuestionField, words: string[]): string[] | undefined {
  const whole = findOption(field, words.join(' '));
  if (whole !== undefined) return [whole];
  const parts = words.flatMap((word) => (findOption(field, word) === undefined ? word.split(',') : word));
  const found = parts.filter((part) => part.trim() !== '').map((part) => findOption(field, part));
  return found.length > 0 && found.every((value) => value !== undefined) ? [...new Set(found)] : undefined;
}

function readChoice(question: Question, field: QuestionField, words: string[]): Entry {
  const text = words.join(' ');
  const chosen = findOptions(field, words);
  if (chosen && field.type === 'choices') return [field.name, chosen];
  const [first, ...more] = chosen ?? [];
  if (more.length > 0) throw new WilcoError('user_error', `"${field.label}" takes only one choice.`);
  if (first !== undefined) return [field.name, first];

  const other = otherFieldOf(question, field);
  // A number that is out of range is more likely a slip than an answer.
  const isSlip = isNumbered(field) && /^[\d\s,]*$/.test(text);
  if (other && !isSlip) return [other.name, text];
  const options = field.options.map(({ label }, index) => (isNumbered(field) ? `${index + 1} (${label})` : label));
  const asText = other ? ` To send it as your own answer, use --field ${other.name}=TEXT.` : '';
  throw new WilcoError('user_error', `"${text}" is not an option. Choose from: ${options.join(', ')}.${asText}`);
}

/** A value of the wrong type stays text, so that the check of the whole answer reports it. */
function readEntry(question: Question, field: QuestionField, words: string[]): Entry {
  const text = words.join(' ');
  switch (field.type) {
    case 'choice':
    case 'choices':
      return readChoice(question, field, words);
    case 'boolean':
      if (/^(y|yes|true)$/i.test(text)) return [field.name, true];
      return [field.name, /^(n|no|false)$/i.test(text) ? false : text];
    case 'text':
      return [field.name, text];
    default:
      return [field.name, text.trim() === '' ? text : Number(text)];
  }
}

/** With one field, all the words are its answer. With several, each word answers the next field. */
function readWords(question: Question, words: string[]): Entry[] {
  const fields = mainFields(question).slice(0, question.kind === 'plan' ? 1 : undefined);
  const groups = fields.length === 1 && words.length > 0 ? [words] : words.map((word) => [word]);
  return groups.map((group, index) => {
    const field = fields[index];
    if (field) return readEntry(question, field, group);
    const fix = fields.length > 0 ? 'Give one for each field, in quotes if it has spaces.' : 'Give none to accept it.';
    throw new WilcoError('user_error', `That is more answers than the question has fields (${fields.length}). ${fix}`);
  });
}

function readAssignment(question: Question, assignment: string): Entry {
  const [, name, text] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
  if (name === undefined || text === undefined)
    throw new WilcoError('user_error', `--field takes NAME=VALUE, but got "${assignment}".`);
  const { fields } = question;
  const field =
    fields.find((it) => it.name === name) ?? fields.find((it) => isSame(it.name, name) || isSame(it.label, name));
  if (field) return readEntry(question, field, [text]);
  const names = fields.map((it) => it.name);
  const hint = didYouMean(name, names) || ` Its fields are: ${names.join(', ') || 'none'}.`;
  throw new WilcoError('user_error', `The question has no field "${name}".${hint}`);
}

/** `assignments` are the values of `--field`. A field that is not given gets its default, if it has one. */
export function parseAnswer(question: Question, words: string[], assignments: string[]): QuestionAnswer {
  const given = [...readWords(question, words), ...assignments.map((it) => readAssignment(question, it))];
  const names = given.map(([name]) => name);
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated !== undefined) throw new WilcoError('user_error', `The field ${repeated} is given twice. Remove one.`);
  const defaults = question.fields.flatMap((it): Entry[] => (it.default === undefined ? [] : [[it.name, it.default]]));
  if (given.length + defaults.length === 0 && question.fields.length > 0)
    throw new WilcoError('user_error', 'Give an answer, or use --skip. Run `wilco questions` to see the choices.');
  return Object.fromEntries([...defaults, ...given].filter(([, value]) => value !== ''));
}
