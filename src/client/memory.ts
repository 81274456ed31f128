// One agent's memory, for that agent or its owner.
import { WilcoError } from '../protocol/errors.ts';
import type { NostrEvent } from '../protocol/event.ts';
import type { Key } from '../protocol/keys.ts';
import { type MemoryEntry, toSlug } from '../protocol/memory.ts';
import { didYouMean } from '../protocol/nearest.ts';
import type { Output } from '../protocol/operations/index.ts';
import { SECOND } from '../protocol/time.ts';
import type { MemoryCipher, Note } from './memory-cipher.ts';
import type { Route } from './route.ts';

/** `agent` is a handle, and by default the caller. */
export interface MemoryRoute {
  /** Every entry, or the one with this slug. */
  recall(query: { agent?: string; slug?: string }): Promise<MemoryEntry[]>;
  memorize(note: Note & { agent?: string }): Promise<void>;
}

export class Memory {
  readonly #route: MemoryRoute;
  readonly #agent: string | undefined;

  /** @internal Use `Wilco.memory`. */
  constructor(route: MemoryRoute, agent: string | undefined) {
    this.#route = route;
    this.#agent = agent;
  }

  /** By slug, which puts `core` first. */
  async list(): Promise<MemoryEntry[]> {
    return (await this.#route.recall({ agent: this.#agent })).toSorted((a, b) => (a.slug < b.slug ? -1 : 1));
  }

  async find(slug: string): Promise<MemoryEntry | undefined> {
    return (await this.#route.recall({ agent: this.#agent, slug: toSlug(slug) }))[0];
  }

  /** Like `find`, but rejects if there is no such entry. */
  async get(slug: string): Promise<MemoryEntry> {
    const entry = await this.find(slug);
    if (entry) return entry;
    const slugs = (await this.list()).map((it) => it.slug);
    const fix = didYouMean(toSlug(slug), slugs) || ' `wilco mem ls` shows what there is.';
    throw new WilcoError('not_found', `Nothing is remembered as ${toSlug(slug)}.${fix}`);
  }

  /** Resolves with the slug in its full form. */
  async set(typed: string, value: string): Promise<string> {
    const slug = toSlug(typed);
    if (value.trim() === '') throw new WilcoError('user_error', `The value is empty. To forget ${slug}, remove it.`);
    await this.#route.memorize({ agent: this.#agent, slug, value });
    return slug;
  }

  async remove(typed: string): Promise<string> {
    const { slug } = await this.get(typed);
    await this.#route.memorize({ agent: this.#agent, slug, value: null });
    return slug;
  }
}

interface Caller extends Pick<Route, 'call' | 'now'> {
  key: Key;
  /** For an agent, from its attestation: a relay that was asked could name a key of its own to encrypt to. */
  owner: string | undefined;
}

interface Pair {
  agent: string;
  cipher: MemoryCipher;
}

async function pairOf({ call, key, owner }: Caller, name: string | undefined): Promise<Pair> {
  const ownerPubkey = owner ?? (await call('me', {})).ownerPubkey;
  if (name === undefined && !ownerPubkey)
    throw new WilcoError('user_error', "Memory is an agent's. Name one of yours: `wilco mem ls --agent NAME`.");
  const agent = name === undefined ? key.pubkey : (await call('agents.get', { name })).pubkey;
  // It brings a curve library that nothing else needs.
  const { MemoryCipher } = await import('./memory-cipher.ts');
  return { agent, cipher: new MemoryCipher(key, ownerPubkey ?? agent) };
}

async function eventsOf({ call }: Caller, { agent, cipher }: Pair, slug: string | undefined): Promise<NostrEvent[]> {
  const all: NostrEvent[] = [];
  for (let afterSeq: number | null = 0; afterSeq !== null; ) {
    const page: Output<'memory.list'> = await call('memory.list', { agent, d: slug && cipher.address(slug), afterSeq });
    all.push(...page.events);
    afterSeq = page.next;
  }
  return all;
}

/** The route of whoever holds the agent's key or the owner's. */
export const memoryRoute = (caller: Caller): MemoryRoute => ({
  async recall({ agent, slug }) {
    const pair = await pairOf(caller, agent);
    const entries = new Map<string, MemoryEntry>();
    for (const event of await eventsOf(caller, pair, slug)) {
      const note = pair.cipher.open(event);
      if (!note || (slug !== undefined && note.slug !== slug)) continue;
      const by = event.pubkey === pair.agent ? 'agent' : 'owner';
      if (note.value === null) entries.delete(note.slug);
      else entries.set(note.slug, { slug: note.slug, value: note.value, at: event.created_at * SECOND, by });
    }
    return [...entries.values()];
  },

  async memorize({ agent, ...note }) {
    const pair = await pairOf(caller, agent);
    const template = pair.cipher.seal(note);
    const earlier = await eventsOf(caller, pair, note.slug);
    const isOwners = pair.agent !== caller.key.pubkey && note.value !== null;
    if (isOwners && (await caller.call('agents.get', { name: pair.agent })).type === 'outside') {
      const cause = 'An outside agent reads only the memory that it wrote itself.';
      throw new WilcoError('user_error', `${cause} Ask it to remember this.`);
    }
    // Of two versions from one second the relay would keep either.
    const at = Math.max(caller.now(), ...earlier.map(({ created_at }) => (created_at + 1) * SECOND));
    await caller.call('publish', { event: caller.key.sign(template, at) });
  },
});
