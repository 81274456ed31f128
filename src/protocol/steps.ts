// What an agent did in a turn: its plan, and each step.
import { z } from 'zod';

export const planItemSchema = z.object({ text: z.string(), status: z.enum(['pending', 'in_progress', 'completed']) });
export type PlanItem = z.infer<typeof planItemSchema>;

/**
 * The first seven are tool calls. `remark` is what the model says between them, `thought` is its reasoning, and `notice`
 * comes from the runtime itself.
 */
export const stepKindSchema = z.enum([
  'command',
  'edit',
  'read',
  'search',
  'fetch',
  'subagent',
  'tool',
  'remark',
  'thought',
  'notice',
]);
export type StepKind = z.infer<typeof stepKindSchema>;

export const stepStatusSchema = z.enum(['running', 'done', 'failed']);
export type StepStatus = z.infer<typeof stepStatusSchema>;
