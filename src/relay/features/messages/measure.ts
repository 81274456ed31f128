// Measures posts before they are loaded, so that a page stops at a number of bytes.
import { limits } from '../../../protocol/limits.ts';
import type { Outline } from '../../../store/post-queries.ts';
import { takeWithin, totalBytes } from '../../../store/sizes.ts';
import type { Call } from '../../core/operation.ts';

export interface MeasuredPost extends Outline {
  /** The ids of the answers to show with it. Any that do not fit are read in their threads. */
  answers: string[];
  bytes: number;
}

export async function measurePosts({ node: { store }, caller }: Call, posts: Outline[]): Promise<MeasuredPost[]> {
  // An answer may be in a Solo chat.
  const act = { type: 'readAcrossChannels' } as const;
  const answers = await store.read(caller, act, ({ data }) =>
    posts.map(({ id, thread }) => {
      const deliveries = id === thread ? data.deliveries.where('message', id) : [];
      const asks = deliveries.filter(({ purpose, recipientType }) => purpose === 'ask' && recipientType !== 'person');
      return [...new Set(asks.flatMap(({ answer }) => answer ?? []))];
    }),
  );
  const sizes = await store
    .query(caller, act)
    .posts.sizes([...new Set([...posts.map(({ id }) => id), ...answers.flat()])]);
  return posts.map((post, index) => {
    const all = (answers[index] ?? []).map((id) => ({ id, bytes: sizes.get(id) ?? 0 }));
    const shown = takeWithin(all, limits.postsBytes);
    return { ...post, answers: shown.map(({ id }) => id), bytes: (sizes.get(post.id) ?? 0) + totalBytes(shown) };
  });
}
