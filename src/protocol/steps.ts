// What an agent did in a turn: its plan, and each step.
import { z } from 'zod';
import { hex64 } from './event.ts';

/** Lengths are in characters. The host cuts what is longer, and says so in the text. */
export const stepLimits = {
  title: 200,
  input: 4000,
  output: 16_000,
  diff: 16_000,
  planItems: 100,
  stepsPerTurn: 1000,
  /** All of a turn's inputs, outputs and diffs. Later steps keep only their titles. */
  detailsPerTurn: 2_000_000,
};

/** Leaves room for the note that says what was cut. */
const cutText = (length: number): z.ZodString => z.string().max(length + 200);

export const planItemSchema = z.object({
  text: cutText(stepLimits.title),
  status: z.enum(['pending', 'in_progress', 'completed']),
});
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

export const isToolCall = (kind: StepKind): boolean => kind !== 'remark' && kind !== 'thought' && kind !== 'notice';

/** `unfinished`: the turn ended first. */
export const stepStatusSchema = z.enum(['running', 'done', 'failed', 'unfinished']);
export type StepStatus = z.infer<typeof stepStatusSchema>;

const count = z.int().nonnegative();

export const stepSchema = z.object({
  /** The step's position in its turn, from 0. */
  index: count.lt(stepLimits.stepsPerTurn),
  /** The turn's version when this step last changed. No two steps of a turn have the same. */
  version: count,
  kind: stepKindSchema,
  status: stepStatusSchema,
  title: cutText(stepLimits.title),
  input: cutText(stepLimits.input),
  output: cutText(stepLimits.output),
  /** Each hunk starts with `@@ PATH`, and each of its lines with `+`, `-` or a space. */
  diff: z.object({ text: cutText(stepLimits.diff), added: count, removed: count }).nullable(),
  /** Whether details are missing, because the turn had reached its limit. */
  isCut: z.boolean(),
  /** Whether the step is a question, or uses Wilco itself and so may hold memory or private messages. */
  isPrivate: z.boolean(),
});
export type Step = z.infer<typeof stepSchema>;

/** What is known of a turn apart from its steps. */
export const turnProgressSchema = z.object({
  /** Increases with each change to the turn or to one of its steps. */
  version: count,
  plan: z.array(planItemSchema).max(stepLimits.planItems + 1),
  toolCalls: count,
  failed: count,
  /** How many steps came after the limit, and were not kept. */
  leftOut: count,
});
export type TurnProgress = z.infer<typeof turnProgressSchema>;

/** A turn as one viewer may see it. */
export const turnStepsSchema = turnProgressSchema.extend({
  id: z.string(),
  /** What started the turn: the ask itself, the results of the agent's own asks, its background work, or the host. */
  cause: z.enum(['ask', 'result', 'follow_up', 'check', 'merge', 'feedback']),
  attempt: z.int(),
  isRunning: z.boolean(),
  steps: z.array(stepSchema),
});
export type TurnSteps = z.infer<typeof turnStepsSchema>;

export const stepSummarySchema = z.object({
  delivery: hex64,
  toolCalls: count,
  failed: count,
  plan: z.object({ completed: count, total: count }).nullable().describe('The progress of its latest plan.'),
});
export type StepSummary = z.infer<typeof stepSummarySchema>;

/** Names a turn in a list that has several. */
export function formatTurnHeading({ cause, attempt }: Pick<TurnSteps, 'cause' | 'attempt'>): string {
  if (cause === 'ask') return `Attempt ${attempt}`;
  const heading = {
    result: 'After its own asks ended',
    follow_up: 'Background work',
    check: 'The check',
    merge: 'The merge',
    feedback: "The pull request's feedback",
  }[cause];
  return attempt > 1 ? `${heading}, attempt ${attempt}` : heading;
}

export const DETAILS_CUT_NOTE = 'Some details are left out, because this turn has reached its size limit.';

export const formatLeftOut = (steps: number): string =>
  `${steps} later ${steps === 1 ? 'step is' : 'steps are'} left out. A turn keeps ${stepLimits.stepsPerTurn}.`;
