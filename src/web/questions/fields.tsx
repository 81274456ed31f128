// The controls of a question's form.
import { type ReactNode, useId } from 'react';
import { valueIn } from '../../protocol/question-answers.ts';
import { otherFieldOf, type Question, type QuestionField, questionLimits } from '../../protocol/questions.ts';
import { TextField } from '../ui/field.tsx';
import type { Draft } from './draft.ts';

interface Props {
  field: QuestionField;
  draft: Draft;
}

const YES_OR_NO = [
  { value: true, label: 'Yes', description: null },
  { value: false, label: 'No', description: null },
];

const labelOf = ({ label, required }: QuestionField): string => (required ? `${label} (required)` : label);

export const OptionText = ({ label, description }: { label: string; description: string | null }): ReactNode => (
  <span className="question-option-text">
    <b>{label}</b> {description && <span className="muted">{description}</span>}
  </span>
);

export function TypedField({ field, draft }: Props): ReactNode {
  return (
    <TextField
      label={labelOf(field)}
      hint={field.otherFor === undefined ? field.description : null}
      placeholder={field.otherFor === undefined ? undefined : 'Your own answer, or a note'}
      type={field.type === 'text' ? 'text' : 'number'}
      step="any"
      maxLength={questionLimits.answerLength}
      value={String(valueIn(draft.values, field) ?? '')}
      onChange={({ target }) => draft.set(field.name, target.value)}
    />
  );
}

function OptionsField({ field, draft, children }: Props & { children: ReactNode }): ReactNode {
  const group = useId();
  const { name, type, options, required, description } = field;
  const chosen = [valueIn(draft.values, field) ?? []].flat();
  function toggle(value: string | boolean): void {
    const toggled = options.map((it) => it.value).filter((it) => chosen.includes(it) !== (it === value));
    draft.set(name, type === 'choices' ? toggled : value);
  }
  return (
    <fieldset className="question-options">
      <legend>
        <OptionText label={labelOf(field)} description={description} />
      </legend>
      {(type === 'boolean' ? YES_OR_NO : options).map((option) => (
        <label key={String(option.value)} className="question-option">
          <input
            type={type === 'choices' ? 'checkbox' : 'radio'}
            name={group}
            checked={chosen.includes(option.value)}
            onChange={() => toggle(option.value)}
            // Otherwise a radio button could not be cleared, to answer only in one's own words.
            onClick={() => type !== 'choices' && !required && chosen.includes(option.value) && draft.set(name, '')}
          />
          <OptionText label={option.label} description={option.description} />
        </label>
      ))}
      {children}
    </fieldset>
  );
}

export function FormField({ question, field, draft }: Props & { question: Question }): ReactNode {
  if (field.options.length === 0 && field.type !== 'boolean') return <TypedField field={field} draft={draft} />;
  const other = otherFieldOf(question, field);
  return (
    <OptionsField field={field} draft={draft}>
      {other && <TypedField field={other} draft={draft} />}
    </OptionsField>
  );
}
