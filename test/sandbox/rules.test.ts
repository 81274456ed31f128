import { describe, expect, test, vi } from 'vitest';
import { agentSpecSchema } from '../../src/home/agents.ts';
import { isGrantedInSandbox } from '../../src/host/runtimes/permissions.ts';
import { findBlocks } from '../../src/host/sandbox/blocked.ts';
import { explainStartError } from '../../src/host/sandbox/start-errors.ts';
import { type ConnectingTurn, mayConnect } from '../../src/host/turns/connections.ts';
import { canonicalHost, coversConnection, parseHostPattern } from '../../src/protocol/network-hosts.ts';

describe('a host as people type it', () => {
  test.each([
    [' Registry.Example.COM. ', 'registry.example.com'],
    ['https://example.com/path?a=1', 'example.com'],
    ['http://example.com:8080/', 'example.com:8080'],
    ['example.com/', 'example.com'],
    ['*.example.com:443', '*.example.com:443'],
    ['bücher.example', 'xn--bcher-kva.example'],
    ['http://localhost', 'localhost:80'],
    ['[::1]:5432', '[::1]:5432'],
  ])('%j is %s', (text, pattern) => expect(parseHostPattern(text)).toBe(pattern));

  test.each(['', '*', '*.com', 'a b', 'a.com,b.com', 'a.com:0', 'a.com:70000', 'me@a.com', 'a.*.com', 'localhost'])(
    '%j is refused',
    (text) => expect(() => parseHostPattern(text)).toThrow(/not a host|needs its port/),
  );

  test.each([
    ['a.test', 'a.test:22', true],
    ['a.test:443', 'a.test', true],
    ['a.test:8443', 'a.test', false],
    ['a.test', 'b.a.test', false],
    ['*.a.test', 'b.a.test', true],
    ['*.a.test', 'ba.test', false],
  ])('%s covers %s: %s', (pattern, target, covers) => expect(coversConnection(pattern, target)).toBe(covers));
});

describe('a connection to an unlisted host', () => {
  const agent = agentSpecSchema.parse({
    name: 'scout',
    runtime: { type: 'acp', command: 'x' },
    cwd: '/app',
    env: {},
    respondTo: 'owner',
    parallel: 2,
  });
  const turnThat = (approves: boolean, hasToolRunning = false) =>
    ({
      control: { approve: vi.fn(async () => approves), onStep: vi.fn(), note: vi.fn() },
      directory: '/app',
      hasToolRunning,
      connections: new Map(),
    }) satisfies ConnectingTurn;
  const context = { agent, rules: [], turns: [], onBlocked: vi.fn() };
  const connection = { host: 'a.test', port: 443 };

  test('is asked about once, in the turn that runs a tool', async () => {
    const turns = [turnThat(true, true), turnThat(false)];
    const decisions = [1, 2, 3].map(() => mayConnect(connection, { ...context, turns }));
    expect(await Promise.all(decisions)).toEqual([true, true, true]);
    expect(turns.map(({ control }) => control.approve.mock.calls.length)).toEqual([1, 0]);
  });

  test('is refused outside any turn, unless a rule or --allow all covers it', async () => {
    expect(await mayConnect(connection, context)).toBe(false);
    expect(context.onBlocked).toHaveBeenCalledWith(expect.stringContaining('--network a.test'));
    expect(await mayConnect(connection, { ...context, rules: [{ kind: 'network', pattern: 'a.test' }] })).toBe(true);
    expect(await mayConnect(connection, { ...context, agent: { ...agent, allow: 'all' } })).toBe(true);
  });

  test.each(['localhost', 'a.localhost', '2130706433', '0.0.0.0', '::1', '::ffff:7f00:1', '10.1.2.3', 'fe80::1'])(
    'is never asked about or allowed for %s, even with --allow all',
    async (name) => {
      const turn = turnThat(true);
      const host = canonicalHost(name) as string;
      expect(
        await mayConnect({ host, port: 80 }, { ...context, agent: { ...agent, allow: 'all' }, turns: [turn] }),
      ).toBe(false);
      expect(turn.control.approve).not.toHaveBeenCalled();
    },
  );
});

test.each([
  ['edits', 'execute', false, true],
  ['edits', 'edit', false, true],
  ['edits', 'other', true, false],
  ['ask', 'execute', false, false],
  ['ask', 'edit', false, false],
  ['ask', 'read', false, true],
  ['all', 'other', true, true],
] as const)(
  "with --allow %s, a call of kind %s (another server's: %s) is granted: %s",
  (allow, kind, isOthers, granted) =>
    expect(isGrantedInSandbox({ toolCallId: 'a', kind }, allow, isOthers)).toBe(granted),
);

describe('output that shows a block', () => {
  const access = {
    ownerHomes: ['/home/ada'],
    hidden: ['/home', '/tmp'],
    readable: ['/home/ada/.nvm'],
    writable: ['/home/ada/app'],
  };
  const flagsFor = (line: string) =>
    findBlocks(`ok\n${line}\n`, { access, cwd: '/home/ada/app', wilcoHome: '/home/ada/.wilco' }).map(
      ({ flags }) => flags,
    );

  test.each([
    ['/bin/cat: /home/ada/data/a.csv: No such file or directory', '--readable /home/ada/data/a.csv'],
    ["Error: EACCES: permission denied, open '/home/ada/out/a'", '--writable /home/ada/out'],
    ["touch: cannot touch '/home/ada/.nvm/a/b': Read-only file system", '--writable /home/ada/.nvm/a'],
    ["fatal: Unable to create '/home/ada/app/.git/index.lock': Read-only file system", '--worktree'],
    ["cat: '/home/ada/My Data/a.csv': No such file or directory", "--readable '/home/ada/My Data/a.csv'"],
    ['bash: line 1: /home/ada/Büro 2/a: No such file or directory', "--readable '/home/ada/Büro 2/a'"],
    ["fatal: Unable to create '/home/ada/app/my lib/.git/index.lock': Read-only file system", '--worktree'],
    ['File not found: /home/ada/my notes.txt', "--readable '/home/ada/my notes.txt'"],
    ['Error: connect ECONNREFUSED 127.0.0.1:5432', '--network localhost:5432'],
    [
      'connection to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused',
      '--network localhost:5432',
    ],
    ['Error: listen EPERM: operation not permitted /tmp/tsx/1.pipe', '--unix-sockets'],
    ['cat: /home/ada/.wilco/keys/identity.key: No such file or directory', null],
    ['cat: /home/ada/.ssh/config: No such file or directory', null],
    ['sh: cannot create /home/ada/a: Permission denied', null],
  ])('%s', (line, flags) => expect(flagsFor(line)).toEqual([flags]));

  test.each([
    'cat: /home/ada/app/typo: No such file or directory',
    'File does not exist. Note: your current working directory is /home/ada/my app.',
    'cat: /tmp/typo: No such file or directory',
    'cat: /usr/typo: No such file or directory',
    'cat: /home/ada/a;reboot: No such file or directory',
  ])('%s shows none', (line) => expect(flagsFor(line)).toEqual([]));
});

test.each([
  ['Sandbox dependencies not available: socat not installed', {}, /apt-get install bubblewrap socat ripgrep/],
  ['bwrap: setting up uid map: Permission denied', { restrictsNamespaces: true }, /AppArmor.*sysctl/],
  ['bwrap: No permissions to create new namespace', { isContainer: true }, /--security-opt seccomp=unconfined/],
  ['bwrap: Creating new namespace failed', {}, /user\.max_user_namespaces/],
])('"%s" is given its fix', (cause, machine, fix) => {
  const message = explainStartError(cause, { restrictsNamespaces: false, isContainer: false, ...machine });
  expect(message).toMatch(fix);
  expect(message).toContain('--no-sandbox');
});
