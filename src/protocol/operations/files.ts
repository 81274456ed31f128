import { z } from 'zod';
import { hex64 } from '../event.ts';
import { storedFileSchema } from '../files.ts';
import type { Operation } from './definition.ts';

export const fileOperations = {
  'files.get': {
    summary: 'Get the details of a stored file that you may read.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ sha256: hex64 }),
    output: storedFileSchema,
  },
} as const satisfies Record<string, Operation>;
