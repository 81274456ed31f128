import { bytesToHex, hexToBytes, randomBytes } from '@noble/hashes/utils.js';
import { decode, nsecEncode } from 'nostr-tools/nip19';
import { publicKeyOf, sign, verify } from '#crypto';
import { WilcoError } from './errors.ts';
import { eventId, type NostrEvent, type Template } from './event.ts';
import { toSeconds } from './time.ts';

/** A secret signing key. It never appears in a log or in JSON by accident. */
export class Key {
  readonly #secret: Uint8Array;
  readonly pubkey: string;

  private constructor(secret: Uint8Array) {
    this.#secret = secret;
    this.pubkey = bytesToHex(publicKeyOf(secret));
  }

  static generate(): Key {
    return new Key(randomBytes(32));
  }

  /** Reads an `nsec` or 64 hex digits. `source` names where the text came from, since the error must not quote it. */
  static parse(text: string, source = 'The key'): Key {
    const typed = text.trim().toLowerCase();
    try {
      return new Key(typed.startsWith('nsec1') ? decode(typed as `nsec1${string}`).data : hexToBytes(typed));
    } catch {
      const found = typed.startsWith('npub1') ? 'is a public key' : 'is not a secret key';
      throw new WilcoError('key_error', `${source} ${found}. Give an nsec1… key or 64 hex digits.`);
    }
  }

  exportNsec(): string {
    return nsecEncode(this.#secret);
  }

  exportBytes(): Uint8Array {
    return this.#secret.slice();
  }

  signDigest(digest: string): string {
    return bytesToHex(sign(hexToBytes(digest), this.#secret));
  }

  sign({ kind, tags, content }: Template, now: number): NostrEvent {
    const unsigned = { pubkey: this.pubkey, created_at: toSeconds(now), kind, tags, content };
    const id = eventId(unsigned);
    return { id, ...unsigned, sig: this.signDigest(id) };
  }
}

export const verifyDigest = (sig: string, digest: string, pubkey: string): boolean =>
  verify(hexToBytes(sig), hexToBytes(digest), hexToBytes(pubkey));

export const verifyEvent = (event: NostrEvent): boolean =>
  eventId(event) === event.id && verifyDigest(event.sig, event.id, event.pubkey);

export const randomHex = (bytes: number): string => bytesToHex(randomBytes(bytes));

/** A version 4 UUID. Browsers offer `crypto.randomUUID` only over HTTPS and on localhost. */
export const randomUuid = (): string =>
  randomHex(16).replace(
    /^(.{8})(.{4}).(.{3})(.)(.{3})/,
    (_, a, b, c, variant: string, d) => `${a}-${b}-4${c}-${'89ab'[Number.parseInt(variant, 16) % 4]}${d}-`,
  );
