import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { inspectHarnesses } from '../../src/admin/setup/inspect.ts';
import { setUpHarness } from '../../src/admin/setup/setup.ts';
import { Home } from '../../src/home/home.ts';
import { harnessNames } from '../../src/protocol/terminal-chats.ts';
import { Machine } from '../support/machine.ts';
import { scratchDir } from '../support/scope.ts';

/** A user's home with these files, and a shell in a folder of the repository `api`. */
function user(files: Record<string, string | Buffer> = {}) {
  const dir = scratchDir();
  for (const [path, text] of Object.entries({ 'api/.git': '', 'api/src/a.ts': '', ...files })) {
    fs.mkdirSync(dirname(join(dir, path)), { recursive: true });
    fs.writeFileSync(join(dir, path), text);
  }
  const bin = ['/bin/node', '/opt/wilco/dist/wilco.js'];
  const installation = { home: new Home(join(dir, '.wilco')), bin, cwd: join(dir, 'api/src'), env: { HOME: dir } };
  const read = (path: string) => fs.readFileSync(join(dir, path), 'utf8');
  const all = () =>
    Object.fromEntries(
      fs
        .readdirSync(dir, { recursive: true, encoding: 'utf8' })
        .filter((path) => fs.statSync(join(dir, path)).isFile())
        .map((path) => [path, read(path)]),
    );
  return { dir, installation, read, all, json: (path: string) => JSON.parse(read(path)) };
}

const usersHook = '{"matcher": "Bash", "hooks": [{"type": "command", "command": "notify && wilco hook claude"}]}';
const settings = `\uFEFF{\r\n\t// mine\r\n\t"hooks": {\r\n\t\t"Stop": [${usersHook}]\r\n\t},\r\n\t"z": 1.0 // last\r\n}`;
const usersFiles = {
  '.claude/settings.json': settings,
  '.claude.json': '{\n    "mcpServers": {\n        "other": {"command": "x"}\n    }\n}\n',
  '.codex/hooks.json': settings,
  '.codex/config.toml': '\uFEFF# mine\r\nmodel = "m"\r\n\r\n[mcp_servers.other] # too\r\ncommand = "x"\r\n',
  '.gemini/settings.json': settings,
};

test.each(harnessNames)('%s: a second setup changes nothing, and removal restores every byte', (harness) => {
  const { installation, all } = user(usersFiles);
  const state = () => inspectHarnesses(installation).find((report) => report.harness === harness)?.user.state;
  const before = all();
  expect(setUpHarness(harness, installation, { dryRun: true }).changed).toBe(true);
  expect([all(), state()]).toEqual([before, 'absent']);

  const { files } = setUpHarness(harness, installation);
  const once = all();
  expect(state()).toBe('current');
  for (const text of files.map(({ path }) => fs.readFileSync(path, 'utf8')).filter((it) => it.includes('mine'))) {
    expect(text).toMatch(/^\uFEFF/);
    expect(text).not.toMatch(/[^\r]\n|\n {2}/);
  }
  expect([setUpHarness(harness, installation).changed, all()]).toEqual([false, once]);

  setUpHarness(harness, installation, { remove: true });
  expect(all()).toEqual(before);
});

test.each([
  ['claude', ['api/.claude/settings.json', 'api/.mcp.json']],
  ['codex', ['api/.codex/config.toml', 'api/.codex/hooks.json']],
  ['gemini', ['api/.gemini/settings.json']],
] as const)("%s: --project writes at the repository's top, and --remove leaves no file", (harness, paths) => {
  const { installation, all } = user();
  const before = all();
  setUpHarness(harness, installation, { project: true });
  const made = Object.keys(all()).filter((path) => !(path in before));
  expect(made.sort()).toEqual(paths);
  expect(inspectHarnesses(installation)).toContainEqual(
    expect.objectContaining({
      user: expect.objectContaining({ state: 'absent' }),
      project: expect.objectContaining({ state: 'current' }),
    }),
  );
  setUpHarness(harness, installation, { project: true, remove: true });
  expect(all()).toEqual(before);
});

test("--project is refused where the project's settings would be the user's", () => {
  const { dir, installation } = user();
  expect(() => setUpHarness('claude', { ...installation, cwd: dir }, { project: true })).toThrow(
    'Run this in a repository',
  );
});

test("each harness's variable moves its settings", () => {
  const { dir, installation } = user();
  const env = { HOME: dir, CLAUDE_CONFIG_DIR: `${dir}/a`, CODEX_HOME: `${dir}/b`, GEMINI_CLI_HOME: `${dir}/c` };
  const paths = harnessNames.flatMap((harness) =>
    setUpHarness(harness, { ...installation, env }).files.map(({ path }) => path),
  );
  expect(paths.filter(fs.existsSync).map((path) => path.slice(dir.length))).toEqual([
    '/a/settings.json',
    '/a/.claude.json',
    '/b/hooks.json',
    '/b/config.toml',
    '/c/.gemini/settings.json',
  ]);
});

test('stale entries are found, and updated in place, keeping what the user added to them', () => {
  const old = { type: 'command', command: 'wilco hook codex', statusMessage: 'Mine' };
  const other = { type: 'command', command: 'notify' };
  const { installation, json, read } = user({
    '.codex/hooks.json': JSON.stringify({ hooks: { Stop: [{ hooks: [old, other] }, { hooks: [old] }] } }),
    '.codex/config.toml': '[mcp_servers.wilco]\ncommand = "wilco"\ntool_timeout_sec = 99\n',
  });
  expect(inspectHarnesses(installation)).toMatchObject([
    { installed: false },
    { installed: true, user: { state: 'incomplete', files: [{ stale: ['Stop hook'] }, { stale: ['MCP server'] }] } },
    { installed: false },
  ]);
  expect(setUpHarness('codex', installation).next.join(' ')).toContain('until you trust it');
  const command = `WILCO_HOME=${installation.home.dir} exec /bin/node /opt/wilco/dist/wilco.cjs hook codex`;
  expect(json('.codex/hooks.json').hooks.Stop).toEqual([{ hooks: [{ ...old, command, timeout: 10 }, other] }]);
  expect(read('.codex/config.toml')).toContain('command = "/bin/node"\ntool_timeout_sec = 99\n');

  const moved = { ...installation, bin: ['/new/node', "/it's here; now/wilco.js"] };
  expect(setUpHarness('codex', moved).files.flatMap(({ added }) => added)).toEqual([]);
  setUpHarness('codex', installation, { remove: true });
  expect(json('.codex/hooks.json')).toEqual({ hooks: { Stop: [{ hooks: [other] }] } });
});

test('a link stays a link, and a file keeps its mode', () => {
  const { dir, installation, json } = user({ 'dotfiles/claude.json': '{"a": 1}', '.claude/other': '' });
  fs.chmodSync(join(dir, 'dotfiles/claude.json'), 0o664);
  fs.symlinkSync('../dotfiles/claude.json', join(dir, '.claude/settings.json'));
  fs.symlinkSync('dotfiles/new.json', join(dir, '.claude.json'));
  setUpHarness('claude', installation);
  expect(json('dotfiles/claude.json').permissions).toEqual({ allow: ['mcp__wilco'] });
  expect(json('dotfiles/new.json').mcpServers.wilco.args.slice(1)).toEqual(['mcp', '--harness', 'claude']);
  const modes = ['claude', 'new'].map((name) => fs.statSync(join(dir, `dotfiles/${name}.json`)).mode & 0o777);
  expect(modes).toEqual([0o664, 0o600]);
});

test.each([
  ['claude', '.claude.json', '{\n  "a": 1\n  "b": 2\n}', 'line 3: comma expected'],
  ['claude', '.claude/settings.json', '{"hooks": {"Stop": {}}}', '"hooks.Stop" is not a list'],
  ['gemini', '.gemini/settings.json', '[]', 'its content is not an object'],
  ['gemini', '.gemini/settings.json', Buffer.from('\uFEFF{}', 'utf16le'), 'it is not saved as UTF-8'],
  ['codex', '.codex/config.toml', 'a = 1\na = 2\n', 'line 2: '],
] as const)('%s: a bad %s is refused, and nothing is written', (harness, path, text, why) => {
  const { dir, installation, all } = user({ [path]: text });
  const before = all();
  expect(() => setUpHarness(harness, installation)).toThrow(`${join(dir, path)} cannot be read: ${why}`);
  expect(all()).toEqual(before);
});

test('the command installs a hook that runs with no variables, on a home of any name', async () => {
  const machine = new Machine({ WILCO_HOME: join(scratchDir(), "ada's $HOME") });
  expect((await machine.run(['setup', 'claude', '--dry-run'])).stdout).toContain('would add: hooks on SessionStart');
  expect(await machine.wilco('setup', 'claude')).toMatchObject({ harness: 'claude', changed: true });
  const { hooks } = JSON.parse(fs.readFileSync(join(machine.dir, '.claude/settings.json'), 'utf8'));
  expect(hooks.Stop[1].hooks).toMatchObject([{ asyncRewake: true, command: expect.stringMatching(/claude --wait$/) }]);

  const { command } = hooks.SessionStart[0].hooks[0];
  const run = (line: string, input?: string) =>
    execFileSync('/bin/sh', ['-c', line], { env: {}, input, encoding: 'utf8' });
  expect(run(command, '{"hook_event_name": "SessionStart"}')).toContain('Wilco is not running');
  expect(run(command.replace(/ exec .*/, '; echo "$WILCO_HOME"'))).toBe(`${machine.home.dir}\n`);
  expect(run(command.replace(/hook claude$/, '--help'))).toMatch(/^ {2}hook /m);
});
