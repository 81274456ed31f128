// One agent's memory, for that agent or its owner.

import { didYouMean } from '../protocol/did-you-mean.ts';
import { WilcoError } from '../protocol/errors.ts';
import type { NostrEvent } from '../protocol/event.ts';
import { verifyHistory } from '../protocol/key-history.ts';
import type { Key } from '../protocol/keys.ts';
import { limits } from '../protocol/limits.ts';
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

export interface Caller extends Pick<Route, 'call' | 'now'> {
  key: Key;
  /**
   * For an agent: the keys of its owner's that it trusts, oldest first. They never come from the relay alone, which
   * could name its own key to encrypt to. Undefined for a person.
   */
  ownerKeys: (() => Promise<string[]> | string[]) | undefined;
  /** All events under some `d` tags, if the caller has them already. An entry that these cover needs no request. */
  preloaded?: { addresses: string[]; events: NostrEvent[] };
}

/** An entry is encrypted between the agent and whichever key its owner had when it was written. */
interface AgentMemory {
  agent: string;
  /** One for each of the owner's keys, oldest first. */
  ciphers: MemoryCipher[];
  /** New entries use this one. */
  newest: MemoryCipher;
}

interface StoredItem extends MemoryItem {
  event: NostrEvent;
  cipher: MemoryCipher;
}

async function openAgentMemory({ call, key, ownerKeys }: Caller, name: string | undefined): Promise<AgentMemory> {
  if (name === undefined && !ownerKeys)
    throw new WilcoError(
      'user_error',
      'Only agents have memory. Name one of your agents, as in `wilco mem ls --agent NAME`.',
    );
  const agent = name === undefined ? key.pubkey : (await call('agents.get', { name })).pubkey;
  // Imported lazily, because they load an elliptic-curve library that nothing else needs.
  const [{ MemoryCipher }, { openSealedKeys }] = await Promise.all([
    import('./memory-cipher.ts'),
    import('./sealed-keys.ts'),
  ]);
  const ciphers = ownerKeys
    ? (await ownerKeys()).map((owner) => new MemoryCipher(key, owner))
    : openSealedKeys(key, (await call('keys.get', {})).sealedKeys)
        .reverse()
        .map((own) => new MemoryCipher(own, agent));
  return { agent, ciphers, newest: ciphers.at(-1) as MemoryCipher };
}

async function loadEvents(
  { call, preloaded }: Caller,
  { agent, ciphers }: AgentMemory,
  slug: string | undefined,
): Promise<NostrEvent[]> {
  const addresses = slug ? ciphers.map((cipher) => cipher.address(slug)) : [];
  if (slug && preloaded && addresses.every((it) => preloaded.addresses.includes(it))) return preloaded.events;
  const d = addresses.length === 1 ? addresses[0] : undefined;
  const all: NostrEvent[] = [];
  for (let afterSeq: number | null = 0; afterSeq !== null; ) {
    const page: Output<'memory.list'> = await call('memory.list', { agent, d, afterSeq });
    all.push(...page.events);
    afterSeq = page.next;
  }
  return all;
}

/** Every stored version of every entry, or of one, in the order in which the relay stored them. */
async function loadVersions(caller: Caller, memory: AgentMemory, slug?: string): Promise<StoredItem[]> {
  return (await loadEvents(caller, memory, slug)).flatMap((event) => {
    const cipher = memory.ciphers.find((it) => it.isPartyTo(event));
    const item = cipher?.open(event);
    return cipher && item && (slug === undefined || item.slug === slug) ? [{ ...item, event, cipher }] : [];
  });
}

const newestVersions = (versions: StoredItem[]): StoredItem[] => [
  ...new Map(versions.map((it) => [it.slug, it])).values(),
];

async function save(caller: Caller, memory: AgentMemory, item: MemoryItem, earlier: StoredItem[]): Promise<void> {
  // Date it after all earlier versions. Of two versions with the same second, the relay might keep either.
  // A date that it would refuse is from before its clock was set back, and such a version gives way to any other.
  const now = caller.now();
  const dates = earlier.map(({ event }) => (event.created_at + 1) * SECOND);
  const at = Math.max(now, ...dates.filter((date) => date - now <= limits.eventClockSeconds * SECOND));
  const replaces = earlier.flatMap(({ cipher, event }) => (cipher === memory.newest ? [] : [['replaces', event.id]]));
  const { tags, ...template } = memory.newest.seal(item);
  await caller.call('publish', { event: caller.key.sign({ ...template, tags: [...tags, ...replaces] }, at) });
}

/** Memory access for a caller that has the agent's key or the owner's. */
export const memoryRoute = (caller: Caller): MemoryRoute => ({
  async recall({ agent, slug }) {
    const memory = await openAgentMemory(caller, agent);
    return newestVersions(await loadVersions(caller, memory, slug)).flatMap(({ slug, value, event }) => {
      const by = event.pubkey === memory.agent ? 'agent' : 'owner';
      return value === null ? [] : [{ slug, value, at: event.created_at * SECOND, by }];
    });
  },

  async memorize({ agent, ...item }) {
    const memory = await openAgentMemory(caller, agent);
    const earlier = await loadVersions(caller, memory, item.slug);
    const isByOwnerOfOutsideAgent =
      memory.agent !== caller.key.pubkey &&
      (await caller.call('agents.get', { name: memory.agent })).type === 'outside';
    if (isByOwnerOfOutsideAgent && item.value !== null) {
      const cause = 'An outside agent reads only the memory that it wrote itself.';
      throw new WilcoError('user_error', `${cause} Ask it to remember this.`);
    }
    await save(caller, memory, item, earlier);
  },
});

/** For an agent: encrypts every entry to its owner's newest key, which after a reset can open no earlier one. */
export async function reencryptMemory(caller: Caller): Promise<void> {
  const memory = await openAgentMemory(caller, undefined);
  const versions = await loadVersions(caller, memory);
  for (const { slug, value, cipher } of newestVersions(versions)) {
    const earlier = versions.filter((it) => it.slug === slug);
    if (cipher !== memory.newest && value !== null) await save(caller, memory, { slug, value }, earlier);
  }
}

/** For an agent that has its own key: its attester, and the keys that signed changes connect to that one. */
export async function keysOfAttester(call: Route['call'], attester: string): Promise<string[]> {
  const { history } = await call('keys.get', {});
  const keys = verifyHistory(history);
  if (!keys?.sinceReset.includes(attester)) return [attester];
  // Buzz's clients read only what is encrypted to the attester, so new entries stay with that key.
  return [...keys.sinceReset.filter((key) => key !== attester), attester];
}
