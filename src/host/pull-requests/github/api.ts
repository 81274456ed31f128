// Reads and writes the resources of one repository: with a token, with ETags, page by page, and validated.
import { LRUCache } from 'lru-cache';
import type { z } from 'zod';
import type { ApiRequest, Connection } from './connection.ts';
import { missingToken, RefusedError, type Reply, tooLong, unreadable } from './problems.ts';
import { fullName, type Repository } from './sites.ts';
import type { Token } from './token.ts';

export interface Resource {
  /** Below the repository's address, with any query. */
  path: string;
  /** Completes "Wilco cannot …", and is followed by the repository's name. */
  action: string;
  /** Never answered from a cache. */
  isFresh?: boolean;
  /** A 404 is no reason to doubt the token. */
  mayBeMissing?: boolean;
}

interface Page<Value> {
  value: Value;
  next: string | undefined;
}

/** `value` is JSON with only the fields that a schema kept, which is a small part of what GitHub sends. */
type CachedPage = Page<string> & { etag: string };

const PAGE_SIZE = 100;
const MAX_PAGES = 100;
const MAX_CACHED_CHARACTERS = 16_000_000;

/** What outlasts a poll, for one GitHub. */
export class ApiCache {
  readonly pages = new LRUCache<string, CachedPage>({
    max: 5000,
    maxSize: MAX_CACHED_CHARACTERS,
    sizeCalculation: ({ value }, url) => value.length + url.length,
  });
  /** By repository, because git's credential helper can have an account for each. */
  readonly tokens = new LRUCache<string, Token>({ max: 1000 });
}

function nextPageOf({ headers }: Reply, url: string): string | undefined {
  const link = /<([^<>]+)>\s*;\s*rel="next"/.exec(String(headers.link))?.[1];
  return link && URL.canParse(link, url) ? new URL(link, url).href : undefined;
}

export class RepositoryApi {
  readonly repository: Repository;
  readonly #connection: Connection;
  readonly #cache: ApiCache;
  readonly #findToken: () => Promise<Token | undefined>;

  constructor(
    repository: Repository,
    connection: Connection,
    cache: ApiCache,
    findToken: () => Promise<Token | undefined>,
  ) {
    this.repository = repository;
    this.#connection = connection;
    this.#cache = cache;
    this.#findToken = findToken;
  }

  async get<Value>(resource: Resource, schema: z.ZodType<Value>): Promise<Value> {
    return (await this.#readPage(resource, this.#urlOf(resource), schema, () => false)).value;
  }

  /** Every item of every page. */
  async list<Body, Item>(
    resource: Resource,
    schema: z.ZodType<Body>,
    itemsOf: (body: Body) => Item[],
  ): Promise<Item[]> {
    const isFull = (body: Body): boolean => itemsOf(body).length >= PAGE_SIZE;
    const items: Item[] = [];
    let url: string | undefined =
      `${this.#urlOf(resource)}${resource.path.includes('?') ? '&' : '?'}per_page=${PAGE_SIZE}`;
    for (let pages = 0; url; pages++) {
      if (pages === MAX_PAGES) throw tooLong(this.#connection.site, this.#describe(resource), MAX_PAGES * PAGE_SIZE);
      const page: Page<Body> = await this.#readPage(resource, url, schema, isFull);
      items.push(...itemsOf(page.value));
      url = page.next;
    }
    return items;
  }

  async post<Value>(resource: Resource, body: object, schema: z.ZodType<Value>): Promise<Value> {
    return this.#parse(schema, await this.#send(resource, { url: this.#urlOf(resource), body }));
  }

  async download(resource: Resource, readFile: NonNullable<ApiRequest['readFile']>): Promise<void> {
    await this.#send(resource, { url: this.#urlOf(resource), readFile });
  }

  /** How long ago one of GitHub's timestamps was, by its own clock. Null if there is none. */
  ageOf(timestamp: string | null | undefined): number | null {
    const at = Date.parse(timestamp ?? '');
    return Number.isNaN(at) ? null : this.#connection.now() - at;
  }

  #urlOf({ path }: Resource): string {
    return `${this.#connection.site.api}/repos/${fullName(this.repository)}${path}`;
  }

  #describe({ action }: Resource): string {
    return `${action} ${fullName(this.repository)}`;
  }

  #parse<Value>(schema: z.ZodType<Value>, { data }: Reply): Value {
    const parsed = schema.safeParse(data);
    if (!parsed.success) throw unreadable(this.#connection.site);
    return parsed.data;
  }

  async #readPage<Value>(
    resource: Resource,
    url: string,
    schema: z.ZodType<Value>,
    isFull: (value: Value) => boolean,
  ): Promise<Page<Value>> {
    const { pages } = this.#cache;
    const cached = pages.get(url);
    const headers: ApiRequest['headers'] = cached ? { 'if-none-match': cached.etag } : { 'cache-control': 'no-cache' };
    const reply = await this.#send(resource, { url, headers });
    const next = nextPageOf(reply, url);
    if (cached && reply.status === 304)
      return { value: schema.parse(JSON.parse(cached.value)), next: next ?? cached.next };

    const value = this.#parse(schema, reply);
    const { etag } = reply.headers;
    // A full last page keeps its ETag when a page is added after it, and a 304 need not have the new link.
    const isCacheable = !resource.isFresh && (next !== undefined || !isFull(value));
    if (isCacheable && typeof etag === 'string') pages.set(url, { etag, next, value: JSON.stringify(value) });
    else pages.delete(url);
    return { value, next };
  }

  async #send(resource: Resource, request: ApiRequest): Promise<Reply> {
    const { site } = this.#connection;
    const { tokens } = this.#cache;
    const key = fullName(this.repository);
    const known = tokens.get(key);
    let token = known ?? (await this.#findToken());
    if (!token) throw missingToken(site);
    tokens.set(key, token);

    let reply = await this.#connection.send(request, token.value);
    if (known && reply.status === 401) {
      const renewed = await this.#findToken();
      if (renewed && renewed.value !== known.value) {
        token = renewed;
        tokens.set(key, token);
        reply = await this.#connection.send(request, token.value);
      }
    }
    if (reply.status < 400) return reply;
    // The owner's fix may be to log in as someone else, which leaves this token valid.
    if (reply.status !== 404 || !resource.mayBeMissing) tokens.delete(key);
    throw new RefusedError(site, token, this.#describe(resource), reply);
  }
}
