import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { addPuppet, type Puppet } from '../agents/puppet.ts';
import { describeWith, sandbox } from '../support/needs.ts';
import { scratchDir, suiteScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, untilDelivery } from '../support/workspace.ts';
import { beginTurn, startServer, type Turn } from './support.ts';

const REGISTRY = 'http://registry.wilco.test';
const PACKAGES = ['left', 'right', 'middle'];

function pack(dir: string, name: string) {
  mkdirSync(join(dir, name, 'package'), { recursive: true });
  writeFileSync(join(dir, name, 'package', 'package.json'), JSON.stringify({ name, version: '1.0.0' }));
  return execFileSync('tar', ['-cz', '-C', join(dir, name), 'package']);
}

describeWith(sandbox, "a sandboxed agent's connections", () => {
  const scope = suiteScope();
  const workspace = sharedWorkspace();
  /** The only one who knows the made-up names. */
  let proxy: Awaited<ReturnType<typeof startServer>>;
  let listed: Awaited<ReturnType<typeof startServer>>;
  let scout: Puppet;

  beforeAll(async () => {
    const dir = scratchDir(scope);
    proxy = await startServer(scope, ({ url = '' }, response) => {
      const [, name, isTarball] = /^http:\/\/registry\.wilco\.test\/(\w+)(\.tgz)?$/.exec(url) ?? [];
      const version = { name, version: '1.0.0', dist: { tarball: `${REGISTRY}/${name}.tgz` } };
      const described = JSON.stringify({ name, 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } });
      response.end(name ? (isTarball ? pack(dir, name) : described) : 'reached');
    });
    listed = await startServer(scope);
    const settings = { env: { HTTP_PROXY: proxy.url }, network: ['*.listed.test', `localhost:${listed.port}`] };
    scout = await addPuppet(workspace.ada, 'scout', { sandbox: true, ...settings });
  });

  const begin = () => beginTurn(workspace.ada, 'scout', scout);
  const approvals = () => workspace.ada.wilco('approvals');
  const nextApproval = async () => (await until('it asks', approvals, ({ length }) => length > 0))[0];
  const requestsTo = (host: string) => proxy.requests.filter((url) => url.includes(host));
  async function finish(turn: Turn) {
    turn.end('Done.');
    await untilDelivery(workspace.ada.client, turn.id, { state: 'answered' });
  }
  const logs = async () => (await workspace.ada.run(['agents', 'logs', 'scout'])).stdout;

  test('`npm install` from an unlisted host asks once, and then works', async () => {
    writeFileSync(join(scout.dir, 'package.json'), '{}');
    const turn = await begin();
    const flags = `--registry ${REGISTRY} --no-audit --no-fund --no-update-notifier`;
    const installing = turn.online(`npm install ${PACKAGES.join(' ')} ${flags}`);
    const approval = await nextApproval();
    expect(approval).toMatchObject({
      kind: 'network',
      command: 'registry.wilco.test',
      requestedBy: 'ada',
      request: '@scout go',
      directory: scout.dir,
      rule: { kind: 'network', pattern: 'registry.wilco.test' },
    });
    expect(requestsTo('registry')).toEqual([]);

    await workspace.ada.wilco('approve', approval.id);
    const { code, stderr } = await installing;
    expect(code, stderr).toBe(0);
    for (const name of PACKAGES) expect(existsSync(join(scout.dir, 'node_modules', name, 'package.json'))).toBe(true);
    expect(Object.keys(JSON.parse(readFileSync(join(scout.dir, 'package.json'), 'utf8')).dependencies)).toHaveLength(3);
    await finish(turn);
    expect((await logs()).match(/asked: .*registry/g)).toHaveLength(1);
  });

  test('a denial holds for the turn and names the flag; "always" holds until its rule is removed', async () => {
    const fetchTwice = 'curl -s http://docs.wilco.test & curl -s http://docs.wilco.test; wait';
    const denied = await begin();
    const refused = denied.online(fetchTwice);
    await workspace.ada.wilco('deny', (await nextApproval()).id);
    expect((await refused).stdout).toContain('blocked by network allowlist');
    expect((await denied.online(fetchTwice)).stdout).toContain('blocked by network allowlist');
    await finish(denied);
    expect(requestsTo('docs')).toEqual([]);
    expect(await logs()).toContain('wilco agents edit scout --network docs.wilco.test');

    const allowed = await begin();
    const reached = allowed.online(fetchTwice);
    await workspace.ada.wilco('approve', (await nextApproval()).id, '--always');
    expect((await reached).stdout).toBe('reachedreached');
    await finish(allowed);

    const later = await begin();
    expect((await later.online(fetchTwice)).stdout).toBe('reachedreached');
    const [rule] = await workspace.ada.wilco('rules', 'list', '--agent', 'scout');
    await workspace.ada.wilco('rules', 'remove', rule.id, '--agent', 'scout');
    await later.online('curl -s http://docs.wilco.test >/dev/null 2>&1 &');
    expect(await nextApproval()).toMatchObject({ command: 'docs.wilco.test' });
    await finish(later);
    expect(await approvals()).toEqual([]);
    expect(requestsTo('docs')).toHaveLength(4);
  });

  test('a listed host and a listed loopback server need no approval, and nor does a server of its own', async () => {
    const turn = await begin();
    const own = `node -e "const it = require('http').createServer((_, r) => r.end('own')).listen(0, async () => { console.log(await (await fetch('http://localhost:' + it.address().port)).text()); process.exit(); })"`;
    const { stdout, stderr } = await turn.online(`curl -s http://a.listed.test; curl -s ${listed.url}; ${own}`);
    expect(stdout, stderr).toBe('reachedreachedown\n');
    expect([requestsTo('a.listed.test').length, listed.requests.length]).toEqual([1, 1]);
    await finish(turn);
  });
});
