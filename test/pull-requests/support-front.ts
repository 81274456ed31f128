// Stands before the emulator, and adds what it lacks: the commits of a real repository, logs, and failures on cue.
import { createEmulator } from 'emulate';
import type { Scope } from '../support/scope.ts';
import { type Answer, type Asked, hangUp, type Outcome, serve } from './support-server.ts';

export const TOKEN = 'made-up-token-of-ada';
const USERS = ['ada', 'grace', 'rita', 'sam'] as const;
export type User = (typeof USERS)[number];
const COMMIT = /\b[0-9a-f]{40}\b/g;
/** The emulator allows a token 5,000 requests, which quick polling can use up. */
const TOKENS_PER_USER = 20;

export interface Hosted {
  inBare(line: string): string;
  pulls: Map<number, { head: string; mergeCommit?: string }>;
  logs: Map<string, string>;
  mergeable: boolean | null | undefined;
}

/** `forward` gets the answer that the request would have had. */
export type Interceptor = (forward: () => Promise<Answer>) => Outcome | Promise<Outcome>;

export const failures = {
  expiredToken: () => ({ status: 401, body: { message: 'Bad credentials' } }),
  /** For a second or two. */
  rateLimit: () => ({
    status: 403,
    headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.ceil(Date.now() / 1000) + 1) },
    body: { message: 'API rate limit exceeded for user ID 1.' },
  }),
  outage: () => ({ status: 503, body: 'Service Unavailable' }),
  lostReply: (forward) => forward().then(() => hangUp),
} satisfies Record<string, Interceptor>;

// biome-ignore lint/suspicious/noExplicitAny: the emulator has no types for its JSON.
type Json = any;

export class Front {
  #emulator = '';
  #origin = '';
  #calls = 0;
  readonly #repositories = new Map<string, Hosted>();
  readonly #interceptors = new Set<{ pattern: RegExp; interceptor: Interceptor; times: number }>();
  /** The emulator makes its own hashes, so each real commit has a stand-in there. By repository and real commit. */
  readonly #standIns = new Map<string, string>();

  async start(scope: Scope) {
    const tokens = USERS.flatMap((login) =>
      Array.from({ length: TOKENS_PER_USER }, (_, index) => [`${login}-${index}`, { login, scopes: ['repo'] }]),
    );
    const github = {
      users: USERS.map((login) => ({ login })),
      orgs: [{ login: 'acme', members: [{ login: 'ada', role: 'admin' }] }],
    };
    const seed = { tokens: Object.fromEntries(tokens), github };
    const emulator = await createEmulator({ service: 'github', port: 0, hostname: '127.0.0.1', seed });
    scope.atEnd(() => emulator.close());
    this.#emulator = `http://127.0.0.1:${new URL(emulator.url).port}`;
    const server = await serve(scope, (asked) => this.#answer(asked));
    this.#origin = server.origin;
    return server;
  }

  async addRepository(name: string, hosted: Hosted) {
    await this.call('ada', 'POST', '/orgs/acme/repos', { name, auto_init: true });
    await this.call('ada', 'PUT', `/repos/acme/${name}/collaborators/grace`, { permission: 'push' });
    await this.call('ada', 'PUT', `/repos/acme/${name}/collaborators/rita`, { permission: 'pull' });
    this.#repositories.set(name, hosted);
  }

  /** Returns the `external_id` for the check run that has this log. */
  keepLog({ logs }: Hosted, log: string) {
    const id = `log-${logs.size}`;
    logs.set(id, log);
    return id;
  }

  /** Takes over the host's requests that match, as in `POST /repos/acme/app/pulls`. Returns a function that ends it. */
  intercept(interceptor: Interceptor, { pattern = /./, times = Number.POSITIVE_INFINITY } = {}) {
    const entry = { pattern, interceptor, times };
    this.#interceptors.add(entry);
    return () => void this.#interceptors.delete(entry);
  }

  /** A request of the test's own, which must succeed. */
  async call(user: User, method: string, path: string, body?: object): Promise<Json> {
    const answer = await this.#forward(user, method, path, JSON.stringify(body) ?? '');
    if (answer.status >= 400) throw new Error(`${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`);
    return answer.body;
  }

  async #answer({ method, url, headers, body }: Asked): Promise<Outcome> {
    if (!url.pathname.startsWith('/api/v3/')) return { status: 404 };
    if (headers.authorization !== `Bearer ${TOKEN}`) return failures.expiredToken();
    const path = url.pathname.slice('/api/v3'.length);
    const forward = () => this.#forward('ada', method, path + url.search, body);
    const entry = [...this.#interceptors].find(({ pattern, times }) => times > 0 && pattern.test(`${method} ${path}`));
    if (!entry) return forward();
    entry.times--;
    return entry.interceptor(forward);
  }

  async #emulate(user: User, method: string, path: string, body = '') {
    const authorization = `Bearer ${user}-${this.#calls++ % TOKENS_PER_USER}`;
    const headers = { authorization, 'content-type': 'application/json' };
    const response = await fetch(this.#emulator + path, { method, headers, body: body || undefined });
    const link = response.headers.get('link')?.replace(/<http:\/\/[^/]+/g, `<${this.#origin}/api/v3`);
    const json: Json = await response.json();
    return { status: response.status, headers: link ? { link } : undefined, body: json };
  }

  async #forward(user: User, method: string, path: string, body: string) {
    const [, name = '', rest = ''] = /^\/repos\/acme\/([^/]+)([^?]*)/.exec(path) ?? [];
    const hosted = this.#repositories.get(name);
    if (!hosted) return this.#emulate(user, method, path, body);

    const job = /^\/actions\/jobs\/(\d+)\/logs$/.exec(rest)?.[1];
    if (job) {
      const run = await this.#emulate(user, 'GET', `/repos/acme/${name}/check-runs/${job}`);
      return { status: 200, body: hosted.logs.get(run.body.external_id) };
    }
    if (method === 'POST' && rest === '/pulls' && !tipOf(hosted, JSON.parse(body).head))
      return { status: 422, body: { message: 'Validation Failed', errors: [{ field: 'head', code: 'invalid' }] } };

    const isAboutChecks = rest.endsWith('/check-runs');
    const translate = (text: string) => (isAboutChecks ? this.#withStandIns(name, text) : text);
    const answer = await this.#emulate(user, method, await translate(path), await translate(body));
    if (answer.status >= 400) return answer;

    if (/^\/pulls(\/\d+)?$/.test(rest)) for (const pull of [answer.body].flat()) this.#mirror(name, hosted, pull);
    for (const run of answer.body.check_runs ?? []) if (run.external_id) run.app = { slug: 'github-actions' };
    // GitHub's own answer is the bare list.
    return rest.endsWith('/annotations') ? { ...answer, body: answer.body.check_annotations } : answer;
  }

  async #withStandIns(name: string, text: string) {
    for (const [commit] of text.matchAll(COMMIT)) {
      if (this.#standIns.has(name + commit)) continue;
      const [{ commit: first }] = await this.call('ada', 'GET', `/repos/acme/${name}/commits`);
      const author = { date: new Date(0).toISOString() };
      const standIn = { message: commit, tree: first.tree.sha, parents: [], author };
      this.#standIns.set(
        name + commit,
        (await this.call('ada', 'POST', `/repos/acme/${name}/git/commits`, standIn)).sha,
      );
    }
    return text.replace(COMMIT, (commit) => this.#standIns.get(name + commit) ?? commit);
  }

  /** An open pull request follows its branch in the bare repository, as does `refs/pull/N/head`. */
  #mirror(name: string, hosted: Hosted, pull: Json) {
    const known = hosted.pulls.get(pull.number);
    const head = (pull.state === 'open' && tipOf(hosted, pull.head.ref)) || known?.head || '';
    if (head !== known?.head) {
      hosted.inBare(`git update-ref refs/pull/${pull.number}/head ${head}`);
      hosted.pulls.set(pull.number, { head });
    }
    pull.head.sha = head;
    pull.html_url = `${this.#origin}/acme/${name}/pull/${pull.number}`;
    pull.merge_commit_sha = known?.mergeCommit ?? null;
    if (pull.state !== 'open') return;
    const tryMerge = `git merge-tree --write-tree '${pull.base.ref}' ${head} >&2 && echo clean || true`;
    pull.mergeable = hosted.mergeable === undefined ? hosted.inBare(tryMerge) === 'clean' : hosted.mergeable;
  }
}

const tipOf = ({ inBare }: Hosted, branch: string) =>
  inBare(`git rev-parse -q --verify 'refs/heads/${branch}' || true`);
