// Establishes which key a client has, by NIP-42, NIP-98, Blossom or a bearer token. `admit` checks whether they are let in.

import { createHmac, timingSafeEqual } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { z } from 'zod';
import { firstIssue, Refusal } from '../../protocol/errors.ts';
import { eventSchema, jsonOf, type NostrEvent, tagValue, tagValues } from '../../protocol/event.ts';
import type { Key } from '../../protocol/keys.ts';
import { Kind } from '../../protocol/kinds.ts';
import { limits } from '../../protocol/limits.ts';
import { formatSpan, isWithin, MINUTE, SECOND } from '../../protocol/time.ts';
import type { Store } from '../../store/store.ts';
import type { Addresses } from './addresses.ts';
import type { Schnorr } from './schnorr.ts';

const TOKEN_TTL_MS = 10 * MINUTE;
const BLOSSOM_MAX_AGE_SECONDS = 600;
/** After this long a signature is refused as too old, so its use need not be remembered any longer. */
const SIGNATURE_TTL_MS = (2 * limits.authClockSeconds + 10) * SECOND;

/** Describes how far off an event's timestamp is, or returns null if it is within `seconds` of now. */
export function describeClockSkew({ created_at }: NostrEvent, now: number, seconds: number): string | null {
  const ahead = created_at * SECOND - now;
  if (Math.abs(ahead) <= seconds * SECOND) return null;
  return `the signing clock is ${formatSpan(Math.abs(ahead))} ${ahead > 0 ? 'ahead of' : 'behind'} the relay's, but must be within ${seconds} s of it`;
}

/** Parses the event in an Authorization header. Node's base64 decoder also accepts base64url. */
export const parseAuthEvent = (encoded: string): z.ZodSafeParseResult<NostrEvent> =>
  jsonOf(eventSchema).safeParse(Buffer.from(encoded, 'base64').toString());

export class Authenticator {
  readonly #schnorr: Schnorr;
  readonly #addresses: Addresses;
  readonly #peers: Store['peers'];
  readonly #now: () => number;
  readonly #tokenSecret: Buffer;
  /** The NIP-98 events that have been used. It has `maxSize`, because `max` would allocate all slots up front. */
  readonly #usedIds = new LRUCache<string, true>({ maxSize: 200_000, sizeCalculation: () => 1, ttl: SIGNATURE_TTL_MS });

  /** Each restored log has a secret of its own, so a token from the old machine is refused, even a newly made one. */
  constructor(key: Key, store: Store, restoredLogSecret: string | null, schnorr: Schnorr, addresses: Addresses) {
    const { head, peers } = store;
    this.#now = () => store.now();
    this.#peers = peers;
    this.#schnorr = schnorr;
    this.#addresses = addresses;
    this.#tokenSecret = createHmac('sha256', key.exportBytes())
      .update(`bearer:${restoredLogSecret ?? head.log_id}`)
      .digest();
  }

  /** NIP-42. */
  async verifySocket(event: NostrEvent, { challenge, host }: { challenge: string; host: string }): Promise<void> {
    const problem =
      (event.kind !== Kind.socketAuth && `the event's kind is not ${Kind.socketAuth}`) ||
      (tagValue(event, 'challenge') !== challenge && "the challenge is not this socket's") ||
      (!this.#addresses.matchesSignedUrl(tagValue(event, 'relay'), { host, path: '' }) &&
        `the relay tag does not name ws://${host}`) ||
      (await this.#findProblem(event));
    if (problem) throw new Refusal('auth-required', `verification failed: ${problem}`);
  }

  /** NIP-98. The caller checks the `payload` tag once it has read the body. */
  async verifyHttp(encoded: string, request: { host: string; path: string; method: string }): Promise<NostrEvent> {
    const parsed = parseAuthEvent(encoded);
    if (!parsed.success) throw new Refusal('auth-required', `NIP-98: ${firstIssue(parsed.error)}`);
    const event = parsed.data;
    const problem =
      (event.kind !== Kind.httpAuth && `the event's kind is not ${Kind.httpAuth}`) ||
      (tagValue(event, 'method')?.toUpperCase() !== request.method && `the method tag is not ${request.method}`) ||
      (!this.#addresses.matchesSignedUrl(tagValue(event, 'u'), request) &&
        "the u tag is not this request's URL; behind a proxy, run `wilco up --url URL`");
    if (problem) throw new Refusal('auth-required', `NIP-98: ${problem}`);
    const skew = describeClockSkew(event, this.#now(), limits.authClockSeconds);
    if (skew) throw new Refusal('auth-required', `NIP-98: ${skew}`, undefined, { reason: 'clock' });
    if (!(await this.#schnorr.verify(event))) throw new Refusal('auth-required', 'NIP-98: bad id or signature');
    if (await this.#isFirstUse(event.id)) return event;
    throw new Refusal('auth-required', 'NIP-98: replay detected', undefined, { reason: 'replayed' });
  }

  /** Blossom. The event may be reused until it expires. The caller checks its `x` tags. */
  async verifyBlossom(event: NostrEvent, { verb, host }: { verb: 'upload' | 'get'; host: string }): Promise<void> {
    const now = this.#now();
    const servers = tagValues(event, 'server').map((server) => server.replace(/^\w+:\/\/|\/$/g, '').toLowerCase());
    const ours = [host, new URL(this.#addresses.url).host].flatMap((it) => [it, it.replace(/:\d+$/, '')]);
    const problem =
      (!tagValues(event, 't').includes(verb) && `the t tag is not ${verb}`) ||
      (!(Number(tagValue(event, 'expiration')) * SECOND > now) && 'the expiration tag is missing or past') ||
      (servers.length > 0 && !servers.some((it) => ours.includes(it)) && `no server tag names ${host}`) ||
      describeClockSkew(
        event,
        now,
        event.created_at * SECOND > now ? limits.authClockSeconds : BLOSSOM_MAX_AGE_SECONDS,
      ) ||
      (!(await this.#schnorr.verify(event)) && 'bad id or signature');
    if (problem) throw new Refusal('auth-required', `Blossom: ${problem}`);
  }

  issueToken(pubkey: string): { token: string; expiresAt: number } {
    const expiresAt = this.#now() + TOKEN_TTL_MS;
    return { token: this.#signToken(pubkey, String(expiresAt)), expiresAt };
  }

  /** Returns the public key that a bearer token was issued to. */
  verifyBearer(token: string): string {
    const [pubkey = '', expiresAt = ''] = token.split('.');
    const [given, expected] = [Buffer.from(token), Buffer.from(this.#signToken(pubkey, expiresAt))];
    const isCurrent = isWithin(TOKEN_TTL_MS, Number(expiresAt) - TOKEN_TTL_MS, this.#now());
    if (given.length === expected.length && timingSafeEqual(given, expected) && isCurrent) return pubkey;
    throw new Refusal(
      'auth-required',
      'the token has expired or is not from this relay',
      'Get a new one from the token operation.',
    );
  }

  async #isFirstUse(id: string): Promise<boolean> {
    if (this.#usedIds.has(id)) return false;
    this.#usedIds.set(id, true);
    return this.#peers?.recordSignature(id, SIGNATURE_TTL_MS) ?? true;
  }

  #signToken(pubkey: string, expiresAt: string): string {
    const payload = `${pubkey}.${expiresAt}`;
    return `${payload}.${createHmac('sha256', this.#tokenSecret).update(payload).digest('base64url')}`;
  }

  async #findProblem(event: NostrEvent): Promise<string | null> {
    const clock = describeClockSkew(event, this.#now(), limits.authClockSeconds);
    return clock ?? ((await this.#schnorr.verify(event)) ? null : 'bad id or signature');
  }
}
