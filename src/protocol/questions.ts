// A question that a runtime asks in the middle of a turn: a form to fill in, or a plan to approve.
import { z } from 'zod';
import { digest, hex64 } from './event.ts';

export const questionLimits = {
  /** Of a whole question, as JSON. */
  length: 100_000,
  fields: 30,
  /** In all the fields together. */
  options: 300,
  /** Of a whole answer, as JSON. */
  answerLength: 20_000,
  /** How many may wait at once in one turn. */
  perTurn: 5,
} as const;

const optionSchema = z.object({ value: z.string(), label: z.string(), description: z.string().nullable() });
export type QuestionOption = z.infer<typeof optionSchema>;

export const fieldValueSchema = z.union([z.string(), z.array(z.string()), z.number(), z.boolean()]);
export type FieldValue = z.infer<typeof fieldValueSchema>;

const fieldSchema = z.object({
  name: z.string(),
  label: z.string(),
  description: z.string().nullable(),
  required: z.boolean(),
  /** `choice` takes one of the options, and `choices` any number of them. */
  type: z.enum(['choice', 'choices', 'text', 'number', 'integer', 'boolean']),
  options: z.array(optionSchema),
  default: fieldValueSchema.optional(),
  min: z.number().optional().describe('The least value, length of text or number of choices.'),
  max: z.number().optional(),
  otherFor: z.string().optional().describe('For a text: the field whose options it replaces or comments on.'),
});
export type QuestionField = z.infer<typeof fieldSchema>;

export const questionSchema = z.object({
  kind: z.enum(['form', 'plan']),
  text: z.string().describe('Markdown. For a plan, the plan itself.'),
  fields: z.array(fieldSchema),
});
export type Question = z.infer<typeof questionSchema>;

/** By field name. */
export const questionAnswerSchema = z.record(z.string(), fieldValueSchema);
export type QuestionAnswer = z.infer<typeof questionAnswerSchema>;

export const questionViewSchema = questionSchema.extend({
  id: hex64,
  agent: z.string(),
  delivery: hex64,
  message: hex64.describe('The message that the agent is working on.'),
  since: z.number(),
  skippedAt: z.number().describe('When it is skipped if nobody answers.'),
});
export type QuestionView = z.infer<typeof questionViewSchema>;

/** Parsing drops other keys and puts the rest in one order, so every copy of a question has the same digest. */
export const questionDigest = (question: Question): string => digest(JSON.stringify(questionSchema.parse(question)));

/** The limit that a question is over, or null if it can be shown. */
export function findExceededLimit(question: Question): string | null {
  const { length, fields, options } = questionLimits;
  if (question.fields.length > fields) return `it has more than ${fields} fields`;
  if (question.fields.flatMap((field) => field.options).length > options) return `it has more than ${options} options`;
  return JSON.stringify(question).length > length ? `it is longer than ${length} characters` : null;
}

/** The fields that ask something, without the texts that go with them. */
export const mainFields = ({ fields }: Question): QuestionField[] =>
  fields.filter(({ otherFor }) => otherFor === undefined);

export const otherFieldOf = ({ fields }: Question, { name }: QuestionField): QuestionField | undefined =>
  fields.find(({ otherFor }) => otherFor === name);

export const PLAN_APPROVED = { decision: 'approve' } as const;
export const KEEP_PLANNING = { decision: 'keep_planning' } as const;

export const planQuestion = (plan: string): Question => ({
  kind: 'plan',
  text: plan,
  fields: [
    {
      name: 'decision',
      label: 'Decision',
      description: null,
      required: true,
      type: 'choice',
      options: [
        { value: PLAN_APPROVED.decision, label: 'Approve', description: null },
        { value: KEEP_PLANNING.decision, label: 'Keep planning', description: null },
      ],
    },
    { name: 'changes', label: 'What to change', description: null, required: false, type: 'text', options: [] },
  ],
});

export const approvesPlan = (answer: QuestionAnswer | null): boolean => answer?.decision === PLAN_APPROVED.decision;
