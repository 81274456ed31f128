// Nothing here makes a request.
import { expect, test } from 'vitest';
import type { RunOwnerProgram } from '../../src/host/pull-requests/forge.ts';
import { GitHubForges } from '../../src/host/pull-requests/github/forges.ts';
import { findRepository, knownSites, type Site } from '../../src/host/pull-requests/github/sites.ts';
import { findToken } from '../../src/host/pull-requests/github/token.ts';
import { ManualClock } from './github-support.ts';

const siteAt = (origin?: string) => knownSites(origin).at(-1) as Site;
const [dotCom, server] = [siteAt(), siteAt('https://git.example.test:8443')];
const app = { owner: 'acme', name: 'app' };

test.each([
  [undefined, 'https://api.github.com'],
  ['https://GitHub.com/', 'https://api.github.com'],
  ['https://acme.ghe.com', 'https://api.acme.ghe.com'],
  ['https://git.example.test:8443/', 'https://git.example.test:8443/api/v3'],
])('the API of %s is at %s', (origin, api) => expect(siteAt(origin).api).toBe(api));

test.each([
  'https://github.com/acme/app',
  'https://github.com/acme/app.git/',
  'HTTPS://ada:secret@GitHub.com:443/acme/app.git',
  'https://www.github.com/acme/app//',
  'git@github.com:acme/app.git',
  'org-1@GITHUB.COM:/acme/app',
  'github.com:acme/app.git\n',
  'ssh://git@github.com/acme/app.git',
  'ssh://git@ssh.github.com:443/acme/app.git',
  'git+ssh://git@github.com/acme/app',
])('%j is acme/app', (address) => expect(findRepository(dotCom, [address])).toEqual(app));

test.each([
  'https://gitlab.example.test/acme/app.git',
  'https://github.com.example.test/acme/app',
  'https://github.com@example.test/acme/app',
  'https://github.com:8443/acme/app',
  'https://github.com/acme',
  'https://github.com/acme/app/tree/main',
  'git@github.com:acme/...git',
  'file://github.com/acme/app',
  '/srv/github.com:acme/app',
  '',
])('%j is not on github.com', (address) => expect(findRepository(dotCom, [address])).toBeUndefined());

test("a server's web port must match, and its SSH port need not", () => {
  const find = (...addresses: string[]) => findRepository(server, addresses);
  expect(find('work:app', 'https://git.example.test:8443/Acme/my.app.git')).toEqual({ owner: 'Acme', name: 'my.app' });
  expect(find('ssh://git@git.example.test:2222/acme/app')).toEqual(app);
  expect(find('https://git.example.test/acme/app')).toBeUndefined();
});

test('both remotes must be on one known GitHub', () => {
  const forges = new GitHubForges({ githubUrl: server.web.origin, clock: new ManualClock(), env: {} });
  const isFound = (base: string, push: string) =>
    forges.find({ base: [`git@${base}:acme/app`], push: [`git@${push}:ada/app`] }, async () => undefined) !== undefined;
  expect([isFound('github.com', 'github.com'), isFound('git.example.test', 'git.example.test')]).toEqual([true, true]);
  expect([isFound('github.com', 'git.example.test'), isFound('other.ghe.com', 'other.ghe.com')]).toEqual([
    false,
    false,
  ]);
});

test('each kind of host has its own variables', async () => {
  const all = { GH_TOKEN: 'a', GITHUB_TOKEN: 'b', GH_ENTERPRISE_TOKEN: 'c', GITHUB_ENTERPRISE_TOKEN: 'd\r\n' };
  const find = async (site: Site, env: NodeJS.ProcessEnv, fromGh?: string) =>
    (await findToken(site, app, env, async (program) => (program === 'gh' ? fromGh : undefined)))?.value;
  expect(await find(dotCom, all)).toBe('a');
  expect(await find(siteAt('https://acme.ghe.com'), { ...all, GH_TOKEN: '' })).toBe('b');
  expect(await find(server, all)).toBe('c');
  expect(await find(server, { ...all, GH_ENTERPRISE_TOKEN: 'two\nlines' })).toBe('d');
  expect(await find(server, { GH_TOKEN: 'a' }, 'a\n')).toBeUndefined();
  expect(await find(dotCom, { GH_ENTERPRISE_TOKEN: 'c' }, 'c\n')).toBeUndefined();
});

test("without a variable, gh is asked, and then git's credential helper", async () => {
  const calls: unknown[] = [];
  const run: RunOwnerProgram = async (program, args, input) => {
    calls.push([program, ...args, input]);
    return program === 'git' ? 'username=ada\r\npassword=from=git\r\n' : undefined;
  };
  expect(await findToken(server, app, {}, run)).toEqual({ value: 'from=git', source: { type: 'git' } });
  expect(calls).toEqual([
    ['gh', 'auth', 'token', '--hostname', 'git.example.test:8443', undefined],
    ['git', 'credential', 'fill', 'protocol=https\nhost=git.example.test:8443\npath=acme/app.git\n\n'],
  ]);
});
