import { z } from 'zod';
import { commitSchema } from '../commits.ts';
import { changedFileSchema, diffLimits, diffScopeSchema, diffStatSchema } from '../diffs.ts';
import { hex64 } from '../event.ts';
import { limits } from '../limits.ts';
import { branchIdSchema, revisionSchema, taskSchema } from '../tasks.ts';
import type { Operation } from './definition.ts';
import { ref } from './inputs.ts';

const byTask = z.object({
  id: ref.describe("A task's id, that of a message or a delivery in it, or a unique prefix of one."),
});

const traits = {
  visibility: 'public',
  callers: 'members',
  openToAgents: true,
  turnScope: 'shared',
  idempotent: true,
} as const;

export const taskOperations = {
  'tasks.get': {
    ...traits,
    summary: 'Get a task, and its revisions in order.',
    input: byTask,
    output: taskSchema.extend({ revisions: z.array(revisionSchema) }),
  },
  'tasks.forMessages': {
    ...traits,
    summary: 'Get the tasks that these messages belong to, without the output of their checks.',
    visibility: 'internal',
    openToAgents: false,
    input: z.object({ messages: z.array(hex64).max(limits.eventsPerFilter) }),
    output: z.array(
      z.object({
        task: taskSchema,
        messages: z.array(hex64).describe('Those that belong to it.'),
        revisions: z.array(
          revisionSchema.extend({
            messageInTask: hex64.describe("Stands for `message` in the task's own thread, if that is in a Solo chat."),
            largestFiles: z
              .array(changedFileSchema)
              .describe('Only for one that waits to land, or the newest in place.'),
          }),
        ),
      }),
    ),
  },
  'tasks.diff': {
    ...traits,
    summary: 'List the files that a revision changes, in all of its task or in its own turn.',
    input: byTask.extend({
      revision: ref.optional().describe("A revision's commit, or a prefix of it. Default: the newest."),
      scope: diffScopeSchema.default('task'),
    }),
    output: z.object({
      task: hex64,
      revision: revisionSchema,
      total: diffStatSchema.describe('Counts the files that are too many to list too.'),
      files: z.array(changedFileSchema),
    }),
  },
  'tasks.patch': {
    ...traits,
    summary: "Read some bytes of a revision's patch. `tasks.diff` says where each file's are.",
    input: z.object({
      task: hex64,
      revision: commitSchema,
      scope: diffScopeSchema.default('task'),
      offset: z.int().nonnegative(),
      length: z.int().min(1).max(diffLimits.pageBytes),
    }),
    output: z.object({ base64: z.string() }),
  },
  'tasks.check': {
    ...traits,
    summary: "Run the check on your branch's newest revision again.",
    openToAgents: false,
    input: z.object({ branch: branchIdSchema }),
    output: z.object({}),
  },
} as const satisfies Record<string, Operation>;
