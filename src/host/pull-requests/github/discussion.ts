// A pull request's reviews, its comments on lines and its other comments, as one list.
import { z } from 'zod';
import type { ForgeComment, ForgeDiscussion } from '../forge.ts';
import type { RepositoryApi } from './api.ts';
import { toOneLine, visibleText, withoutInvisible } from './visible-text.ts';
import type { Writers } from './writers.ts';

const HUNK_LINES = 8;
const MAX_HUNK_LINE_LENGTH = 200;

const postSchema = z.object({
  id: z.int(),
  /** Null once the account is deleted. */
  user: z.object({ login: z.string(), type: z.string().optional() }).nullable(),
  author_association: z.string().default('NONE'),
  body: z.string().nullish(),
});
const reviewSchema = postSchema.extend({ state: z.string(), submitted_at: z.string().nullish() });
const commentSchema = postSchema.extend({ created_at: z.string() });
const lineCommentSchema = commentSchema.extend({
  pull_request_review_id: z.int().nullish(),
  path: z.string(),
  diff_hunk: z.string().nullish(),
  subject_type: z.string().nullish(),
  start_line: z.int().nullish(),
  line: z.int().nullish(),
  original_start_line: z.int().nullish(),
  original_line: z.int().nullish(),
});

type Post = z.infer<typeof postSchema>;
type Review = z.infer<typeof reviewSchema>;
type LineComment = z.infer<typeof lineCommentSchema>;

interface Entry extends Pick<ForgeComment, 'id' | 'place' | 'hunk'> {
  post: Post;
  at: number;
}

function placeOf(comment: LineComment): string {
  // Once a later commit has changed its lines, a comment has only the original ones.
  const [first, last] = comment.line
    ? [comment.start_line, comment.line]
    : [comment.original_start_line, comment.original_line];
  const path = toOneLine(comment.path);
  if (!last || comment.subject_type === 'file') return path;
  return first && first < last ? `${path}:${first}-${last}` : `${path}:${last}`;
}

function hunkOf({ diff_hunk }: LineComment): string | null {
  const lines = withoutInvisible(diff_hunk ?? '').split('\n');
  const lastLines = lines.slice(-HUNK_LINES).map((line) => line.slice(0, MAX_HUNK_LINE_LENGTH));
  return lastLines.join('\n') || null;
}

/** Oldest first. `reviews` has only those that were submitted. */
function toEntries(reviews: Review[], onLines: LineComment[], others: z.infer<typeof commentSchema>[]): Entry[] {
  const entry = (type: string, post: Post, time: string | null | undefined): Entry => ({
    id: `${type}-${post.id}`,
    post,
    at: Date.parse(time ?? '') || 0,
    place: null,
    hunk: null,
  });
  const submittedAt = new Map(reviews.map((review) => [review.id, review.submitted_at]));
  const fromReviews = reviews
    .filter(({ state, body }) => body && ['COMMENTED', 'CHANGES_REQUESTED'].includes(state))
    .map((review) => entry('review', review, review.submitted_at));
  const fromLines = onLines.flatMap((comment) => {
    const review = comment.pull_request_review_id;
    // The token's owner is shown their own drafts.
    if (review && !submittedAt.has(review)) return [];
    const time = (review && submittedAt.get(review)) || comment.created_at;
    return { ...entry('line', comment, time), place: placeOf(comment), hunk: hunkOf(comment) };
  });
  const fromOthers = others.map((comment) => entry('comment', comment, comment.created_at));
  return [...fromReviews, ...fromLines, ...fromOthers].sort((one, other) => one.at - other.at);
}

/** Each person's last verdict counts, and one request for changes outweighs every approval. */
function verdictOf(verdicts: Review[]): ForgeDiscussion['review'] {
  const states = [...new Map(verdicts.map(({ user, state }) => [user?.login, state])).values()];
  if (states.includes('CHANGES_REQUESTED')) return 'changes_requested';
  return states.includes('APPROVED') ? 'approved' : null;
}

const isFromPerson = ({ user }: Post): boolean => user?.type !== 'Bot';

export async function readDiscussion(api: RepositoryApi, writers: Writers, number: number): Promise<ForgeDiscussion> {
  const list = <Item>(path: string, schema: z.ZodType<Item>): Promise<Item[]> =>
    api.list({ path, action: `read the comments on pull request #${number} of` }, z.array(schema), (items) => items);
  // Reviews come first, so that one which is submitted meanwhile arrives whole at the next poll.
  const reviews = (await list(`/pulls/${number}/reviews`, reviewSchema)).filter(({ state }) => state !== 'PENDING');
  const onLines = await list(`/pulls/${number}/comments`, lineCommentSchema);
  const others = await list(`/issues/${number}/comments`, commentSchema);
  const entries = toEntries(reviews, onLines, others).filter(({ post }) => isFromPerson(post));
  const verdicts = reviews.filter((review) => isFromPerson(review) && review.state !== 'COMMENTED');

  const mayWrite = new Map<string, boolean>();
  // Newest first, so that a crowd of earlier strangers does not delay someone who has just written.
  for (const { user, author_association } of [...entries.map(({ post }) => post), ...verdicts].reverse()) {
    if (!user || mayWrite.has(user.login)) continue;
    mayWrite.set(user.login, await writers.has(api, { login: user.login, association: author_association }));
  }
  const isHeard = ({ user }: Post): boolean => user !== null && mayWrite.get(user.login) === true;

  return {
    review: verdictOf(verdicts.filter(isHeard)),
    ignoredComments: entries.filter(({ post }) => !isHeard(post)).length,
    comments: entries.flatMap(({ id, place, hunk, post }) => {
      const text = isHeard(post) ? visibleText(post.body ?? '') : '';
      return post.user && text ? { id, author: post.user.login, place, hunk, text } : [];
    }),
  };
}
