// Leases on files: advice to other agents about who is working where.
import { z } from 'zod';
import { formatSpan } from './time.ts';

export const fileLeaseModeSchema = z.enum(['exclusive', 'shared']);

export const fileLeaseSchema = z.object({
  repo: z.string(),
  path: z.string(),
  mode: fileLeaseModeSchema,
  holder: z.string().describe('A handle.'),
  ttlMs: z.number().describe('How long it lasts after its holder was last at work.'),
  expiresAt: z.number(),
});
export type FileLeaseView = z.infer<typeof fileLeaseSchema>;

export const describeFileLease = ({ holder, path, mode, expiresAt }: FileLeaseView, now: number): string =>
  `${holder} holds ${JSON.stringify(path)} (${mode}) until ${new Date(expiresAt).toISOString().slice(11, 19)} UTC, ${formatSpan(expiresAt - now)} from now`;
