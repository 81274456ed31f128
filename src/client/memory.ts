// One agent's memory, for that agent or its owner.

import { didYouMean } from '../protocol/did-you-mean.ts';
import { WilcoError } from '../protocol/errors.ts';
import type { NostrEvent } from '../protocol/event.ts';
import type { Key } from '../protocol/keys.ts';
import { type MemoryEntry, toSlug } from '../protocol/memory.ts';
import type { Output } from '../protocol/operations/index.ts';
import { SECOND } from '../protocol/time.ts';
import type { MemoryCipher, MemoryItem } from './memory-cipher.ts';
import type { Route } from './route.ts';

/** `agent` is a handle. It defaults to the caller. */
export interface MemoryRoute {
  /** Every entry, or the one with this slug. */
  recall(query: { agent?: string; slug?: string }): Promise<MemoryEntry[]>;
  memorize(note: MemoryItem & { agent?: string }): Promise<void>;
}

export class Memory {
  readonly #route: MemoryRoute;
  readonly #agent: string | undefined;

  /** @internal Use `Wilco.memory`. */
  constructor(route: MemoryRoute, agent: string | undefined) {
    this.#route = route;
    this.#agent = agent;
  }

  /** Lists all entries, sorted by slug, so `core` comes first. */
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
    const fix = didYouMean(toSlug(slug), slugs) || ' Run `wilco mem ls` to list the entries.';
    throw new WilcoError('not_found', `There is no memory entry ${toSlug(slug)}.${fix}`);
  }

  /** Creates or replaces an entry. Resolves with the full slug, such as `mem/deploy` for `deploy`. */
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
  /**
   * An agent's owner, taken from its attestation. Asking the relay would let the relay name its own key to encrypt to.
   */
  owner: string | undefined;
}

interface AgentCipher {
  agent: string;
  cipher: MemoryCipher;
}

async function loadAgentCipher({ call, key, owner }: Caller, name: string | undefined): Promise<AgentCipher> {
  const ownerPubkey = owner ?? (await call('me', {})).ownerPubkey;
  if (name === undefined && !ownerPubkey)
    throw new WilcoError(
      'user_error',
      'Only agents have memory. Name one of your agents, as in `wilco mem ls --agent NAME`.',
    );
  const agent = name === undefined ? key.pubkey : (await call('agents.get', { name })).pubkey;
  // Imported lazily, because it loads an elliptic-curve library that nothing else needs.
  const { MemoryCipher } = await import('./memory-cipher.ts');
  return { agent, cipher: new MemoryCipher(key, ownerPubkey ?? agent) };
}

async function loadEvents(
  { call }: Caller,
  { agent, cipher }: AgentCipher,
  slug: string | undefined,
): Promise<NostrEvent[]> {
  const all: NostrEvent[] = [];
  for (let afterSeq: number | null = 0; afterSeq !== null; ) {
    const page: Output<'memory.list'> = await call('memory.list', { agent, d: slug && cipher.address(slug), afterSeq });
    all.push(...page.events);
    afterSeq = page.next;
  }
  return all;
}

/** Memory access for a caller that has the agent's key or the owner's. */
export const memoryRoute = (caller: Caller): MemoryRoute => ({
  async recall({ agent, slug }) {
    const target = await loadAgentCipher(caller, agent);
    const entries = new Map<string, MemoryEntry>();
    for (const event of await loadEvents(caller, target, slug)) {
      const note = target.cipher.open(event);
      if (!note || (slug !== undefined && note.slug !== slug)) continue;
      const by = event.pubkey === target.agent ? 'agent' : 'owner';
      if (note.value === null) entries.delete(note.slug);
      else entries.set(note.slug, { slug: note.slug, value: note.value, at: event.created_at * SECOND, by });
    }
    return [...entries.values()];
  },

  async memorize({ agent, ...note }) {
    const target = await loadAgentCipher(caller, agent);
    const template = target.cipher.seal(note);
    const earlier = await loadEvents(caller, target, note.slug);
    const isWrittenByOwner = target.agent !== caller.key.pubkey && note.value !== null;
    if (isWrittenByOwner && (await caller.call('agents.get', { name: target.agent })).type === 'outside') {
      const cause = 'An outside agent reads only the memory that it wrote itself.';
      throw new WilcoError('user_error', `${cause} Ask it to remember this.`);
    }
    // Date it after all earlier versions. Of two versions with the same second, the relay might keep either.
    const at = Math.max(caller.now(), ...earlier.map(({ created_at }) => (created_at + 1) * SECOND));
    await caller.call('publish', { event: caller.key.sign(template, at) });
  },
});
