// The commands of docs/install.md, run by the real npm. This needs its registry.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { scriptUnder } from '../docs/pages.ts';
import { commitAll, copyProject } from '../support/checkout.ts';
import { Machine } from '../support/machine.ts';
import { Running } from '../support/processes.ts';
import { ROOT } from '../support/programs.ts';
import { scratchDir } from '../support/scope.ts';
import { LONG_LEASE } from '../support/workspace.ts';
import { payload } from '../terminal-chats/terminal.ts';
import { scratchNpm } from './npm.ts';

const TIMEOUT = 900_000;
const commandsUnder = (heading: string) => scriptUnder('docs/install.md', heading);

const PROGRAM = `import { connect, type Delivery } from 'wilco/client';

export async function ask(url: string, key: string): Promise<string> {
  const wilco = connect({ url, key });
  const { id } = await wilco.send('@shout', 'typed');
  const deliveries: Delivery[] = (await wilco.wait(id)).deliveries;
  return (await wilco.call('messages.get', { id: deliveries[0].answer ?? '' })).text;
}

// @ts-expect-error If the types had become any, this would compile.
export const wrong = (url: string, key: string) => connect({ url, key }).call('messages.get', { id: 1 });
`;

/** The library's native helper is what refuses a Unix socket, and `wilco` needs the installed code and the agent's channel. */
const SANDBOX_PROBE = [
  'test -e ../.wilco/keys || echo key: hidden',
  'socat -u /dev/null UNIX-SENDTO:own.sock 2>&1 | grep -o "Operation not permitted"',
  'wilco who | tr -d @',
].join('; ');

/** `project` is a folder from which `wilco/client` can be imported. */
async function expectToWork(bin: string, project: string) {
  const machine = new Machine(LONG_LEASE);
  async function run(program: string, args: string[], input = '') {
    const running = new Running(program, args, { cwd: project, env: machine.env });
    running.child.stdin.end(input);
    expect(await running.exited, `${args.join(' ')}\n${running.stdout}${running.stderr}`).toBe(0);
    return running.stdout.trim();
  }
  const wilco = (...args: string[]) => run(bin, args);

  const { url } = JSON.parse(await wilco('up', '--detach', '--port', '0', '--json'));
  const page = await (await fetch(url, { headers: { accept: 'text/html' } })).text();
  const script = await fetch(new URL(/<script[^>]* src="(\/assets\/[^"]+)"/.exec(page)[1], url));
  expect([script.status, script.headers.get('content-type')]).toEqual([200, expect.stringContaining('javascript')]);

  await wilco('agents', 'add', 'shout', '--exec', 'tr a-z A-Z');
  expect(await wilco('ask', 'shout', 'hello')).toBe('HELLO');

  await wilco('agents', 'add', 'boxed', '--sandbox', '--exec', SANDBOX_PROBE, '--cwd', machine.folder('boxed'));
  expect(await wilco('ask', 'boxed', 'hello')).toMatch(/^key: hidden\nOperation not permitted\n.*\bshout\b/s);

  await wilco('setup', 'claude');
  const { hooks } = JSON.parse(readFileSync(join(machine.dir, '.claude/settings.json'), 'utf8'));
  const { command } = hooks.SessionStart[0].hooks[0];
  expect(command).not.toContain(ROOT);
  await run('/bin/sh', ['-c', command], JSON.stringify({ ...payload('claude-SessionStart'), cwd: project }));
  // The hook does not wait long for the relay to register the chat.
  await expect.poll(() => wilco('who')).toContain('api-claude');

  writeFileSync(join(project, 'ask.mts'), PROGRAM);
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  await run(process.execPath, [tsc, '--strict', '--module', 'nodenext', '--target', 'es2023', 'ask.mts']);
  const call = `import('./ask.mjs').then(({ ask }) => ask(...process.argv.slice(1))).then(console.log)`;
  expect(await run(process.execPath, ['-e', call, url, await wilco('key', 'export')])).toBe('TYPED');

  // Each group of commands is a file of its own, and this loads them all.
  expect(await wilco('--help')).toContain('uninstall');
  await wilco('doctor');
  await wilco('uninstall');
}

function scratchProject() {
  const project = join(scratchDir(), 'api');
  mkdirSync(join(project, 'node_modules'), { recursive: true });
  writeFileSync(join(project, 'package.json'), '{}');
  return project;
}

test('from a tarball, with no optional dependency', { timeout: TIMEOUT }, async () => {
  const [npm, clone, project] = [scratchNpm(), scratchDir(), scratchProject()];
  copyProject(clone);
  // A clone that is installed and built. The other test starts from nothing.
  symlinkSync(join(ROOT, 'node_modules'), join(clone, 'node_modules'));
  cpSync(join(ROOT, 'dist'), join(clone, 'dist'), { recursive: true });
  await npm.run(commandsUnder('From a tarball'), clone);
  await npm.run(`npm install --omit=optional ${clone}/wilco-*.tgz`, project);
  rmSync(clone, { recursive: true });

  const packagedFiles = ['LICENSE', 'README.md', 'dist', 'docs', 'examples', 'node_modules', 'package.json'];
  expect(readdirSync(npm.installed).sort()).toEqual(packagedFiles);
  expect(readFileSync(join(npm.installed, 'node_modules/@anthropic-ai/sandbox-runtime/LICENSE'), 'utf8')).toContain(
    'Apache License',
  );
  await expectToWork(join(project, 'node_modules/.bin/wilco'), project);
  await npm.run(`test "$(${npm.bin} --version)" = ${manifest.version}`, project);

  await npm.run(/^npm .*/m.exec(commandsUnder('Removing'))[0], project);
  expect([npm.bin, npm.installed].filter(existsSync)).toEqual([]);
});

test('from a git URL, where the optional dependency cannot be compiled', { timeout: TIMEOUT }, async () => {
  const [npm, repository, project] = [scratchNpm(), scratchDir(), scratchProject()];
  copyProject(repository);
  commitAll(repository);
  await npm.run(commandsUnder('From a git URL').replace('/path/to/wilco', repository), project);
  rmSync(repository, { recursive: true });

  expect(existsSync(join(npm.installed, 'node_modules/bcrypto'))).toBe(false);
  symlinkSync(npm.installed, join(project, 'node_modules/wilco'));
  await expectToWork(npm.bin, project);
});

test('every dependency is one that the built code loads', () => {
  const built = ['dist', 'dist/client'].flatMap((dir) =>
    readdirSync(join(ROOT, dir)).flatMap((name) => (/\.[cm]?js$/.test(name) ? join(ROOT, dir, name) : [])),
  );
  const loads = /(?:from |(?:require|import|load)[$\w]*\()"((?:@[^/"]+\/)?[^/"]+)/g;
  const loaded = new Set(
    built.flatMap((path) => [...readFileSync(path, 'utf8').matchAll(loads)].map(([, name]) => name)),
  );
  expect(Object.keys(manifest.dependencies).filter((name) => !loaded.has(name))).toEqual([]);
});

test('the licences of bundled libraries come with them', () => {
  expect(readFileSync(join(ROOT, 'dist/licences.txt'), 'utf8')).toMatch(/^== commander .*\n\n.*MIT License/m);
  // The sandbox's wrapper is built apart, and bundles this one alone.
  expect(readFileSync(join(ROOT, 'dist/licences.txt'), 'utf8')).toMatch(/^== birpc .*\n\n.*MIT License/m);
  expect(readFileSync(join(ROOT, 'dist/web/licences.md'), 'utf8')).toMatch(/^## react-dom .*\n\nMIT License/m);
});
