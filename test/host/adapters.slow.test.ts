// The real npm, against a registry on loopback whose adapter is the scripted ACP server.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { presets } from '../../src/host/runtimes/presets.ts';
import { Script } from '../agents/scripted.ts';
import manifest from '../runtimes/package.json' with { type: 'json' };
import { scratchDir, testScope } from '../support/scope.ts';
import { LONG_LEASE, startWorkspace } from '../support/workspace.ts';
import { agentFiles, answerOf, createBinDir, withSandboxPrograms, writeProgram } from './add-helpers.ts';

const { name, version } = presets.claude.adapter;

/** Without `source`, the registry does not have the package. */
async function startRegistry(source?: string) {
  const dir = scratchDir();
  const about = { name, version, bin: { 'claude-agent-acp': 'main.js' } };
  writeProgram(join(dir, 'package/main.js'), `#!/usr/bin/env node\n${source}\n`);
  writeFileSync(join(dir, 'package/package.json'), JSON.stringify(about));
  const tarball = execFileSync('tar', ['-czf', '-', 'package'], { cwd: dir });
  const server = createServer(({ url }, response) => {
    const versions = { [version]: { ...about, dist: { tarball: `${registry}/adapter.tgz` } } };
    if (source === undefined) response.writeHead(404).end('{}');
    else response.end(url === '/adapter.tgz' ? tarball : JSON.stringify({ name, versions }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  testScope.atEnd(() => server.close().closeAllConnections());
  const registry = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return registry;
}

async function setUp() {
  const { ada } = await startWorkspace({ env: { ...LONG_LEASE, PATH: '/nowhere' } });
  const { dir } = new Script(join(ada.dir, 'project'), [[{ sayVariable: 'ANTHROPIC_MODEL' }]]);
  const tools = createBinDir(ada, 'tools', { real: ['node', 'npm'] });
  const add = (handle: string, npm_config_registry: string, PATH = tools) =>
    ada.run(['agents', 'add', handle, '--runtime', 'claude', '--cwd', dir, '--model', 'opus'], {
      env: { PATH: withSandboxPrograms(ada, PATH), npm_config_registry, npm_config_update_notifier: 'false' },
    });
  return { ada, add };
}

test('a missing adapter is installed once, at its pinned version, and a host with a bare PATH runs it', async () => {
  const { ada, add } = await setUp();
  const registry = await startRegistry(`import(${JSON.stringify(Script.path('acp'))});`);
  const installing = expect.stringContaining(`Installing ${name}@${version} into ${ada.home.dir}`);
  expect(await add('scout', registry)).toMatchObject({ code: 0, stderr: installing });
  expect(await answerOf(ada, 'scout')).toBe('opus');

  expect(await add('builder', await startRegistry())).toMatchObject({ code: 0 });
  expect(readdirSync(ada.home.path('adapters'))).toEqual([`claude-agent-acp-${version}`]);
});

test('an adapter that cannot be installed or started leaves no files, and one on PATH needs no install', async () => {
  const { ada, add } = await setUp();
  const empty = await startRegistry();
  const missing = await add('scout', empty);
  expect([missing.code, missing.stderr]).toEqual([4, expect.stringMatching(/could not install.*404.*--global/s)]);
  const broken = await add('scout', await startRegistry('throw new Error("out of order")'));
  expect([broken.code, broken.stderr]).toEqual([1, expect.stringContaining('out of order')]);
  expect(agentFiles(ada)).toEqual([]);

  expect(await add('scout', empty, createBinDir(ada, 'own', { scripted: ['claude-agent-acp'] }))).toMatchObject({
    code: 0,
  });
  expect(readdirSync(ada.home.path('adapters'))).toEqual([]);
});

test('the adapters that are installed are the ones that are tested', () => {
  for (const { adapter } of [presets.claude, presets.codex])
    expect(manifest.dependencies[adapter.name]).toBe(adapter.version);
});
