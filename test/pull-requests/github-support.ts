// A few of GitHub's habits (ETags and pages) on a server of the test's own, and a clock that only the test moves.
import { createHash } from 'node:crypto';
import type { Clock } from '../../src/host/core/clock.ts';
import type { Forge, RunOwnerProgram } from '../../src/host/pull-requests/forge.ts';
import { GitHubForges } from '../../src/host/pull-requests/github/forges.ts';
import { ProblemError } from '../../src/host/pull-requests/problem.ts';
import { testScope } from '../support/scope.ts';
import { type Answer, type Asked, type Outcome, serve } from './support-server.ts';

export const TOKEN = 'made-up-token';
export const HEAD = 'a'.repeat(40);

export class ManualClock implements Clock {
  #now = 0;
  readonly #timers = new Set<{ due: number; callback: () => void }>();

  now = () => this.#now;

  after(ms: number, callback: () => void) {
    const timer = { due: this.#now + ms, callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  advance(ms: number) {
    this.#now += ms;
    for (const timer of this.#timers) if (timer.due <= this.#now && this.#timers.delete(timer)) timer.callback();
  }
}

export const pull = (more: object = {}) => ({
  number: 1,
  html_url: 'https://github.test/acme/app/pull/1',
  state: 'open',
  merged_at: null,
  merge_commit_sha: 'b'.repeat(40),
  mergeable: null,
  head: { sha: HEAD, ref: 'wilco/work', repo: { full_name: 'acme/app' } },
  base: { ref: 'main' },
  ...more,
});

/** As on GitHub, the ETag covers only the body. The 304 has no `Link`. */
export function withETag({ headers }: Asked, body: unknown, more: Answer['headers'] = {}): Answer {
  const etag = `W/"${createHash('sha1').update(JSON.stringify(body)).digest('hex')}"`;
  return headers['if-none-match'] === etag ? { status: 304, headers: { etag } } : { body, headers: { etag, ...more } };
}

export const paged =
  (items: unknown[], field?: string) =>
  (asked: Asked): Answer => {
    const next = new URL(asked.url);
    const [size, page] = [Number(next.searchParams.get('per_page') ?? 30), Number(next.searchParams.get('page') ?? 1)];
    next.searchParams.set('page', String(page + 1));
    const part = items.slice((page - 1) * size, page * size);
    const link = `<${asked.url}>; rel="prev", <${next}>; rel="next"`;
    return withETag(asked, field ? { [field]: part } : part, page * size < items.length ? { link } : {});
  };

type Route = Answer | ((asked: Asked) => Outcome | Promise<Outcome>);

interface Options {
  env?: NodeJS.ProcessEnv;
  run?: RunOwnerProgram;
  /** The repository that branches are pushed to. */
  push?: string;
}

/** A route's key is its path, less `/api/v3` and `/repos/acme/app`. A test may change `routes` as it goes. */
export async function startApi(routes: Record<string, Route>, options: Options = {}) {
  const { env = { GH_ENTERPRISE_TOKEN: TOKEN }, run = async () => undefined, push = 'acme/app' } = options;
  const keyOf = ({ url }: Asked) => url.pathname.replace(/^\/api\/v3(\/repos\/acme\/app\b(?!-))?/, '');
  const { origin, requests } = await serve(testScope, (asked) => {
    const route = routes[keyOf(asked)] ?? { status: 404, body: { message: 'Not Found' } };
    return typeof route === 'function' ? route(asked) : route;
  });
  const clock = new ManualClock();
  const forges = new GitHubForges({ githubUrl: origin, clock, env });
  return {
    origin,
    host: new URL(origin).host,
    routes,
    requests,
    clock,
    /** Found anew each time, as at each poll. */
    forge: (base = 'acme/app') =>
      forges.find({ base: [`${origin}/${base}.git`], push: [`${origin}/${push}.git`] }, run) as Forge,
    /** The statuses of the requests since the last call whose path has `part` in it. */
    takeStatuses: (part = '') =>
      requests
        .splice(0)
        .filter((asked) => keyOf(asked).includes(part))
        .map(({ status }) => status),
  };
}

export async function problemOf(work: Promise<unknown> | undefined) {
  const error = await work?.catch((thrown) => thrown);
  if (error instanceof ProblemError) return error.problem;
  throw new Error(`Expected a problem, and got ${JSON.stringify(error)}`, { cause: error });
}
