// The difference between two commits, as it is stored and shown.
import { z } from 'zod';

const MiB = 1024 * 1024;

/** Past these, a diff says what it leaves out. Together they fit in one stored file. */
export const diffLimits = {
  files: 10_000,
  listBytes: 4 * MiB,
  /** Of one file's patch. */
  fileBytes: 4 * MiB,
  patchBytes: 20 * MiB,
  /** Of a patch, in one call. */
  pageBytes: MiB,
} as const;

const count = z.int().nonnegative();

export const diffStatSchema = z.object({ files: count, added: count, removed: count });
export type DiffStat = z.infer<typeof diffStatSchema>;

export const changedFileSchema = z.object({
  path: z.string().describe('The new path. It may have any character.'),
  oldPath: z.string().nullable().describe('For a rename.'),
  status: z.enum(['added', 'modified', 'deleted', 'renamed']),
  added: count,
  removed: count,
  isBinary: z.boolean(),
  oldMode: z.string().nullable().describe("Git's mode, such as 100755. Null if there was no such file."),
  mode: z.string().nullable(),
  patch: z
    .object({ offset: count, length: count })
    .nullable()
    .describe('Where its bytes are in the patch. Null if it was too large to store.'),
});
export type ChangedFile = z.infer<typeof changedFileSchema>;

export const diffScopeSchema = z.enum(['task', 'turn']);
export type DiffScope = z.infer<typeof diffScopeSchema>;
