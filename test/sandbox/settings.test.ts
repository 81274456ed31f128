// The sandbox's settings and rules as an owner writes them, on the host's machine or from another.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Home } from '../../src/home/home.ts';
import { maskedSettings } from '../../src/home/masked-settings.ts';
import { addRule } from '../../src/host/commands/rules.ts';
import { applyAgentChanges, checkRemoteChanges } from '../../src/host/provision/choices.ts';
import { checkRemoteLimits, findProblemWithDirectory } from '../../src/host/provision/remote-limits.ts';
import { kindOfWrittenRule } from '../../src/protocol/rules.ts';
import { describeSettings } from '../../src/protocol/settings-text.ts';
import { hostedScout } from '../host/fixtures.ts';
import { scratchDir } from '../support/scope.ts';

const name = 'scout';
const ACP = { runtime: { type: 'acp', command: 'serve' } };

test("the owner's settings show what the sandbox opens, and only while there is one", () => {
  const opened = { ...ACP, readable: ['/data'], network: ['a.test', 'b.test'], unixSockets: true };
  const settings = maskedSettings(hostedScout(opened));
  expect(settings).toMatchObject({ sandbox: true, readable: ['/data'], writable: [], unixSockets: true });
  expect(describeSettings(settings)).toContainEqual(['network', 'a.test\nb.test']);
  expect(describeSettings(maskedSettings(hostedScout({ ...opened, sandbox: false }))).flat()).not.toContain('network');
});

test.each([{ readable: ['/data'] }, { writable: ['/data'] }, { network: ['a.test'] }, { unixSockets: true }])(
  '%o needs a sandbox',
  (flag) => {
    expect(() => applyAgentChanges({ name, ...flag }, hostedScout())).toThrow('Use --sandbox');
    expect(() => applyAgentChanges({ name, ...flag, sandbox: false }, hostedScout(ACP))).toThrow('Use --sandbox');
    expect(applyAgentChanges({ name, ...flag, sandbox: true }, hostedScout())).toMatchObject(flag);
    expect(applyAgentChanges({ name, sandbox: false }, hostedScout({ ...ACP, ...flag }))).toMatchObject(flag);
  },
);

test.each([{ sandbox: false }, { sandbox: null }, { readable: ['/a'] }, { writable: ['/a'] }, { unixSockets: true }])(
  '%o cannot be set remotely',
  (changes) => expect(() => checkRemoteChanges({ name, ...changes })).toThrow("only on the host's own machine"),
);

const PLACES = {
  ownerHomes: ['/home/ada'],
  wilco: ['/srv/wilco'],
  programs: ['/usr/bin', '/home/ada/bin', '/home/ada/node/bin', '/home/ada/tools/scripts'],
};

test.each([
  ...['/', '/home', '/home/ada', '/etc/cron.d', '/var/spool', '/srv', '/srv/wilco/agents'],
  ...['.ssh', '.config/app', 'app/.git', 'Library', 'bin', 'node/lib', 'tools'].map((it) => `/home/ada/${it}`),
])('%s is no directory for a remote command', (path) => expect(findProblemWithDirectory(path, PLACES)).not.toBeNull());

test.each(['/home/ada/code/app', '/home/ada/etc', '/home/ada/node-app', '/srv/app', '/opt/app'])('%s is one', (path) =>
  expect(findProblemWithDirectory(path, PLACES)).toBeNull(),
);

test('a remote command is judged by where a link leads, and by what the agent already has', () => {
  const dir = scratchDir();
  const [app, hidden, link] = ['app', '.keys', 'link'].map((it) => join(dir, it));
  for (const folder of [app, hidden]) mkdirSync(folder);
  symlinkSync(hidden, link);
  const change = (changes: object, settings: object) => () => {
    const before = hostedScout({ cwd: app, ...settings });
    checkRemoteLimits(new Home(join(dir, 'wilco')), applyAgentChanges({ name, ...changes }, before), before);
  };
  expect(change({ cwd: link }, ACP)).toThrow('a folder for settings');
  expect(change({ model: 'large' }, { ...ACP, cwd: hidden })).not.toThrow();
  expect(change({ worktree: false }, { ...ACP, cwd: hidden, worktree: true })).toThrow('a folder for settings');
  expect(change({ profile: hidden }, ACP)).toThrow('is not one of the profiles');

  expect(change({ preset: 'goose' }, {})).not.toThrow();
  expect(change({ preset: 'goose' }, { cwd: hidden })).toThrow('a folder for settings');
  expect(change({ preset: 'goose' }, { sandbox: false })).toThrow('A model would get the --no-sandbox');
  expect(change({ preset: 'goose' }, { env: { TOKEN: 'x' }, allow: 'all' })).toThrow('--env and --allow all');
});

function saveRule(pattern: string) {
  const store = { read: () => undefined, write: () => true };
  return addRule(store, [], JSON.stringify({ kind: kindOfWrittenRule(pattern), pattern }));
}

test.each([
  ['Example.com', 'network', 'example.com'],
  ['*.example.com', 'network', '*.example.com'],
  ['example.com:8443', 'network', 'example.com:8443'],
  ['https://example.sh/install?x=1', 'network', 'example.sh'],
  ['deploy.sh', 'command', 'deploy.sh'],
  ['./gradlew', 'command', './gradlew'],
  ['pip3.12', 'command', 'pip3.12'],
  ['ping example.com', 'command', 'ping example.com'],
  ['mcp__github__get_issue', 'tool', 'mcp__github__get_issue'],
])('the rule %s is saved as a %s rule', (text, kind, pattern) =>
  expect(saveRule(text)).toMatchObject({ kind, pattern }),
);

test.each([
  ['localhost', 'localhost:PORT'],
  ['http://127.0.0.1:3000/', '127.0.0.1:3000'],
  ['10.0.0.5', '10.0.0.5'],
  ['[::1]:80', "'[::1]:80'"],
])('a rule for %s is refused, with the flag that works', (text, target) =>
  expect(() => saveRule(text)).toThrow(`--network ${target}\``),
);
