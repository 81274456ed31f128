// Encrypts memory in Buzz's format: NIP-44 between an agent and its owner, with a `d` tag that hides the slug.
import { hmac } from '@noble/hashes/hmac.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { decrypt, encrypt, getConversationKey } from 'nostr-tools/nip44';
import { z } from 'zod';
import { WilcoError } from '../protocol/errors.ts';
import { byteLength, type NostrEvent, type Template, tagValue } from '../protocol/event.ts';
import type { Key } from '../protocol/keys.ts';
import { Kind } from '../protocol/kinds.ts';
import { limits } from '../protocol/limits.ts';
import { CORE_SLUG, isSlug } from '../protocol/memory.ts';

/** A null value means that the entry was removed. */
export interface MemoryItem {
  slug: string;
  value: string | null;
}

const noteSchema = z.union([
  z
    .object({ slug: z.literal(CORE_SLUG), profile: z.string() })
    .transform(({ slug, profile }) => ({ slug, value: profile || null })),
  z.object({ slug: z.string().startsWith('mem/').refine(isSlug), value: z.string().nullable() }),
]);

/** Shared secrets, cached by pair of keys. Deriving a secret takes milliseconds, and a host needs it for every turn. */
const secrets = new Map<string, Uint8Array>();

export class MemoryCipher {
  readonly #secret: Uint8Array;
  readonly #own: string;
  readonly #other: string;

  /** One key is the agent's and the other is its owner's, in either order. */
  constructor(key: Key, other: string) {
    this.#secret = secrets.get(key.pubkey + other) ?? getConversationKey(key.exportBytes(), other);
    secrets.set(key.pubkey + other, this.#secret);
    this.#own = key.pubkey;
    this.#other = other;
  }

  isPartyTo(event: NostrEvent): boolean {
    const parties = [event.pubkey, tagValue(event, 'p')];
    return parties.includes(this.#own) && parties.includes(this.#other);
  }

  address(slug: string): string {
    return bytesToHex(hmac(sha256, this.#secret, utf8ToBytes(`agent-memory/v1/d-tag\0${slug}`)));
  }

  seal({ slug, value }: MemoryItem): Template {
    const json = JSON.stringify(slug === CORE_SLUG ? { slug, profile: value ?? '' } : { slug, value });
    if (byteLength(json) > limits.memoryBytes) {
      const cause = `That entry is ${byteLength(json)} bytes, and the limit is ${limits.memoryBytes}.`;
      throw new WilcoError('user_error', `${cause} Shorten it, or divide it among several slugs.`);
    }
    const tags = [
      ['d', this.address(slug)],
      ['p', this.#other],
    ];
    return { kind: Kind.memory, tags, content: encrypt(json, this.#secret) };
  }

  /**
   * Null if the event is not a valid entry. Any client with either key can store such an event, and it must not break
   * the other entries.
   */
  open(event: NostrEvent): MemoryItem | null {
    try {
      const note = noteSchema.parse(JSON.parse(decrypt(event.content, this.#secret)));
      return this.address(note.slug) === tagValue(event, 'd') ? note : null;
    } catch {
      return null;
    }
  }
}
