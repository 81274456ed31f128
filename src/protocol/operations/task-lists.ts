// The operations that list tasks, and remember which finished ones a person has seen.
import { z } from 'zod';
import { hex64 } from '../event.ts';
import { limits } from '../limits.ts';
import { taskGroups } from '../task-groups.ts';
import { taskSchema, taskStateSchema } from '../tasks.ts';
import type { Operation } from './definition.ts';
import { steerableSchema } from './deliveries.ts';
import { empty, ref, time } from './inputs.ts';

export const TASKS_PER_GROUP = 50;

const filterSchema = z.object({
  agent: ref.optional().describe('Only the tasks that this agent has worked on.'),
  by: ref.optional().describe('Only the tasks that this person asked for.'),
  states: z.array(taskStateSchema).min(1).optional().describe('Only the tasks in one of these states.'),
  since: time.optional().describe('Leave out the finished tasks that last changed before this time.'),
});
export type TaskFilter = z.infer<typeof filterSchema>;

const limit = z.int().min(1).max(limits.eventsPerFilter);

const versionSchema = z.object({ id: hex64, updatedAt: z.number().min(0).max(Number.MAX_SAFE_INTEGER) });

const listedTaskSchema = taskSchema.extend({
  isSeen: z.boolean().describe('Whether it has finished, and you have seen it since.'),
  stuckOn: steerableSchema.nullable().describe('The delivery that blocks it or has failed, if you may see that.'),
});
export type ListedTask = z.infer<typeof listedTaskSchema>;

const traits = {
  visibility: 'internal',
  callers: 'members',
  openToAgents: true,
  turnScope: 'shared',
  idempotent: true,
} as const;

export const taskListOperations = {
  'tasks.list': {
    ...traits,
    summary: 'List tasks: the open ones, and then the others, each with the newest first.',
    visibility: 'public',
    input: filterSchema.extend({ limit: limit.default(100) }),
    output: z.array(taskSchema),
  },
  'tasks.overview': {
    ...traits,
    summary: 'List the open tasks, and the finished ones that you have not seen, without the output of their checks.',
    input: filterSchema.extend({
      limit: limit.default(TASKS_PER_GROUP).describe('For each group.'),
      withSeen: z.boolean().default(false).describe('Also list the finished tasks that you have seen.'),
    }),
    output: z.object({
      tasks: z.array(listedTaskSchema).describe('Newest first in each group.'),
      truncated: z.array(z.enum(taskGroups)).describe('The groups that have more tasks than `limit`.'),
    }),
  },
  'tasks.finished': {
    ...traits,
    summary: 'List a page of finished tasks, newest first, without the output of their checks.',
    input: filterSchema.extend({
      limit: limit.default(TASKS_PER_GROUP),
      after: versionSchema.optional().describe('The last task of the previous page.'),
    }),
    output: z.object({ tasks: z.array(listedTaskSchema), hasMore: z.boolean() }),
  },
  'tasks.markSeen': {
    ...traits,
    summary: 'Record that you have seen these finished tasks, as they were at `updatedAt`.',
    openToAgents: false,
    input: z.object({
      tasks: z.array(versionSchema).max(2 * limits.eventsPerFilter),
      withOlder: z.boolean().default(false).describe('Also every task that finished before the oldest of these.'),
    }),
    output: empty,
  },
} as const satisfies Record<string, Operation>;
