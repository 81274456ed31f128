import type { Wilco } from '../../client/wilco.ts';
import { WilcoError } from '../../protocol/errors.ts';
import type { Post } from '../../protocol/operations/posts.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Update } from '../../protocol/update-schemas.ts';
import { hasChanged } from '../../protocol/updates.ts';
import { Store } from '../ui/store.ts';
import { coalesce } from '../workspace/coalesce.ts';
import { type RosterEntry, refersTo } from '../workspace/roster.ts';

/** A channel's top level, or one thread. */
export interface ConversationRef {
  channel: string;
  thread?: string;
}

/** Where a timeline starts: at a message, after a sequence number, or by default at the end. */
export type StartPosition = { message?: string; afterSeq?: number };

/** A range of posts with no gaps. */
export interface PostRange {
  posts: Post[];
  hasOlder: boolean;
  hasNewer: boolean;
  /** The range includes every change up to this sequence number. */
  head: number;
  /** A new object each time the timeline is opened. */
  opening: StartPosition & { count: number };
}

const PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 200;

const isNotFound = (error: unknown): boolean => error instanceof WilcoError && error.code === 'not_found';

function applyChanges(range: PostRange, changed: Post[], deleted: string[]): Post[] {
  const { posts, hasOlder, hasNewer } = range;
  const first = hasOlder ? (posts[0]?.seq ?? 0) : 0;
  const last = hasNewer ? (posts.at(-1)?.seq ?? 0) : Number.POSITIVE_INFINITY;
  const all = [...posts, ...changed.filter(({ seq }) => first <= seq && seq <= last)];
  const byId = new Map(all.map((post) => [post.id, post]));
  for (const id of deleted) byId.delete(id);
  return [...byId.values()].sort((a, b) => a.seq - b.seq);
}

/** The loaded posts of a conversation. An update only prompts a request for the changes since `head`. */
export class Timeline {
  readonly range = new Store<PostRange | null>(null);
  readonly error = new Store<unknown>(null);
  readonly #wilco: Wilco;
  readonly #conversation: ConversationRef;
  /** Calls run one at a time, so that a stale page cannot overwrite a change that was already applied. */
  #queue: Promise<void> = Promise.resolve();
  #opening: PostRange['opening'] = { count: 0 };
  #isPaging = false;

  constructor(wilco: Wilco, conversation: ConversationRef) {
    this.#wilco = wilco;
    this.#conversation = conversation;
  }

  open(opening: StartPosition = {}): Promise<void> {
    this.#opening = { ...opening, count: this.#opening.count + 1 };
    return this.#enqueue(() => this.#catchUp());
  }

  handleUpdate(update: Update): void {
    if (hasChanged(update, 'posts', this.#conversation.channel)) this.sync();
    // What retention deletes leaves no event, so it is not among the changes.
    if (hasChanged(update, 'removedPosts', this.#conversation.channel)) this.#reload();
  }

  /** Fetches the loaded posts again that show one of these members, whose name or key has changed. */
  followRoster(changed: RosterEntry[]): Promise<void> {
    return this.#enqueue(() => this.#refetch((post) => refersTo(post, changed)));
  }

  readonly sync = coalesce(() => this.#enqueue(() => this.#catchUp()), SECOND / 20);

  readonly #reload = coalesce(() => this.#enqueue(() => this.#refetchAll()), SECOND);

  async loadMore(end: 'older' | 'newer'): Promise<void> {
    if (this.#isPaging) return;
    this.#isPaging = true;
    await this.#enqueue(() => this.#loadPage(end));
    this.#isPaging = false;
  }

  async #loadPage(end: 'older' | 'newer'): Promise<void> {
    const range = this.range.get();
    if (end === 'older' && range?.hasOlder) {
      const { posts, hasOlder } = await this.#list((range.posts[0]?.seq ?? range.head + 1) - 1, PAGE_SIZE, 0);
      this.range.set({ ...range, posts: [...posts, ...range.posts], hasOlder });
    } else if (end === 'newer' && range?.hasNewer) {
      const { posts, hasNewer } = await this.#list(range.posts.at(-1)?.seq ?? 0, 0, PAGE_SIZE);
      this.range.set({ ...range, posts: [...range.posts, ...posts], hasNewer });
    }
  }

  async #refetchAll(): Promise<void> {
    try {
      await this.#refetch(() => true);
    } catch (error) {
      // The whole thread has gone.
      if (isNotFound(error)) this.range.set(null);
      throw error;
    }
  }

  async #refetch(isStale: (post: Post) => boolean): Promise<void> {
    const range = this.range.get();
    const stale = range?.posts.slice(range.posts.findIndex(isStale), range.posts.findLastIndex(isStale) + 1) ?? [];
    if (!range || stale.length === 0) return;
    const fresh = new Map<string, Post>();
    // A page of long posts has fewer than were asked for.
    for (let left = stale; left[0]; ) {
      const { posts, hasNewer } = await this.#list(left[0].seq - 1, 0, Math.min(MAX_PAGE_SIZE, left.length));
      for (const post of posts) fresh.set(post.id, post);
      const end = hasNewer ? posts.at(-1) : undefined;
      left = end ? left.filter(({ seq }) => seq > end.seq) : [];
    }
    const posts = range.posts.flatMap((post) => fresh.get(post.id) ?? (stale.includes(post) ? [] : post));
    this.range.set({ ...range, posts });
  }

  async #catchUp(): Promise<void> {
    const range = this.range.get();
    const opening = this.#opening;
    if (range?.opening !== opening) {
      const { message, afterSeq } = opening;
      const around = message ? (await this.#wilco.call('messages.get', { id: message })).seq : afterSeq;
      return this.range.set({ ...(await this.#list(around, PAGE_SIZE, PAGE_SIZE)), opening });
    }
    const changes = await this.#wilco.call('posts.changes', { ...this.#conversation, afterSeq: range.head });
    this.range.set({ ...range, posts: applyChanges(range, changes.posts, changes.deleted), head: changes.head });
    if (changes.more) this.sync();
  }

  #list(around: number | undefined, before: number, after: number): Promise<Omit<PostRange, 'opening'>> {
    return this.#wilco.call('posts.list', { ...this.#conversation, around, before, after });
  }

  #enqueue(work: () => Promise<void>): Promise<void> {
    this.#queue = this.#queue.then(work).then(
      () => this.error.set(null),
      (error: unknown) => {
        this.error.set(error);
        // A missing message will never load, so the next try starts at the end.
        if (isNotFound(error)) this.#opening = { count: this.#opening.count + 1 };
      },
    );
    return this.#queue;
  }
}
