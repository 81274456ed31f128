import { z } from 'zod';
import { fileLeaseModeSchema, fileLeaseSchema } from '../file-leases.ts';
import { DAY, MINUTE, SECOND } from '../time.ts';
import type { Operation } from './definition.ts';

const repo = z.string().min(1).max(200).describe("The repository's name.");
const path = z
  .string()
  .max(300)
  .refine(
    (it) => it.split('/').every((part) => !['', '.', '..'].includes(part)),
    'a path must be relative to the top of its repository, with no . or .. parts',
  )
  .describe('A path or a glob (*, ? and **), from the top of the repository.');
const paths = z.array(path).max(50);
const leases = z.array(fileLeaseSchema);

export const fileLeaseOperations = {
  'leases.claim': {
    summary: 'Claim or extend file leases, on all the paths or none. Only shared leases may overlap.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({
      repo,
      paths: paths.min(1),
      mode: fileLeaseModeSchema.default('exclusive'),
      ttlMs: z
        .int()
        .min(SECOND)
        .max(DAY)
        .default(30 * MINUTE),
    }),
    output: leases,
  },
  'leases.release': {
    summary: "Release file leases, or all of them if you give no paths. Set `holder` to release your agent's leases.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({ repo: repo.optional(), paths: paths.default([]), holder: z.string().max(200).optional() }),
    output: leases,
  },
  'leases.list': {
    summary: 'List your file leases, and any that yours could conflict with.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ repo: repo.optional() }),
    output: leases,
  },
  'leases.check': {
    summary: "List other members' file leases on any of these paths.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ repo, paths: paths.min(1) }),
    output: leases,
  },
} as const satisfies Record<string, Operation>;
