// Retention: for how long a workspace keeps its messages, files, steps and patches.
import { z } from 'zod';

export const retentionKinds = ['messages', 'files', 'steps', 'patches'] as const;
export type RetentionKind = (typeof retentionKinds)[number];

export const retentionLimits = {
  /** Far more than the age at which the relay refuses an event, so a deleted one cannot be published again. */
  minDays: 7,
  maxDays: 3650,
  /** Retention pauses if the clock moves further than this between two of its runs. */
  clockJumpDays: 7,
};

const AGE_RANGE = `an age is a whole number of days, from ${retentionLimits.minDays} to ${retentionLimits.maxDays}`;

export const ageSchema = z
  .int(AGE_RANGE)
  .min(retentionLimits.minDays, AGE_RANGE)
  .max(retentionLimits.maxDays, AGE_RANGE)
  .nullable()
  .describe('In days. Null: kept for ever.');

const byKind = <Value extends z.ZodType>(value: Value) =>
  z.strictObject({ messages: value, files: value, steps: value, patches: value });

export const agesSchema = byKind(ageSchema);
export type Ages = z.infer<typeof agesSchema>;

export const KEEP_FOR_EVER: Ages = { messages: null, files: null, steps: null, patches: null };

export const isRetentionOn = (days: Ages): boolean => retentionKinds.some((kind) => days[kind] !== null);

/** Whether the change deletes something that would otherwise have been kept. */
export const deletesMore = (from: Ages, to: Ages): boolean =>
  retentionKinds.some((kind) => (to[kind] ?? Number.POSITIVE_INFINITY) < (from[kind] ?? Number.POSITIVE_INFINITY));

export function withAges(days: Ages, changes: Partial<Ages>): Ages {
  const { messages = days.messages, files = days.files, steps = days.steps, patches = days.patches } = changes;
  return { messages, files, steps, patches };
}

export const keepReasons = ['delivery', 'unlanded', 'pull_request', 'workflow', 'host', 'damaged', 'recent'] as const;
export type KeepReason = (typeof keepReasons)[number];

const amountSchema = z.object({ count: z.int(), bytes: z.int().describe('Of the content, without indexes.') });

export const tallySchema = z.object({
  ...byKind(amountSchema).shape,
  threads: z.int().describe('Whole threads. Their files, steps and patches are counted with the others.'),
  unseenMentions: z.int().describe('Mentions in those threads that their recipients have not seen.'),
});
export type Tally = z.infer<typeof tallySchema>;

const spaceSchema = z.object({
  engine: z.enum(['sqlite', 'postgres']),
  bytes: z.int(),
  shrinks: z.boolean().describe('Whether deleting gives space back to the disk. If not, later writes reuse it.'),
});
export type Space = z.infer<typeof spaceSchema>;

export const retentionSchema = z.object({
  days: agesSchema,
  paused: z.enum(['clock', 'restore']).nullable().describe('Why nothing is deleted until an admin resumes it.'),
  isRunning: z.boolean().describe('Whether a run is under way, or about to begin.'),
  lastRun: z.object({ at: z.number(), deleted: tallySchema }).nullable().describe('Only for the owner and admins.'),
  database: spaceSchema.nullable().describe('Only for the owner and admins.'),
});
export type RetentionView = z.infer<typeof retentionSchema>;
export type PauseReason = NonNullable<RetentionView['paused']>;

export const dryRunSchema = z.object({
  days: agesSchema,
  at: z.number().describe("The relay's time, from which the ages are counted."),
  isComplete: z.boolean().describe('If false, repeat the call, and the relay goes on counting.'),
  deleted: tallySchema,
  kept: z
    .partialRecord(z.enum(keepReasons), z.int())
    .describe('How many threads have something old enough, and are kept for each reason.'),
});
export type DryRun = z.infer<typeof dryRunSchema>;
