// File leases: advisory locks that tell other agents who is working on which files.
import { z } from 'zod';
import { displayNames } from './display-names.ts';
import { formatSpan } from './time.ts';

export const fileLeaseModeSchema = z.enum(['exclusive', 'shared']);

export const fileLeaseSchema = z.object({
  repo: z.string(),
  path: z.string(),
  mode: fileLeaseModeSchema,
  holder: z.string().describe('A handle.'),
  displayNames,
  ttlMs: z.number().describe('How long the lease lasts after its holder was last active.'),
  expiresAt: z.number(),
});
export type FileLeaseView = z.infer<typeof fileLeaseSchema>;

export const describeFileLease = ({ holder, path, mode, expiresAt }: FileLeaseView, now: number): string =>
  `${holder} holds ${JSON.stringify(path)} (${mode}) until ${new Date(expiresAt).toISOString().slice(11, 19)} UTC, ${formatSpan(expiresAt - now)} from now`;
