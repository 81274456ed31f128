import { describe, expect, test } from 'vitest';
import { excerptOfLog } from '../../src/host/pull-requests/github/job-log.ts';
import { testScope } from '../support/scope.ts';
import { HEAD, paged, problemOf, startApi } from './github-support.ts';
import { hangUp, serve } from './support-server.ts';

const [RUNS, STATUS] = [`/commits/${HEAD}/check-runs`, `/commits/${HEAD}/status`];
const [LOG, ANNOTATIONS] = ['/actions/jobs/1/logs', '/check-runs/1/annotations'];
const ENDED = '2020-01-01T00:00:00Z';

const job = (more: object = {}) => ({
  ...{ id: 1, name: 'test', status: 'completed', conclusion: 'failure', completed_at: ENDED },
  ...{ html_url: 'https://github.test/job/1', app: { slug: 'github-actions' }, check_suite: { id: 1 } },
  ...more,
});

async function startCheck(run: object, routes: Parameters<typeof startApi>[0] = {}) {
  const api = await startApi({ [RUNS]: paged([run], 'check_runs'), ...routes });
  return { ...api, readLog: async (max = 2000) => (await api.forge().readChecks(HEAD))[0]?.readLog(max) };
}

test.each([
  ['queued', null, 'running'],
  ['in_progress', null, 'running'],
  ['waiting', null, 'stopped'],
  ...['success', 'neutral', 'skipped'].map((conclusion) => ['completed', conclusion, 'passed']),
  ...['failure', 'timed_out'].map((conclusion) => ['completed', conclusion, 'failed']),
  ...['cancelled', 'action_required', 'stale', 'unheard_of'].map((conclusion) => ['completed', conclusion, 'stopped']),
])('a run that is %s with %s has the status %s', async (status, conclusion, expected) => {
  const { forge } = await startCheck(job({ status, conclusion }));
  const ageMs = expected === 'running' ? null : expect.any(Number);
  expect(await forge().readChecks(HEAD)).toMatchObject([{ status: expected, ageMs }]);
});

test("a check's age is by GitHub's clock, whatever the host's says", async () => {
  const headers = { date: new Date(Date.parse(ENDED) + 5000).toUTCString() };
  const { forge, readLog } = await startCheck(job(), {
    [STATUS]: { headers, body: { statuses: [] } },
    [LOG]: { status: 502 },
  });
  expect(await forge().readChecks(HEAD)).toMatchObject([{ ageMs: 5000 }]);
  // A log is waited for only just after its check has ended.
  expect(await problemOf(readLog())).toMatchObject({ code: 'outage' });
});

test('commit statuses are checks too, and ones that cannot be read are not taken for none', async () => {
  const statuses = [
    { context: 'ci\nold', state: 'error', description: '3 failed', target_url: 'javascript:0', updated_at: ENDED },
    { context: 'x'.repeat(255), state: 'pending', target_url: 'https://ci.test/1' },
  ];
  const { forge, routes } = await startApi({ [STATUS]: paged(statuses, 'statuses') });
  const checks = await forge().readChecks(HEAD);
  expect(checks).toMatchObject([
    { name: 'ci old', status: 'failed', url: null },
    { name: `${'x'.repeat(199)}…`, status: 'running', url: 'https://ci.test/1' },
  ]);
  expect(await checks[0]?.readLog(100)).toBe('3 failed');
  routes[STATUS] = { status: 403 };
  expect((await problemOf(forge().readChecks(HEAD))).code).toBe('access');
});

test("a workflow's new run replaces its old one, but not another workflow's job with that name", async () => {
  const runs = [3, 2, 1].map((id) => job({ id, check_suite: { id }, conclusion: id === 3 ? 'success' : 'failure' }));
  const workflows = [1, 2, 3].map((id) => ({ check_suite_id: id, workflow_id: id % 2, event: 'pull_request' }));
  const { forge } = await startApi({
    [RUNS]: paged(runs, 'check_runs'),
    '/actions/runs': paged(workflows, 'workflow_runs'),
  });
  expect((await forge().readChecks(HEAD)).map(({ status }) => status)).toEqual(['passed', 'failed']);
});

describe('a report', () => {
  const output = { title: '1 failed', summary: 'See <!-- hidden -->below', annotations_count: 3 };
  const annotations = [
    { path: 'src/a.ts', start_line: 12, annotation_level: 'failure', message: 'Expected 2' },
    { path: '.github', start_line: 30, annotation_level: 'failure', message: 'Exit code 1' },
    { path: '.github', annotation_level: 'warning', message: 'An action is old' },
  ];

  test('has the summary, the failing lines and the log, whose storage gets no token', async () => {
    const storage = await serve(testScope, () => ({ body: `${'noise\n'.repeat(2000)}##[error]Boom\n` }));
    const { readLog } = await startCheck(job({ output }), {
      [ANNOTATIONS]: { body: annotations },
      [LOG]: { status: 302, headers: { location: `${storage.origin}/log?sig=a%2Bb%3D&se=12%3A00` } },
    });
    expect(await readLog()).toMatch(
      /^1 failed\n\nSee below\n\nsrc\/a.ts:12: Expected 2\nExit code 1\n\n\[…\]\nnoise\n.*Boom$/s,
    );
    expect(storage.requests[0]?.url.search).toBe('?sig=a%2Bb%3D&se=12%3A00');
    expect(storage.requests[0]?.headers).not.toHaveProperty('authorization');
    for (const max of [0, 1, 5, 40, 300]) expect((await readLog(max))?.length).toBeLessThanOrEqual(max);
  });

  test.each([403, 404, 410, 500])('says so if its log and annotations answer %i', async (status) => {
    const { readLog } = await startCheck(job({ output }), { [LOG]: { status }, [ANNOTATIONS]: { status } });
    expect(await readLog()).toMatch(/^1 failed.*\[No annotations\. .*\[No log\. /s);
  });

  test.each([
    [429, 'rate_limit'],
    [502, 'outage'],
  ])('waits for a log that answers %i for now', async (status, code) => {
    const { readLog } = await startCheck(job({ completed_at: new Date().toISOString() }), { [LOG]: { status } });
    expect((await problemOf(readLog())).code).toBe(code);
  });

  test('does not wait for a log that its storage lacks, and blames an outage there on the storage', async () => {
    const storage = await serve(testScope, () => (storage.requests.length === 1 ? { status: 401 } : hangUp));
    const { readLog } = await startCheck(job({ completed_at: new Date().toISOString() }), {
      [LOG]: { status: 302, headers: { location: storage.origin } },
    });
    expect(await readLog()).toMatch(/^\[No log\. The storage/);
    expect(await problemOf(readLog())).toMatchObject({ code: 'outage', cause: expect.stringContaining('storage') });
  });

  test('of another app asks for no log, and has room for its lines', async () => {
    const run = job({ app: { slug: 'lint' }, output: { ...output, text: 'x'.repeat(5000) } });
    const { readLog, takeStatuses } = await startCheck(run, { [ANNOTATIONS]: { body: annotations } });
    const report = await readLog();
    expect([report?.length, report?.includes('src/a.ts:12'), takeStatuses('/logs')]).toEqual([2000, true, []]);
  });
});

describe('the excerpt of a log', () => {
  const numbered = (name: string, count: number) => Array.from({ length: count }, (_, n) => `${name} ${n}`);
  const cleanUp = ['Post job cleanup.', ...numbered('git config', 200), '##[error]Clean-up failed'];

  async function* inParts(lines: string[]) {
    const text = `\ufeff${lines.map((line) => `2030-01-01T00:00:00.1234567Z ${line}\r\n`).join('')}`;
    for (let at = 0; at < text.length; at += 37) yield text.slice(at, at + 37);
  }

  test('ends with the error, without colours, timestamps or the steps after it', async () => {
    const failing = ['##[group]Run npm test', '##[endgroup]', '\x1b[31mFAIL\x1b[0m a.ts', '##[error]Expected', '  2'];
    const lines = ['Set up', ...failing, '##[group]Run upload', ...numbered('upload', 200), ...cleanUp];
    expect(await excerptOfLog(inParts(lines), 500)).toBe('Set up\nRun npm test\nFAIL a.ts\n##[error]Expected\n  2');
  });

  test('has the first and the last step that failed', async () => {
    const step = (name: string) => [`##[group]Run ${name}`, ...numbered(name, 300), `##[error]${name} failed`];
    const excerpt = await excerptOfLog(inParts([...['lint', 'types', 'test'].flatMap(step), ...cleanUp]), 400);
    expect(excerpt).toMatch(/^\[…\]\nlint \d+\n.*lint failed\n\[…\]\ntest \d+\n.*test failed$/s);
    expect(excerpt.length).toBeLessThanOrEqual(400);
  });

  test('without an error is what came before the clean-up, unless that failed', async () => {
    expect(await excerptOfLog(inParts(['Last', ...cleanUp.slice(0, -1)]), 100)).toBe('Last');
    expect(await excerptOfLog(inParts(['Last', ...cleanUp]), 100)).toMatch(/Clean-up failed$/);
  });

  test('survives a line that is longer than any string can be', async () => {
    async function* endless() {
      const part = 'x'.repeat(2 ** 20);
      for (let n = 0; n < 600; n++) yield part;
      yield '\n##[error]Boom';
    }
    expect(await excerptOfLog(endless(), 3000)).toBe(`${'x'.repeat(2000)}\n##[error]Boom`);
  });
});
