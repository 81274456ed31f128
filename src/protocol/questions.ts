// A question that a runtime asks in the middle of a turn: a form to fill in, or a plan to approve.
import { z } from 'zod';

const optionSchema = z.object({ value: z.string(), label: z.string(), description: z.string().nullable() });

const fieldSchema = z.object({
  name: z.string(),
  label: z.string(),
  description: z.string().nullable(),
  required: z.boolean(),
  /** `choice` takes one of the options, and `choices` any number of them. */
  type: z.enum(['choice', 'choices', 'text', 'number', 'boolean']),
  options: z.array(optionSchema),
});
export type QuestionField = z.infer<typeof fieldSchema>;

export const questionSchema = z.object({
  kind: z.enum(['form', 'plan']),
  /** Markdown. For a plan, the plan itself. */
  text: z.string(),
  fields: z.array(fieldSchema),
});
export type Question = z.infer<typeof questionSchema>;

/** By field name. */
export const questionAnswerSchema = z.record(
  z.string(),
  z.union([z.string(), z.array(z.string()), z.number(), z.boolean()]),
);
export type QuestionAnswer = z.infer<typeof questionAnswerSchema>;
