// Turns the JSON schema of an ACP elicitation into the fields of a question.
import { z } from 'zod';
import { findProblemWithValue } from '../../../protocol/question-answers.ts';
import { fieldValueSchema, type QuestionField, type QuestionOption } from '../../../protocol/questions.ts';

const text = z.string().nullish();
const bound = z.number().nullish();
const titledOptions = z.array(z.object({ const: z.string(), title: text, description: text })).nullish();
const optionsSchema = z.object({
  oneOf: titledOptions,
  anyOf: titledOptions,
  enum: z.array(z.string()).nullish(),
  enumNames: z.array(z.string()).nullish(),
});

const codexMetaSchema = z.object({ codex: z.object({ questionId: text, isSecret: z.boolean().nullish() }) });

const propertySchema = optionsSchema.extend({
  type: z.enum(['string', 'number', 'integer', 'boolean', 'array']),
  title: text,
  description: text,
  default: fieldValueSchema.optional().catch(undefined),
  items: optionsSchema.nullish(),
  minimum: bound,
  maximum: bound,
  minLength: bound,
  maxLength: bound,
  minItems: bound,
  maxItems: bound,
  _meta: codexMetaSchema.optional().catch(undefined),
});
type Property = z.infer<typeof propertySchema>;

const formSchema = z.object({
  properties: z.record(z.string(), z.unknown()).nullish(),
  required: z.array(z.string()).nullish(),
});

function optionsOf({ oneOf, anyOf, enum: values, enumNames }: z.infer<typeof optionsSchema>): QuestionOption[] {
  const titled = oneOf ?? anyOf;
  const options = titled
    ? titled.map((it) => ({ value: it.const, label: it.title || it.const, description: it.description || null }))
    : (values ?? []).map((value, index) => ({ value, label: enumNames?.[index] || value, description: null }));
  return options.filter(({ value }, index) => index === options.findIndex((it) => it.value === value));
}

function toField(name: string, property: Property, required: boolean): QuestionField {
  const { type } = property;
  const options = optionsOf(type === 'array' ? (property.items ?? {}) : type === 'string' ? property : {});
  const field: QuestionField = {
    name,
    label: property.title || name,
    description: property.description || null,
    required,
    type: type === 'array' ? 'choices' : type === 'string' ? (options.length > 0 ? 'choice' : 'text') : type,
    options,
    min: property.minimum ?? property.minLength ?? property.minItems ?? undefined,
    max: property.maximum ?? property.maxLength ?? property.maxItems ?? undefined,
    // Codex names the question that a text belongs to. Claude adds a suffix to that question's name.
    otherFor: property._meta?.codex.questionId ?? /^(.+)_custom$/.exec(name)?.[1],
  };
  const hasDefault = property.default !== undefined && findProblemWithValue(field, property.default) === null;
  return hasDefault ? { ...field, default: property.default } : field;
}

/** Keeps `otherFor` only on the first optional text that belongs to a field with options. */
function checkOtherFor(field: QuestionField, _index: number, all: QuestionField[]): QuestionField {
  const isOther =
    all.some(({ name, options }) => name === field.otherFor && options.length > 0) &&
    field === all.find(({ otherFor, type, required }) => otherFor === field.otherFor && type === 'text' && !required);
  return isOther ? field : { ...field, otherFor: undefined };
}

/** The fields of a form, or the reason why it cannot be shown. */
export function readForm(schema: unknown): { fields: QuestionField[] } | { problem: string } {
  const form = formSchema.safeParse(schema);
  if (!form.success) return { problem: 'its form is not valid' };
  const fields: QuestionField[] = [];
  for (const [name, definition] of Object.entries(form.data.properties ?? {})) {
    const { data: property } = propertySchema.safeParse(definition);
    const field = property && toField(name, property, form.data.required?.includes(name) ?? false);
    if (!field || (field.type === 'choices' && field.options.length === 0))
      return { problem: 'it has a field that is not a text, a number, a yes or no, or a choice' };
    if (property._meta?.codex.isSecret) return { problem: 'it asks for a secret, and answers are stored' };
    fields.push(field);
  }
  return { fields: fields.map(checkOtherFor) };
}
