import { utf8ToBytes } from '@noble/hashes/utils.js';
import { base64 } from '@scure/base';
import { post } from '#network';
import type { AuthTag } from '../protocol/attestation.ts';
import { errorBodySchema, messageOf, WilcoError } from '../protocol/errors.ts';
import { digest, jsonOf } from '../protocol/event.ts';
import { API_PATH, TIME_HEADER } from '../protocol/http.ts';
import { type Key, randomHex } from '../protocol/keys.ts';
import { Kind } from '../protocol/kinds.ts';
import { httpUrl } from '../protocol/links.ts';
import type { Output } from '../protocol/operations/index.ts';
import { MINUTE, SECOND } from '../protocol/time.ts';
import { DEFAULT_REPEAT, type RepeatPolicy, replyLostError, sendWithFailover, UnavailableError } from './failover.ts';

export interface Credentials {
  url: string;
  key: Key;
  authTag?: AuthTag;
}

export interface RequestOptions {
  headers?: Record<string, string>;
  /** The total for all copies of the request. */
  timeoutMs?: number;
  /** Without this, a request is sent once. */
  repeat?: RepeatPolicy;
}

export interface TransferRequest {
  method: 'GET' | 'PUT';
  headers: Record<string, string>;
  body?: Blob;
  signal?: AbortSignal;
  /** Replaces `fetch`, which cannot report an upload's progress to a web page. */
  send?: (url: string, request: Omit<TransferRequest, 'send'>) => Promise<Response>;
}

interface CopyOptions extends Pick<RequestOptions, 'headers'> {
  signal: AbortSignal;
}

/** Matches the time that Node's HTTP server allows the relay for one request. */
const TRANSFER_TIMEOUT_MS = 5 * MINUTE;
const SLOW_BYTES_PER_SECOND = 8000;

/** If the local clock is this far from the relay's, that may be why a signature was refused. */
const MAX_CLOCK_SKEW_MS = 30 * SECOND;
/** One for an expired token or a wrong clock, and one in case the relay's clock jumps meanwhile. */
const MAX_RESENDS = 2;

/** Sends signed HTTP requests to one relay, and tracks that relay's clock. */
export class Transport {
  readonly url: string;
  readonly credentials: Credentials;
  #skew = 0;
  #token: Output<'token'> | undefined;
  #requests = 0;

  constructor(credentials: Credentials) {
    this.credentials = credentials;
    this.url = httpUrl(credentials.url);
  }

  /** The relay's time, estimated from its replies. */
  now(): number {
    return Date.now() + this.#skew;
  }

  /** `body` is a function, because signed events must be signed again if the local clock turns out to be wrong. */
  async post<Result>(path: string, body: () => unknown, options: RequestOptions = {}): Promise<Result> {
    // Signing takes milliseconds, so a client that keeps calling switches to a token.
    if (++this.#requests > 4) await this.#ensureToken(options);
    return this.#send(path, body, options, this.#token?.token);
  }

  /**
   * Uploads or downloads a file. It uses a token, because a signature would need the file's hash first. `read` is
   * called with a successful response.
   */
  async transfer<Result>(
    path: string,
    { send = fetch, signal, headers, ...request }: TransferRequest,
    read: (response: Response) => Promise<Result>,
  ): Promise<Result> {
    await this.#ensureToken();
    const limit = AbortSignal.any([AbortSignal.timeout(TRANSFER_TIMEOUT_MS), ...(signal ? [signal] : [])]);
    const copy = async (copySignal: AbortSignal): Promise<Response> => {
      const response = await send(this.url + path, {
        ...request,
        signal: AbortSignal.any([limit, copySignal]),
        headers: { ...headers, authorization: `Bearer ${this.#token?.token}` },
      });
      if (response.status >= 500) throw this.#refusal(response.status, await response.text());
      return response;
    };
    // An upload may be slow for good reasons, so a second copy waits until even a slow link would have sent the first.
    const sendingMs = ((request.body?.size ?? 0) / SLOW_BYTES_PER_SECOND) * SECOND;
    const repeat = { ...DEFAULT_REPEAT, afterMs: DEFAULT_REPEAT.afterMs + sendingMs };
    const attempt = (): Promise<Response> => sendWithFailover(copy, repeat, limit);
    try {
      let response = await attempt();
      if (response.status === 401) response = await this.signIn().then(attempt);
      if (response.ok && response.headers.has(TIME_HEADER)) return await read(response);
      throw this.#refusal(response.status, await response.text());
    } catch (error) {
      throw error instanceof WilcoError || signal?.aborted ? error : this.#unreachable(error);
    }
  }

  async #ensureToken({ timeoutMs, repeat }: RequestOptions = {}): Promise<void> {
    if ((this.#token?.expiresAt ?? 0) < this.now() + MINUTE) await this.signIn(timeoutMs, repeat);
  }

  /** Exchanges a signature for a token. Throws if the key is not admitted to the workspace. */
  async signIn(timeoutMs?: number, repeat = DEFAULT_REPEAT): Promise<void> {
    this.#token = await this.#send<Output<'token'>>(`${API_PATH}/token`, () => ({}), { timeoutMs, repeat }, undefined);
  }

  #send<Result>(
    path: string,
    body: () => unknown,
    { headers, repeat, timeoutMs = 30 * SECOND }: RequestOptions,
    token: string | undefined,
  ): Promise<Result> {
    const copy = (signal: AbortSignal): Promise<Result> => this.#sendCopy(path, body, { headers, signal }, token);
    const deadline = AbortSignal.timeout(timeoutMs);
    return repeat ? sendWithFailover(copy, repeat, deadline) : copy(deadline);
  }

  async #sendCopy<Result>(
    path: string,
    body: () => unknown,
    options: CopyOptions,
    token: string | undefined,
    resends = MAX_RESENDS,
  ): Promise<Result> {
    // This changes if either clock was wrong or jumps, even where both are the same machine's.
    const clockOffset = (): number => this.now() - performance.now();
    const signedWith = clockOffset();
    const reply = await this.#fetch(path, JSON.stringify(body()), options, token);
    if (reply.status === 200 && reply.fromRelay) return JSON.parse(reply.text) as Result;
    const tokenRefused = token !== undefined && reply.status === 401;
    if (tokenRefused) this.#token = undefined;
    // After any other failure the request may have been carried out, and it may not be safe to repeat.
    const wasRefused = reply.fromRelay && reply.status < 500;
    const hasJumped = wasRefused && Math.abs(clockOffset() - signedWith) > MAX_CLOCK_SKEW_MS;
    const refusal = this.#refusal(reply.status, reply.text);
    // The relay's clock may have been corrected between its refusal and its reply.
    const mayPass = tokenRefused || hasJumped || refusal.reason === 'clock';
    if (mayPass && resends > 0) return this.#sendCopy(path, body, options, undefined, resends - 1);
    if (!tokenRefused && !hasJumped) throw refusal;
    // A cluster's nodes do not all learn of a jump at the same moment.
    throw new UnavailableError('relay_error', "The relay's clock is being changed. Try again.");
  }

  #refusal(status: number, text: string): WilcoError {
    const refusal = jsonOf(errorBodySchema).safeParse(text).data;
    if (refusal?.error === 'relay_error' && refusal.retryInMs)
      return new UnavailableError(refusal.error, refusal.message, refusal);
    // Each copy has its own signature, so a replay means that a load balancer sent this copy twice.
    if (refusal?.reason === 'replayed') return replyLostError();
    if (refusal) return new WilcoError(refusal.error, refusal.message, refusal);
    if (status === 413)
      return new WilcoError(
        'user_error',
        `The request is too large for a proxy at ${this.url}. Raise the proxy's body size limit.`,
      );
    if (status >= 502 && status <= 504) {
      const fix = 'Try again, or start it with `wilco up` on its machine.';
      return new UnavailableError(
        'network_error',
        `The relay at ${this.url} is not available (HTTP ${status}). ${fix}`,
      );
    }
    return new WilcoError(
      'network_error',
      `${this.url} answered with HTTP ${status}, and does not look like a Wilco relay.`,
    );
  }

  #unreachable(error: unknown): WilcoError {
    return unreachableError(this.url, error instanceof Error && error.cause ? error.cause : error);
  }

  async #fetch(
    path: string,
    body: string,
    { headers, signal }: CopyOptions,
    token: string | undefined,
  ): Promise<{ status: number; text: string; fromRelay: boolean }> {
    const url = this.url + path;
    const { authTag } = this.credentials;
    try {
      const response = await post(url, {
        body,
        signal,
        headers: {
          'content-type': 'application/json',
          authorization: token ? `Bearer ${token}` : this.#signature(url, body),
          ...(authTag && { 'x-auth-tag': JSON.stringify(authTag) }),
          ...headers,
        },
      });
      const relayTime = Number(response.header(TIME_HEADER));
      if (relayTime > 0) this.#skew = relayTime - Date.now();
      return { status: response.status, text: response.text, fromRelay: relayTime > 0 };
    } catch (error) {
      throw this.#unreachable(error);
    }
  }

  /** The NIP-98 `Authorization` header. */
  #signature(url: string, body: string): string {
    const tags = [
      ['u', url],
      ['method', 'POST'],
      ['payload', digest(body)],
      ['nonce', randomHex(8)],
    ];
    const event = this.credentials.key.sign({ kind: Kind.httpAuth, tags, content: '' }, this.now());
    return `Nostr ${base64.encode(utf8ToBytes(JSON.stringify(event)))}`;
  }
}

export function unreachableError(url: string, cause: unknown): WilcoError {
  const why = messageOf(cause) || 'connection failed';
  const message = `Cannot reach the relay at ${url} (${why}). Start it with \`wilco up\` on its machine.`;
  return new WilcoError('network_error', message, { cause });
}
