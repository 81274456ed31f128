import { z } from 'zod';
import { questionViewSchema } from '../questions.ts';
import type { Operation } from './definition.ts';
import { empty, ref } from './inputs.ts';

export const questionOperations = {
  'questions.list': {
    summary: "List the runtimes' questions and plans that you may answer, oldest first.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(questionViewSchema),
  },
  'questions.get': {
    summary: 'Get one question that you may answer, by its id or a unique prefix of it.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ id: ref }),
    output: questionViewSchema,
  },
} as const satisfies Record<string, Operation>;
