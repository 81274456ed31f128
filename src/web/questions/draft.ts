// What has been filled in of a question's form. It outlasts a change of page and a reload.
import { useMemo, useSyncExternalStore } from 'react';
import { jsonOf } from '../../protocol/event.ts';
import { valueIn } from '../../protocol/question-answers.ts';
import {
  type FieldValue,
  type Question,
  type QuestionAnswer,
  type QuestionView,
  questionAnswerSchema,
} from '../../protocol/questions.ts';
import { Store } from '../ui/store.ts';

/** A channel and its thread pane can show the same question, so each hears of the other's changes. */
const changes = new Store(0);

const storageKeyFor = ({ id }: QuestionView): string => `wilco.answer.${id}`;

const defaultsOf = ({ fields }: Question): QuestionAnswer =>
  Object.fromEntries(fields.flatMap((field) => (field.default === undefined ? [] : [[field.name, field.default]])));

export interface Draft {
  /** As typed, so a number is still text. */
  values: QuestionAnswer;
  set(name: string, value: FieldValue): void;
}

export function useDraft(question: QuestionView): Draft {
  const storageKey = storageKeyFor(question);
  const saved = useSyncExternalStore(changes.subscribe, () => sessionStorage.getItem(storageKey));
  const values = useMemo(
    () => jsonOf(questionAnswerSchema).safeParse(saved).data ?? defaultsOf(question),
    [saved, question],
  );
  function set(name: string, value: FieldValue): void {
    sessionStorage.setItem(storageKey, JSON.stringify({ ...values, [name]: value }));
    changes.set(changes.get() + 1);
  }
  return { values, set };
}

export const forgetDraft = (question: QuestionView): void => sessionStorage.removeItem(storageKeyFor(question));

/** Leaves out the empty fields, and reads the numbers. */
export function toAnswer({ fields }: Question, values: QuestionAnswer): QuestionAnswer {
  const entries = fields.flatMap((field): Array<[string, FieldValue]> => {
    const value = valueIn(values, field);
    if (value === undefined || String(value).trim() === '') return [];
    return [[field.name, field.type === 'number' || field.type === 'integer' ? Number(value) : value]];
  });
  return Object.fromEntries(entries);
}
