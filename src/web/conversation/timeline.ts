import type { Wilco } from '../../client/wilco.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { type NostrEvent, tagValue } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import type { Post } from '../../protocol/operations/posts.ts';
import { SECOND } from '../../protocol/time.ts';
import { Store } from '../ui/store.ts';
import { coalesce } from '../workspace/coalesce.ts';

/** A channel's top level, or one thread. */
export interface Place {
  channel: string;
  thread?: string;
}

/** Where to begin: at a message, after a sequence number, or else at the end. */
export type Opening = { message?: string; afterSeq?: number };

/** A stretch of posts with no gap. */
export interface Stretch {
  posts: Post[];
  hasOlder: boolean;
  hasNewer: boolean;
  /** It has every change up to this sequence number. */
  head: number;
  /** Another object each time that the timeline is opened anew. */
  opening: Opening & { count: number };
}

const PAGE = 50;
const CHANGING_KINDS: readonly number[] = [
  Kind.message,
  Kind.edit,
  Kind.reaction,
  Kind.deletion,
  Kind.moderatorDeletion,
];

function withChanges(stretch: Stretch, changed: Post[], deleted: string[]): Post[] {
  const { posts, hasOlder, hasNewer } = stretch;
  const first = hasOlder ? (posts[0]?.seq ?? 0) : 0;
  const last = hasNewer ? (posts.at(-1)?.seq ?? 0) : Number.POSITIVE_INFINITY;
  const all = [...posts, ...changed.filter(({ seq }) => first <= seq && seq <= last)];
  const byId = new Map(all.map((post) => [post.id, post]));
  for (const id of deleted) byId.delete(id);
  return [...byId.values()].sort((a, b) => a.seq - b.seq);
}

/** The posts of a place that are loaded. Events only say that it is time to ask what has changed since `head`. */
export class Timeline {
  readonly stretch = new Store<Stretch | null>(null);
  readonly error = new Store<unknown>(null);
  readonly #wilco: Wilco;
  readonly #place: Place;
  /** Calls run one at a time, so that no page is older than a change that was applied before it. */
  #queue: Promise<void> = Promise.resolve();
  #opening: Stretch['opening'] = { count: 0 };
  #isPaging = false;

  constructor(wilco: Wilco, place: Place) {
    this.#wilco = wilco;
    this.#place = place;
  }

  open(opening: Opening = {}): Promise<void> {
    this.#opening = { ...opening, count: this.#opening.count + 1 };
    return this.#inTurn(() => this.#catchUp());
  }

  hear(event: NostrEvent): void {
    const { channel } = this.#place;
    if (CHANGING_KINDS.includes(event.kind) && (tagValue(event, 'h') ?? channel) === channel) this.sync();
  }

  readonly sync = coalesce(() => this.#inTurn(() => this.#catchUp()), SECOND / 20);

  async extend(end: 'older' | 'newer'): Promise<void> {
    if (this.#isPaging) return;
    this.#isPaging = true;
    await this.#inTurn(() => this.#page(end));
    this.#isPaging = false;
  }

  async #page(end: 'older' | 'newer'): Promise<void> {
    const stretch = this.stretch.get();
    if (end === 'older' && stretch?.hasOlder) {
      const { posts, hasOlder } = await this.#list((stretch.posts[0]?.seq ?? stretch.head + 1) - 1, PAGE, 0);
      this.stretch.set({ ...stretch, posts: [...posts, ...stretch.posts], hasOlder });
    } else if (end === 'newer' && stretch?.hasNewer) {
      const { posts, hasNewer } = await this.#list(stretch.posts.at(-1)?.seq ?? 0, 0, PAGE);
      this.stretch.set({ ...stretch, posts: [...stretch.posts, ...posts], hasNewer });
    }
  }

  async #catchUp(): Promise<void> {
    const stretch = this.stretch.get();
    const opening = this.#opening;
    if (stretch?.opening !== opening) {
      const { message, afterSeq } = opening;
      const around = message ? (await this.#wilco.call('messages.get', { id: message })).seq : afterSeq;
      return this.stretch.set({ ...(await this.#list(around, PAGE, PAGE)), opening });
    }
    const changes = await this.#wilco.call('posts.changes', { ...this.#place, afterSeq: stretch.head });
    this.stretch.set({ ...stretch, posts: withChanges(stretch, changes.posts, changes.deleted), head: changes.head });
    if (changes.more) this.sync();
  }

  #list(around: number | undefined, before: number, after: number): Promise<Omit<Stretch, 'opening'>> {
    return this.#wilco.call('posts.list', { ...this.#place, around, before, after });
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    this.#queue = this.#queue.then(work).then(
      () => this.error.set(null),
      (error: unknown) => {
        this.error.set(error);
        // What is not there will not come, so the next try begins at the end.
        if (error instanceof WilcoError && error.code === 'not_found')
          this.#opening = { count: this.#opening.count + 1 };
      },
    );
    return this.#queue;
  }
}
