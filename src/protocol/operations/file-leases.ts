import { z } from 'zod';
import { fileLeaseModeSchema, fileLeaseSchema } from '../file-leases.ts';
import { DAY, MINUTE, SECOND } from '../time.ts';
import type { Operation } from './definition.ts';

const repo = z.string().min(1).max(200).describe("The repository's name.");
const path = z
  .string()
  .max(300)
  .refine((it) => it.split('/').every((part) => !['', '.', '..'].includes(part)), 'a path lies inside its repository')
  .describe('A path or a glob (*, ? and **), from the top of the repository.');
const paths = z.array(path).max(50);
const leases = z.array(fileLeaseSchema);

export const fileLeaseOperations = {
  'leases.claim': {
    summary: 'Take or extend leases, all or none. Only shared ones may overlap.',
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
    summary: "Give up leases: with no paths, all. An agent's owner may name it as `holder`.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({ repo: repo.optional(), paths: paths.default([]), holder: z.string().max(200).optional() }),
    output: leases,
  },
  'leases.list': {
    summary: 'The leases that the caller would contend with, and its own.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ repo: repo.optional() }),
    output: leases,
  },
  'leases.check': {
    summary: "Others' leases on any of these paths.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ repo, paths: paths.min(1) }),
    output: leases,
  },
} as const satisfies Record<string, Operation>;
