// Sends requests to one GitHub: one at a time, within its rate limits, and with the token only to its own origin.
import { Octokit } from '@octokit/core';
import { RequestError } from '@octokit/request-error';
import { LRUCache } from 'lru-cache';
import { HOUR, SECOND } from '../../../protocol/time.ts';
import type { Clock } from '../../core/clock.ts';
import { OneAtATimeByKey } from '../../core/one-at-a-time.ts';
import { Pause } from './pause.ts';
import {
  notInStorage,
  type Reply,
  sentElsewhere,
  serverError,
  storageOutage,
  timedOut,
  unreachable,
  unreadable,
} from './problems.ts';
import type { Site } from './sites.ts';

export interface ApiRequest {
  url: string;
  /** Makes it a POST. */
  body?: object;
  headers?: Record<string, string>;
  /** Gets the text of a file as it arrives, in place of the reply's `data`. */
  readFile?: (text: AsyncIterable<string>) => Promise<void>;
}

const API_VERSION = '2022-11-28';
/** GitHub itself gives up on a request after 10 seconds. */
const TIMEOUT_MS = 20 * SECOND;
const FILE_TIMEOUT_MS = 60 * SECOND;
const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 307, 308];
const NEVER = new AbortController().signal;

export class Connection {
  readonly site: Site;
  readonly #clock: Clock;
  readonly #pause: Pause;
  readonly #queue = new OneAtATimeByKey();
  readonly #octokit = new Octokit({ userAgent: 'wilco' });
  /** Where a renamed repository is now. It expires, because a new repository can take the old name. */
  readonly #moved = new LRUCache<string, string>({ max: 1000, ttl: HOUR });
  #time: number | undefined;

  constructor(site: Site, clock: Clock) {
    this.site = site;
    this.#clock = clock;
    this.#pause = new Pause(site, clock);
  }

  /** GitHub's time as of its last reply. Its timestamps are compared with this, since the host's clock may be wrong. */
  now(): number {
    return this.#time ?? Date.now();
  }

  /** Rejects for a rate limit or an outage. Any other refusal is a reply. */
  send(request: ApiRequest, token: string): Promise<Reply> {
    return this.#queue.run(this.site.api, NEVER, async () => {
      const timeout = new AbortController();
      const cancel = this.#clock.after(request.readFile ? FILE_TIMEOUT_MS : TIMEOUT_MS, () => timeout.abort());
      try {
        return await this.#follow(request, token, timeout.signal);
      } finally {
        cancel();
      }
    });
  }

  async #follow(request: ApiRequest, token: string, signal: AbortSignal): Promise<Reply> {
    const api = new URL(this.site.api);
    let url = new URL(this.#moved.get(request.url) ?? request.url);
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const isApi = url.origin === api.origin;
      // A log is kept in storage elsewhere, at a signed address that needs no token.
      const isStorage = request.readFile && ['https:', api.protocol].includes(url.protocol);
      if (!isApi && !isStorage) throw sentElsewhere(this.site, url);

      this.#pause.throwIfPaused();
      const reply = await this.#exchange(url, request, isApi ? token : undefined, signal);
      if (isApi) this.#noteReply(reply);
      else if (reply.status >= 400) throw reply.status < 500 ? notInStorage(this.site) : storageOutage(this.site);
      if (reply.status >= 500) throw this.#pause.noteOutage(serverError(this.site));
      if (!REDIRECTS.includes(reply.status)) return reply;

      const { location } = reply.headers;
      if (typeof location !== 'string' || !URL.canParse(location, url.href)) break;
      url = new URL(location, url);
      const isPermanent = redirects === 0 && reply.status === 301 && url.origin === api.origin;
      if (isPermanent) this.#moved.set(request.url, url.href);
    }
    throw unreadable(this.site);
  }

  #noteReply(reply: Reply): void {
    this.#time = Date.parse(String(reply.headers.date)) || undefined;
    this.#pause.noteReply(reply);
  }

  /** `token` is undefined for a request to storage. */
  async #exchange(url: URL, request: ApiRequest, token: string | undefined, signal: AbortSignal): Promise<Reply> {
    const { body, headers, readFile } = request;
    try {
      const reply: Reply = await this.#octokit.request({
        method: body ? 'POST' : 'GET',
        url: url.href,
        headers: token ? { ...headers, authorization: `Bearer ${token}`, 'x-github-api-version': API_VERSION } : {},
        ...(body && { data: body }),
        request: { signal, redirect: 'manual', parseSuccessResponseBody: !readFile },
      });
      if (reply.data instanceof ReadableStream)
        await (reply.status === 200
          ? readFile?.(reply.data.pipeThrough(new TextDecoderStream()))
          : reply.data.cancel());
      // Octokit passes off a body that was cut short as an empty one.
      signal.throwIfAborted();
      return reply;
    } catch (error) {
      if (error instanceof RequestError && error.response) return error.response;
      if (!token) throw storageOutage(this.site);
      throw this.#pause.noteOutage(signal.aborted ? timedOut(this.site) : unreachable(this.site, error));
    }
  }
}
