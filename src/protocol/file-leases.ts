// Leases on files: advice to other agents about who is working where.
import { z } from 'zod';
import type { Operation } from './operations/index.ts';
import { DAY, formatSpan, MINUTE, SECOND } from './time.ts';

const modeSchema = z.enum(['exclusive', 'shared']);

export const fileLeaseSchema = z.object({
  repo: z.string(),
  path: z.string(),
  mode: modeSchema,
  holder: z.string().describe('A handle.'),
  ttlMs: z.number().describe('How long it lasts after its holder was last at work.'),
  expiresAt: z.number(),
});
export type FileLeaseView = z.infer<typeof fileLeaseSchema>;

export const describeFileLease = ({ holder, path, mode, expiresAt }: FileLeaseView, now: number): string =>
  `${holder} holds ${JSON.stringify(path)} (${mode}) until ${new Date(expiresAt).toISOString().slice(11, 19)} UTC, ${formatSpan(expiresAt - now)} from now`;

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
    input: z.object({
      repo,
      paths: paths.min(1),
      mode: modeSchema.default('exclusive'),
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
    input: z.object({ repo: repo.optional(), paths: paths.default([]), holder: z.string().max(200).optional() }),
    output: leases,
  },
  'leases.list': {
    summary: 'The leases that the caller would contend with, and its own.',
    input: z.object({ repo: repo.optional() }),
    output: leases,
  },
  'leases.check': {
    summary: "Others' leases on any of these paths.",
    input: z.object({ repo, paths: paths.min(1) }),
    output: leases,
  },
} as const satisfies Record<string, Operation>;
