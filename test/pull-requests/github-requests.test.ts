import type { ServerResponse } from 'node:http';
import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../src/protocol/time.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { HEAD, paged, problemOf, pull, startApi, TOKEN, withETag } from './github-support.ts';
import { type Answer, hangUp, type Outcome, serve } from './support-server.ts';

const request = { branch: 'wilco/work', baseBranch: 'main', title: 'Work', body: 'Why' };
const statuses = (count: number) => Array.from({ length: count }, (_, n) => ({ context: `ci/${n}`, state: 'success' }));
const STATUS = `/commits/${HEAD}/status`;

describe('pull requests', () => {
  test.each([
    [{}, { state: 'open', head: HEAD, baseBranch: 'main', mergeCommit: null, hasConflicts: false }],
    [{ mergeable: false }, { hasConflicts: true }],
    [
      { state: 'closed', mergeable: false },
      { state: 'closed', mergeCommit: null, hasConflicts: false },
    ],
    [
      { state: 'closed', merged_at: '2030-01-01T00:00:00Z' },
      { state: 'merged', mergeCommit: 'b'.repeat(40) },
    ],
  ])('%j is read as %j', async (fields, expected) => {
    const { forge } = await startApi({ '/pulls/1': { body: pull(fields) } });
    expect(await forge().read(1)).toMatchObject(expected);
  });

  test("a branch's list is never cached, is newest first, and has none from another repository", async () => {
    const fromFork = pull({ number: 3, head: { ...pull().head, repo: { full_name: 'acme/fork' } } });
    const { forge, requests } = await startApi({ '/pulls': paged([pull(), pull({ number: 2 }), fromFork]) });
    await forge().listFrom('wilco/work');
    expect((await forge().listFrom('wilco/work')).map(({ number }) => number)).toEqual([2, 1]);
    expect(requests.at(-1)?.status).toBe(200);
    expect(requests.at(-1)?.url.search).toContain('head=acme%3Awilco%2Fwork&state=all');
  });

  test.each([
    ['ACME/App', { head: 'wilco/work' }],
    ['ada/app', { head: 'ada:wilco/work' }],
    ['acme/app-fork', { head: 'acme:wilco/work', head_repo: 'acme/app-fork' }],
  ])('a branch in %s is %j', async (push, head) => {
    const { forge, requests } = await startApi({ '/pulls': { status: 201, body: pull() } }, { push });
    await forge().create(request);
    expect(JSON.parse(requests.at(-1)?.body ?? '')).toEqual({ title: 'Work', body: 'Why', base: 'main', ...head });
  });

  test('one that is already open is returned, and any other 422 is quoted', async () => {
    const pulls: unknown[] = [];
    const errors = [{ code: 'custom', message: 'No commits between main and wilco/work' }];
    const refusal = { status: 422, body: { message: 'Validation Failed', errors } };
    const { forge } = await startApi({ '/pulls': ({ method }) => (method === 'POST' ? refusal : { body: pulls }) });
    expect(await problemOf(forge().create(request))).toMatchObject({
      code: 'rejected',
      cause: expect.stringMatching(/^Wilco cannot open a pull request in acme\/app: .* says "No commits between/),
    });
    pulls.push(pull());
    expect(await forge().create(request)).toMatchObject({ number: 1 });
  });
});

describe('ETags and pages', () => {
  test('an unchanged resource costs a 304, and a changed one is seen', async () => {
    let current = pull();
    const { forge, takeStatuses } = await startApi({ '/pulls/1': (asked) => withETag(asked, current) });
    expect(await forge().read(1)).toEqual(await forge().read(1));
    current = pull({ state: 'closed' });
    expect(await forge().read(1)).toMatchObject({ state: 'closed' });
    expect(takeStatuses()).toEqual([200, 304, 200]);
  });

  test('each page has its own ETag, and a new last page is found behind unchanged ones', async () => {
    const { forge, routes, takeStatuses } = await startApi({});
    async function poll(count: number) {
      routes[STATUS] = paged(statuses(count), 'statuses');
      expect(await forge().readChecks(HEAD)).toHaveLength(count);
      return takeStatuses('/status');
    }
    expect(await poll(100)).toEqual([200]);
    expect(await poll(150)).toEqual([200, 200]);
    expect(await poll(150)).toEqual([304, 304]);
    expect(await poll(200)).toEqual([304, 200]);
    expect(await poll(201)).toEqual([304, 200, 200]);
    expect(await poll(100)).toEqual([304, 200]);
  });

  test('the cache forgets the oldest answers when it is full', async () => {
    const large = pull({ base: { ref: 'x'.repeat(6_000_000) } });
    const route = ({ headers }: { headers: object }) =>
      'if-none-match' in headers ? { status: 304 } : { body: large, headers: { etag: '"1"' } };
    const { forge, takeStatuses } = await startApi({ '/pulls/1': route, '/pulls/2': route, '/pulls/3': route });
    for (const number of [1, 2, 3, 3, 1]) await forge().read(number);
    expect(takeStatuses()).toEqual([200, 200, 200, 304, 200]);
  });

  test('pages without end are refused', async () => {
    const { forge } = await startApi({
      [STATUS]: ({ url }) => ({ body: { statuses: [] }, headers: { link: `<${url}>; rel="next"` } }),
    });
    expect((await problemOf(forge().readChecks(HEAD))).cause).toContain('more than 10000');
  });

  test('requests go one at a time', async () => {
    let [open, most] = [0, 0];
    const { forge } = await startApi({
      '/pulls/1': async () => {
        most = Math.max(most, ++open);
        await fetch(other.origin);
        open--;
        return { body: pull() };
      },
    });
    const other = await serve(testScope, () => ({}));
    await Promise.all([1, 1, 1, 1, 1].map((number) => forge().read(number)));
    expect(most).toBe(1);
  });
});

describe('redirects', () => {
  test('a transferred repository is followed, remembered, and asked about under its new owner', async () => {
    const moved = ({ method, url }: { method: string; url: URL }) => ({
      status: method === 'POST' ? 307 : 301,
      headers: { location: url.href.replace('/repos/acme/app', '/repositories/7') },
    });
    const there = pull({ head: { ...pull().head, repo: { full_name: 'newco/web' } } });
    const { forge, requests, takeStatuses } = await startApi({
      '': moved,
      '/pulls': moved,
      '/repositories/7': { body: { name: 'web', owner: { login: 'newco' } } },
      '/repositories/7/pulls': ({ method, url }) => ({
        body: method === 'POST' ? there : [there].filter(() => url.searchParams.get('head') === 'newco:wilco/work'),
      }),
    });
    await forge().create(request);
    expect(requests[1]).toMatchObject({ body: requests[0]?.body, headers: { authorization: `Bearer ${TOKEN}` } });
    for (const _ of [1, 2]) expect(await forge().listFrom('wilco/work')).toHaveLength(1);
    expect(takeStatuses()).toEqual([307, 200, 301, 200, 301, 200, 200, 200]);
  });

  test('neither a redirect nor a link leads to another origin', async () => {
    const other = await serve(testScope, () => ({ body: pull() }));
    const { forge } = await startApi({
      '/pulls/1': { status: 301, headers: { location: other.origin } },
      '/pulls': { body: [], headers: { link: `<${other.origin}/next>; rel="next"` } },
    });
    expect((await problemOf(forge().read(1))).cause).toContain(`points to ${other.origin}`);
    expect((await problemOf(forge().listFrom('wilco/work'))).cause).toContain(`points to ${other.origin}`);
    expect(other.requests).toEqual([]);
  });

  test('a loop ends', async () => {
    const { forge } = await startApi({ '/pulls/1': ({ url }) => ({ status: 302, headers: { location: url.href } }) });
    expect((await problemOf(forge().read(1))).code).toBe('outage');
  });
});

describe('rate limits and outages', () => {
  // GitHub's clock is far from this machine's.
  const date = 'Tue, 01 Jan 2030 12:00:00 GMT';
  const usedUp = {
    date,
    'x-ratelimit-remaining': '0',
    'x-ratelimit-reset': String((Date.parse(date) + 30 * MINUTE) / 1000),
  };
  const secondary = { message: 'You have exceeded a secondary rate limit.' };

  /** Expects that for `ms` nothing is sent, for any repository, and returns the reason given. */
  async function expectPause({ forge, clock, requests }: Awaited<ReturnType<typeof startApi>>, ms: number) {
    const before = requests.length;
    const problem = await problemOf(forge().read(1));
    clock.advance(ms - 1);
    expect(await problemOf(forge('acme/other').readDiscussion(2))).toEqual(problem);
    expect(requests).toHaveLength(before);
    clock.advance(1);
    return problem;
  }

  test.each<[string, Answer, number, string]>([
    ['the primary limit', { status: 403, headers: usedUp }, 30 * MINUTE, '12:30:00'],
    ['retry-after', { status: 403, headers: { date, 'retry-after': '90' } }, 90 * SECOND, '12:01:30'],
    ['the later of both', { status: 429, headers: { ...usedUp, 'retry-after': '90' } }, 30 * MINUTE, '12:30:00'],
    ['a date', { status: 503, headers: { date, 'retry-after': date.replace(':00:', ':05:') } }, 5 * MINUTE, '12:05:00'],
    ['an absurd wait', { status: 429, headers: { date, 'retry-after': '9'.repeat(20) } }, HOUR + MINUTE, '13:01:00'],
  ])('%s pauses every call', async (_, answer, ms, time) => {
    const api = await startApi({ '/pulls/1': answer });
    const problem = await problemOf(api.forge().read(1));
    expect(problem).toMatchObject({ code: 'rate_limit', cause: expect.stringContaining(`2030-01-01 ${time} UTC`) });
    expect(await expectPause(api, ms)).toEqual(problem);
    api.routes['/pulls/1'] = { body: pull() };
    expect(await api.forge().read(1)).toMatchObject({ number: 1 });
  });

  test('the last allowed request succeeds, and the next is not sent', async () => {
    const api = await startApi({ '/pulls/1': { body: pull(), headers: usedUp } });
    expect(await api.forge().read(1)).toMatchObject({ number: 1 });
    expect((await expectPause(api, 30 * MINUTE)).code).toBe('rate_limit');
  });

  test.each<[string, Answer, number[]]>([
    ['rate_limit', { status: 403, body: secondary, headers: { 'x-ratelimit-remaining': '9' } }, [60, 120, 240]],
    ['rate_limit', { status: 429 }, [60, 120]],
    ['outage', { status: 502 }, [0, 1, 2, 4, 8, 15, 15]],
  ])('pauses grow for a %s of %j, and start anew after a success', async (code, answer, seconds) => {
    const api = await startApi({ '/pulls/1': answer, '/pulls/2': { body: pull() } });
    for (const _ of [1, 2]) {
      for (const pause of seconds) {
        api.takeStatuses();
        expect((await problemOf(api.forge().read(1))).code).toBe(code);
        expect(api.takeStatuses()).toEqual([answer.status]);
        if (pause > 0) await expectPause(api, pause * SECOND);
      }
      await api.forge().read(2);
    }
  });

  test.each([
    ['no answer', () => undefined],
    ['half an answer', (response) => response.writeHead(200, { 'content-type': 'application/json' }).write('{')],
  ] satisfies Array<[string, (response: ServerResponse) => unknown]>)(
    '%s times out, and the next request goes ahead',
    async (_, stall) => {
      const { forge, clock, requests } = await startApi({ '/pulls/1': () => stall, '/pulls/2': { body: pull() } });
      const [stalled, next] = [problemOf(forge().read(1)), forge().read(2)];
      await until('it is asked', () => requests.length);
      clock.advance(20 * SECOND);
      expect(await stalled).toMatchObject({ code: 'outage', cause: expect.stringContaining('in time') });
      expect(await next).toMatchObject({ state: 'open' });
    },
  );
});

describe('problems', () => {
  const forbidden = (message: string, headers = {}) => ({ status: 403, body: { message }, headers });
  const sso = (n: number) => ({ 'x-github-sso': `required; url=https://github.test/sso?authorization_request=${n}` });
  const needsPermission = { 'x-accepted-github-permissions': 'pull_requests=read' };

  test.each<[string, (n: number) => Outcome, string, RegExp]>([
    ['401', () => ({ status: 401 }), 'login', /expired.*Restart the host with a new token in GH_ENTERPRISE_TOKEN/],
    ['single sign-on', (n) => forbidden('SAML', sso(n)), 'access', /single sign-on.*Configure SSO/],
    [
      'a permission',
      () => forbidden('Not accessible', needsPermission),
      'access',
      /Not accessible.*pull_requests=read/,
    ],
    ['an echo of the token', () => forbidden(`No\n\x1b${TOKEN}`), 'access', /"No \[token\]"/],
    ['404', () => ({ status: 404 }), 'access', /#1 of acme\/app.*hides it.*scope `repo`/],
    ['5xx', (n) => ({ status: 500 + n, body: `Request ${n}` }), 'outage', /server error.*by itself/],
    ['a broken connection', () => hangUp, 'outage', /cannot reach.*network/],
    ['a sign-in page', () => ({ body: '<html>' }), 'outage', /not from GitHub's API.*github_url/],
    ['a script as a link', () => ({ body: pull({ html_url: 'javascript:0' }) }), 'outage', /not from GitHub's API/],
  ])('%s has a cause and a fix that stay the same', async (_, answer, code, text) => {
    const { forge, requests } = await startApi({ '/pulls/1': () => answer(requests.length) });
    const problem = await problemOf(forge().read(1));
    expect(problem.code).toBe(code);
    expect(`${problem.cause} ${problem.fix}`).toMatch(text);
    expect(JSON.stringify(problem)).not.toContain(TOKEN);
    expect(await problemOf(forge().read(1))).toEqual(problem);
  });

  test('a token is looked up until there is one, then kept, and looked up again after a 401', async () => {
    let [stored, valid, lookUps] = [undefined as string | undefined, 'first', 0];
    const run = async (program: string) => (program === 'gh' && ++lookUps ? stored : undefined);
    const { forge, host, takeStatuses } = await startApi(
      {
        '/pulls/1': ({ headers }) => (headers.authorization === `Bearer ${valid}` ? { body: pull() } : { status: 401 }),
      },
      { env: { GH_TOKEN: 'for-another-host' }, run },
    );
    const needsLogin = { code: 'login', fix: expect.stringContaining(`gh auth login --hostname ${host}`) };
    expect(await problemOf(forge().read(1))).toMatchObject(needsLogin);

    stored = 'first';
    for (const _ of [1, 2]) await forge().read(1);
    expect([lookUps, takeStatuses()]).toEqual([2, [200, 200]]);

    stored = valid = 'second';
    await forge().read(1);
    expect(takeStatuses()).toEqual([401, 200]);

    valid = 'third';
    expect(await problemOf(forge().read(1))).toMatchObject(needsLogin);
    stored = 'third';
    await forge().read(1);
    expect(takeStatuses()).toEqual([401, 200]);
  });
});
