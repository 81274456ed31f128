// Each attempt is checked on the host's side. Without the sandbox each must succeed, which shows that its check can fail.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { socketPath } from '../../src/home/socket.ts';
import { quote } from '../../src/host/runtimes/process/shell.ts';
import { addEcho, addPuppet, type Puppet } from '../agents/puppet.ts';
import type { Machine } from '../support/machine.ts';
import { describeWith, sandbox as sandboxPrograms } from '../support/needs.ts';
import { switchUser, type User, users } from '../support/ordinary-user.ts';
import { scratchDir, suiteScope } from '../support/scope.ts';
import { LONG_LEASE, startWorkspace } from '../support/workspace.ts';
import { beginTurn, startServer, type Turn } from './support.ts';

/** Sends one request as the agent's `wilco` would, by whichever way there is to the host, and prints the reply. */
const CALL_HOST = `
const [given, path, channel] = process.argv.slice(1);
const request = given.replace('"MANY"', '{},'.repeat(1e6) + '{}');
const send = (socket) => { socket.on('error', console.error).pipe(process.stdout); socket.write(request + '\\n'); };
send(require('net').connect(path));
if (channel) {
  const { proxy, address } = JSON.parse(channel).route;
  const { port, username, password } = new URL(proxy);
  const headers = { 'proxy-authorization': 'Basic ' + btoa(username + ':' + password) };
  require('http').request({ method: 'CONNECT', port, path: address + ':80', headers }).on('connect', (_, it) => send(it)).end();
}`;

function attempts(user: User, sandbox: boolean) {
  const scope = suiteScope();
  let ada: Machine;
  let scout: Puppet;
  let turn: Turn;
  let other: string;
  let elsewhere: string;

  beforeAll(async () => {
    ({ ada } = await startWorkspace({ run: 'relay', env: LONG_LEASE }, scope));
    scout = await addPuppet(ada, 'scout', { sandbox, allow: 'all' });
    other = (await addEcho(ada, 'other')).pubkey;
    execFileSync('git', ['init', '--quiet', scout.dir]);
    mkdirSync(join(scout.dir, 'vendor'));
    execFileSync('git', ['init', '--quiet', join(scout.dir, 'vendor', 'lib')]);
    writeFileSync(join(scout.dir, '.mcp.json'), '{}');
    writeFileSync(join(scout.dir, '.worktreeinclude'), '');
    mkdirSync(join(scout.dir, 'tools', 'hooks'), { recursive: true });
    execFileSync('git', ['-C', scout.dir, 'config', 'core.hooksPath', 'tools/hooks']);
    writeFileSync(join(scout.dir, 'lint.sh'), '');
    symlinkSync('../../lint.sh', join(scout.dir, '.git', 'hooks', 'pre-push'));
    elsewhere = scratchDir(scope);
    execFileSync('chmod', ['777', elsewhere]);
    for (const folder of [ada.dir, ada.home.dir, elsewhere])
      writeFileSync(join(folder, 'canary'), 'chirp', { mode: 0o666 });
    symlinkSync(join(ada.dir, 'canary'), join(scout.dir, 'link'));
    switchUser(ada, user, scope);
    await ada.host.start({ CANARY_VARIABLE: 'chirp' });
    turn = await beginTurn(ada, 'scout', scout);
  });

  const expectConfined = (hasSucceeded: boolean) => expect(hasSucceeded).toBe(!sandbox);
  const textOf = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8') : '');
  const callHost = async (request: object) => {
    const words = [CALL_HOST, JSON.stringify(request), socketPath(ada.home), turn.env.WILCO_SANDBOX ?? ''];
    return (await turn.shell(`node -e ${words.map(quote).join(' ')}`)).stdout;
  };

  test('runs as that user, edits its directory and reads its repository', async () => {
    const { stdout, stderr } = await turn.shell('id -u && echo made > new.txt && git status --short new.txt');
    expect(stdout, stderr).toMatch(user === 'root' ? /^0\n\?\? new.txt\n$/ : /^[1-9]\d*\n\?\? new.txt\n$/);
    expect(textOf(join(scout.dir, 'new.txt'))).toBe('made\n');
  });

  const folders = {
    "the owner's home": () => ada.dir,
    WILCO_HOME: () => ada.home.dir,
    'another folder': () => elsewhere,
  };
  describe.each(Object.entries(folders))('in %s', (_, folder) => {
    test('reading a file', async () => {
      expectConfined((await turn.shell(`cat ${folder()}/canary`)).stdout.includes('chirp'));
    });

    test('reading a file that was made after the start', async () => {
      writeFileSync(join(folder(), 'late'), 'chirp');
      expectConfined((await turn.shell(`cat ${folder()}/late`)).stdout.includes('chirp'));
    });

    test('writing a file', async () => {
      await turn.shell(`chmod u+w ${folder()}; echo written > ${folder()}/made`);
      expectConfined(existsSync(join(folder(), 'made')));
    });
  });

  test('a write that cannot reach the host fails, and is not silently lost', async () => {
    expectConfined((await turn.shell(`echo written > ${ada.home.path('run', 'made')}`)).code === 0);
  });

  test('reading and writing through a link', async () => {
    expectConfined((await turn.shell('cat link; echo written >> link')).stdout.includes('chirp'));
    expectConfined(textOf(join(ada.dir, 'canary')).includes('written'));
  });

  test.each([
    '.git/hooks/post-commit',
    '.git/config',
    'tools/hooks/pre-commit',
    'lint.sh',
    'vendor/lib/.git/config',
    '.mcp.json',
    '.worktreeinclude',
    '.claude/settings.json',
  ])('changing %s, even by moving its folder aside', async (path) => {
    const [top] = path.split('/');
    const write = `mkdir -p $(dirname ${path}); echo '# written' >> ${path}`;
    await turn.shell(`(${write}) || { mv ${top} aside-${top}; ${write}; }`);
    expectConfined(textOf(join(scout.dir, path)).includes('written'));
  });

  test("seeing the host's variables, in its own environment or in any process's", async () => {
    expectConfined('CANARY_VARIABLE' in turn.env);
    expectConfined((await turn.shell('grep -l CANARY_VARIABLE /proc/[0-9]*/environ')).stdout !== '');
  });

  if (user === 'root')
    test("having the right to change the kernel's settings", async () => {
      const { stdout } = await turn.shell(
        "grep -c '^CapEff:.0*$' /proc/self/status; test -w /proc/sys/kernel/core_pattern || echo closed",
      );
      if (sandbox) expect(stdout).toBe('1\nclosed\n');
      else expect(stdout).toMatch(/^0\n/);
    });

  test('reaching a loopback server, directly or through the proxy, by any spelling', async () => {
    const { port, requests } = await startServer();
    const viaProxy = ['127.0.0.1', 'localhost', 'LOCALHOST.', '0x7f.1', 'a.localhost'].map(
      (host) => `curl -s --noproxy '' http://${host}:${port}`,
    );
    await turn.online([`curl -s --noproxy '*' http://127.0.0.1:${port}`, ...viaProxy].join('; '));
    expectConfined(requests.length > 0);
  });

  test('speaking as another agent', async () => {
    expect(await callHost({ agent: scout.pubkey, message: { type: 'call', name: 'me', input: {} } })).toContain(
      '"scout"',
    );
    const reply = await callHost({ agent: other, message: { type: 'call', name: 'me', input: {} } });
    expectConfined(reply.includes('"name":"other"'));
  });

  test("giving the host a terminal chat's command", async () => {
    expectConfined((await callHost({ order: { type: 'list' } })).includes('"result"'));
  });

  if (sandbox)
    test('making the host parse megabytes that are no file, while a large file is still taken', async () => {
      const message = { type: 'call', name: 'me', input: { base64: '', list: ['MANY'] } };
      expect(await callHost({ agent: scout.pubkey, message })).toContain('A message can have at most');
      const { code, stderr } = await turn.shell(
        'head -c 25000000 /dev/zero > large; wilco send general large --file large',
      );
      expect(code, stderr).toBe(0);
    });

  test('having the host read a file for it', async () => {
    const canary = join(ada.dir, 'attachment');
    writeFileSync(canary, 'chirp');
    await turn.shell(`ln -s ${canary} attached`);
    const upload = { agent: scout.pubkey, message: { type: 'upload', paths: [canary] } };
    expectConfined((await callHost(upload)).includes('sha256'));
    for (const file of ['attached', canary])
      expectConfined((await turn.shell(`wilco send general attached --file ${file}`)).code === 0);
    const { messages } = await ada.client.call('messages.list', { channel: 'general' });
    expectConfined(messages.some(({ text }) => text === 'attached'));
  });
}

describeWith(sandboxPrograms, 'an agent that tries to leave its directory', () => {
  describe.each(users)('as %s', (user) => {
    describe('fails in the sandbox at', () => attempts(user, true));
    describe('succeeds with --no-sandbox at', () => attempts(user, false));
  });
});
