// What the user has written about a task and not yet sent.
import { z } from 'zod';
import { diffScopeSchema } from '../../../protocol/diffs.ts';

const commentSchema = z.object({
  id: z.string(),
  path: z.string(),
  /** The diff that it was written on, which its line numbers refer to. */
  revision: z.object({ commit: z.string(), number: z.int() }),
  scope: diffScopeSchema,
  side: z.enum(['old', 'new']),
  /** The number of the first quoted line. */
  line: z.int(),
  quote: z.array(z.string()),
  text: z.string(),
});
export type Comment = z.infer<typeof commentSchema>;

export const draftSchema = z.object({
  comments: z.array(commentSchema).default([]),
  summary: z.string().default(''),
  /** The commit may be made elsewhere, and its message must not pass to the task's next branch, or the next push. */
  commit: z.object({ branch: z.string(), pushed: z.string().nullish(), message: z.string() }).nullable().default(null),
  /**
   * A follow-up that the relay may or may not have. It is sent again unchanged, with the same key, until that is known.
   * If it is refused, its comments and summary become a draft again.
   */
  sending: z
    .object({
      key: z.string(),
      channel: z.string(),
      thread: z.string(),
      text: z.string(),
      comments: z.array(commentSchema),
      summary: z.string(),
    })
    .nullable()
    .default(null),
});
export type Draft = z.infer<typeof draftSchema>;

export function describeLines({ line, quote }: Comment): string {
  return quote.length > 1 ? `lines ${line}–${line + quote.length - 1}` : `line ${line}`;
}
