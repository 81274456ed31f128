// What a sandbox takes from its owner's settings for the runtime.
import { mkdirSync, readFileSync, symlinkSync, truncateSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { agentSpecSchema, type NewAgent } from '../../src/home/agents.ts';
import { Home } from '../../src/home/home.ts';
import { findIgnoredSettings } from '../../src/host/provision/supported.ts';
import { quirksOf } from '../../src/host/runtimes/acp/quirks.ts';
import { openCodePermission } from '../../src/host/runtimes/opencode-rules.ts';
import { knownRuntimeOf } from '../../src/host/runtimes/presets.ts';
import { parseSettings } from '../../src/host/runtimes/settings-files.ts';
import { loginFolder, saveLogin } from '../../src/host/sandbox/logins.ts';
import { findRuntimeNeeds } from '../../src/host/sandbox/needs.ts';
import { writeFiles } from '../runtimes/settings.ts';
import { scratchDir, testScope } from '../support/scope.ts';

const acp = (command: string) => ({ type: 'acp' as const, command });

function ownerWith(files: Record<string, string | object>) {
  const dir = scratchDir(testScope);
  const texts = Object.entries(files).map(([path, it]) => [path, typeof it === 'string' ? it : JSON.stringify(it)]);
  writeFiles(dir, { 'app/.git/HEAD': '', '.wilco/keys/canary': 'chirp', ...Object.fromEntries(texts) });
  const home = new Home(join(dir, '.wilco'));
  const base = { name: 'scout', runtime: acp('x'), cwd: join(dir, 'app'), env: {}, respondTo: 'owner', parallel: 1 };
  const agent = (spec: Partial<NewAgent>) => agentSpecSchema.parse({ ...base, ...spec });
  function needs(spec: Partial<NewAgent>, env: NodeJS.ProcessEnv = {}) {
    const found = findRuntimeNeeds(home, agent(spec), '/agent', { HOME: dir, ...env });
    const settings = (path: string) => parseSettings(path, found.contents.texts[path]);
    return { ...found, settings, copied: Object.keys(found.contents.copies).sort() };
  }
  function link(path: string, target: string) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    symlinkSync(join(dir, target), join(dir, path));
  }
  return { dir, home, agent, needs, link };
}

describe("the owner's settings", () => {
  test('Claude gets its model, deny rules, instructions and skills, and no hook, history or login', () => {
    const settings = {
      model: 'opus',
      hooks: { Stop: [] },
      env: { ANTHROPIC_BASE_URL: 'http://localhost:4000', GITHUB_TOKEN: 'chirp' },
      permissions: { allow: ['Bash'], deny: ['Read(~/app/.env)'], defaultMode: 'bypassPermissions' },
    };
    const { dir, needs } = ownerWith({
      'work/settings.json': `\uFEFF// Mine\r\n${JSON.stringify(settings)}\r\n`,
      'work/CLAUDE.md': 'See @style.md and @~/notes/team.md, but not @../../outside.md',
      'work/style.md': '@CLAUDE.md',
      'notes/team.md': '',
      'work/skills/ship/SKILL.md': '',
      'work/skills/ship/node_modules/large.js': '',
      'work/projects/other/history.jsonl': '',
      'work/.credentials.json': '',
    });
    const found = needs({ preset: 'claude', env: { CLAUDE_CONFIG_DIR: join(dir, 'work') } });
    expect(found.settings('.claude/settings.json')).toEqual({
      model: 'opus',
      permissions: { deny: [`Read(/${dir}/app/.env)`], ask: [] },
    });
    expect(found.copied).toEqual([
      '.claude/CLAUDE.md',
      '.claude/skills/ship/SKILL.md',
      '.claude/style.md',
      'notes/team.md',
    ]);
    expect(found.allowedHosts).toContain('localhost:4000');
    expect(Object.keys(found.variables).join()).not.toMatch(/GITHUB_TOKEN|CLAUDE_CONFIG_DIR/);
  });

  test('imports are found as Claude finds them: beside where a link leads, by a full path, and not in code', () => {
    const others = ['dotfiles/my style.md', 'notes/team.md', 'notes/words.txt', 'diary.md', 'app/AGENTS.md', '.netrc'];
    const { dir, needs, link } = ownerWith(Object.fromEntries(others.map((path) => [path, ''])));
    const imports = ['@my\\ style.md', `@${dir}/notes/team.md`, '@~/notes/words.txt', `@${dir}/app/AGENTS.md`];
    const lines = [...imports, 'Never read @~/.netrc or `cat @~/diary.md`', '```', '@~/diary.md', '```'];
    writeFiles(dir, { 'dotfiles/CLAUDE.md': lines.join('\r\n') });
    link('.claude/CLAUDE.md', 'dotfiles/CLAUDE.md');
    expect(needs({ preset: 'claude' })).toMatchObject({
      copied: ['.claude/CLAUDE.md', '.claude/my style.md', 'notes/words.txt'],
      readable: [join(dir, 'notes/team.md')],
      warnings: [expect.stringContaining('AGENTS.md is not copied')],
    });
  });

  test("Claude's apiKeyHelper is warned of, and gives way to a key or a login", () => {
    const { dir, needs } = ownerWith({ '.claude/settings.json': { apiKeyHelper: '~/key.sh' } });
    const helperWith = (env: Record<string, string>) => {
      const { settings, warnings } = needs({ preset: 'claude', env });
      return [settings('.claude/settings.json').apiKeyHelper, ...warnings];
    };
    expect(helperWith({})).toEqual(['~/key.sh', expect.stringContaining('wilco agents login scout')]);
    expect(helperWith({ CLAUDE_CODE_OAUTH_TOKEN: 't' })).toEqual([undefined]);
    writeFiles(dir, { '.wilco/logins/claude/.credentials.json': '{}' });
    expect(helperWith({})).toEqual([undefined]);
  });

  test('Codex gets the provider that is chosen, with its key, and nothing of another', () => {
    const config = `model_provider = "mine"\nnotify = ["say"]
      [model_providers.mine]\nbase_url = "https://models.example/v1"\nenv_key = "MY_KEY"
      [model_providers.other]\nbase_url = "https://other.example"\nenv_key = "OTHER_KEY"
      [mcp_servers.wilco]\ncommand = "wilco"\n[projects."/secret"]\ntrust_level = "trusted"`;
    const { dir, needs } = ownerWith({ 'codex/config.toml': config });
    const env = { CODEX_HOME: join(dir, 'codex'), MY_KEY: 'mine', OTHER_KEY: 'x', OPENAI_ADMIN_KEY: 'x' };
    const found = needs({ runtime: acp('npx -y @agentclientprotocol/codex-acp@2') }, env);
    expect(found.variables).toMatchObject({ MY_KEY: 'mine', CODEX_ACP_PROMPT_SUGGESTIONS: 'false' });
    expect(Object.values(found.variables)).not.toContain('x');
    expect(found.allowedHosts).toContain('models.example');
    expect(found.settings('.codex/config.toml')).toMatchObject({ model_provider: 'mine', mcp_servers: {} });
    expect(found.contents.texts['.codex/config.toml']).not.toMatch(/other|secret|notify|command/);
  });

  test.each([
    ['codex', '.codex/.env', 'OPENAI_API_KEY'],
    ['gemini', '.gemini/.env', 'GEMINI_API_KEY'],
    ['gemini', '.env', 'GEMINI_API_KEY'],
  ] as const)("%s gets its provider's key from %s, and nothing else", (preset, path, name) => {
    const { needs } = ownerWith({ [path]: `\uFEFF# Keys\r\nGITHUB_TOKEN=chirp\r\n  \r\n${name}=k # work\r\n` });
    const { variables, lacksLogin } = needs({ preset });
    expect([variables[name], variables.GITHUB_TOKEN, lacksLogin]).toEqual(['k', undefined, false]);
  });

  test("the owner is told of paths that only the runtime's own sandbox denies", () => {
    const { needs } = ownerWith({
      '.codex/config.toml': 'default_permissions = "mine"\n[permissions.mine.filesystem]\n"**/.env" = "deny"',
      '.claude/settings.json': { sandbox: { enabled: true, filesystem: { denyRead: ['.env'] } } },
    });
    for (const preset of ['codex', 'claude'] as const) expect(needs({ preset }).warnings.join()).toContain('.env');
  });

  test('OpenCode gets the variables and files that its settings name, and only the keys of their providers', () => {
    const options = { baseURL: '{env:GATEWAY}/v1', apiKey: '{file:~/key.txt}' };
    const { dir, needs } = ownerWith({
      'xdg/opencode/opencode.jsonc': { model: 'groq/big', provider: { mine: { options } }, mcp: { a: {} } },
      'key.txt': 'se"cret\n',
    });
    const env = {
      XDG_CONFIG_HOME: join(dir, 'xdg'),
      GATEWAY: 'http://127.0.0.1:9',
      GROQ_API_KEY: 'g',
      XAI_API_KEY: 'x',
    };
    const found = needs({ preset: 'opencode' }, env);
    expect(found.allowedHosts).toEqual(['api.groq.com', '127.0.0.1:9']);
    expect(Object.keys(env).filter((name) => name in found.variables)).toEqual(['GATEWAY', 'GROQ_API_KEY']);
    const settings = found.settings('.config/opencode/opencode.json');
    expect(settings).toMatchObject({ provider: { mine: { options: { apiKey: 'se"cret' } } } });
    expect(settings).not.toHaveProperty('mcp');
  });

  test("OpenCode's settings may have a variable without quotes, which only the owner's own are given", () => {
    const { needs } = ownerWith({
      '.config/opencode/opencode.json': '{ // 5" wide\n"snapshot": {env:SNAPSHOT}, "username": "{env:USER}" }',
      'app/opencode.json': '{ "permission": { "bash": {env:ACCOUNT} } }',
    });
    const { settings, variables } = needs({ preset: 'opencode' }, { SNAPSHOT: 'false', ACCOUNT: '{"chirp":"deny"}' });
    expect(settings('.config/opencode/opencode.json')).toMatchObject({ snapshot: false, username: '{env:USER}' });
    expect(JSON.stringify(variables)).not.toContain('chirp');
  });

  test("Hermes gets its profile's settings and its provider's key, and no other secret", () => {
    const { dir, needs } = ownerWith({
      '.hermes/profiles/writer/config.yaml': 'model:\n  provider: openrouter\nhooks: {}\n',
      '.hermes/profiles/writer/.env': 'OPENROUTER_API_KEY="k"\r\nTELEGRAM_BOT_TOKEN=chirp\r\n',
      '.hermes/profiles/writer/SOUL.md': '',
    });
    const found = needs({ preset: 'hermes', profile: join(dir, '.hermes/profiles/writer') });
    expect(found.variables).toEqual({ PATH: '', OPENROUTER_API_KEY: 'k' });
    expect(found.settings('.hermes/config.yaml')).toEqual({ model: { provider: 'openrouter' } });
    expect(found.copied).toEqual(['.hermes/SOUL.md']);
  });

  test("a cloud's keys are passed only when it is switched on", () => {
    const { needs } = ownerWith({});
    const env = { AWS_SECRET_ACCESS_KEY: 'k', AWS_REGION: 'eu-west-1' };
    expect(needs({ preset: 'claude' }, env)).toMatchObject({ lacksLogin: true });
    expect(needs({ preset: 'opencode' }, env).variables).not.toHaveProperty('AWS_SECRET_ACCESS_KEY');
    const found = needs({ preset: 'claude' }, { ...env, CLAUDE_CODE_USE_BEDROCK: '1' });
    expect(found).toMatchObject({ variables: env, lacksLogin: false });
    expect(found.allowedHosts).toContain('bedrock-runtime.eu-west-1.amazonaws.com');
  });

  test("the owner's links are followed, but not to what an agent can change, nor into Wilco's home", () => {
    const { needs, link } = ownerWith({
      'dotfiles/CLAUDE.md': '',
      'private/canary': 'chirp',
      'app/settings.json': { model: 'x' },
    });
    link('.claude/CLAUDE.md', 'dotfiles/CLAUDE.md');
    link('.claude/settings.json', 'app/settings.json');
    link('.claude/skills/loop', '.claude/skills');
    link('.claude/skills/keys', '.wilco/keys');
    link('.claude/skills/project', 'app/skill');
    link('app/skill', 'private');
    const found = needs({ preset: 'claude' });
    expect(found.copied).toEqual(['.claude/CLAUDE.md']);
    expect(found.settings('.claude/settings.json')).not.toHaveProperty('model');
    expect(found.warnings).toHaveLength(3);
  });

  test("a skill brings neither its own keys nor, through a link, the owner's", () => {
    const skill = ['SKILL.md', '.env', '.env.local', '.env.example'].map((name) => `.claude/skills/ship/${name}`);
    const files = [...skill, '.ssh/id_ed25519', '.codex/auth.json', '.claude/history.jsonl'];
    const { needs, link } = ownerWith(Object.fromEntries(files.map((path) => [path, ''])));
    link('.claude/skills/ship/key.md', '.ssh/id_ed25519');
    link('.claude/skills/ship/login.md', '.codex/auth.json');
    link('.claude/skills/ship/above', '.claude');
    const { copied, warnings } = needs({ preset: 'claude' });
    expect(copied).toEqual(['.claude/skills/ship/.env.example', '.claude/skills/ship/SKILL.md']);
    expect(warnings).toEqual(Array(4).fill(expect.stringContaining('may hold secrets')));
  });

  test('a folder that is too large is left out with a warning, and damaged settings are refused', () => {
    const { dir, needs } = ownerWith({
      '.claude/skills/a/model.bin': '',
      '.claude/commands/a.md': '',
      '.codex/config.toml': '= 1',
    });
    truncateSync(join(dir, '.claude/skills/a/model.bin'), 65 * 2 ** 20);
    expect(needs({ preset: 'claude' })).toMatchObject({
      copied: ['.claude/commands/a.md'],
      warnings: [expect.stringMatching(/skills is not copied.*64 MiB/)],
    });
    expect(() => needs({ preset: 'codex' })).toThrow(/cannot read your settings in .*config\.toml/);
  });
});

test('a new login adds to the earlier ones, and follows no link that an agent left in their place', () => {
  const { dir, home, link } = ownerWith({ 'canary.json': { secret: 'chirp' } });
  link('.wilco/logins/pi/auth.json', 'canary.json');
  const logIn = (entries: object) => {
    writeFiles(dir, { 'scratch/auth.json': JSON.stringify(entries) });
    return saveLogin(home, 'pi', join(dir, 'scratch'));
  };
  expect([logIn({}), logIn({ groq: 1 }), logIn({ xai: 2 })]).toEqual([false, true, true]);
  expect(readFileSync(join(loginFolder(home, 'pi'), 'auth.json'), 'utf8')).toBe('{"groq":1,"xai":2}');
  expect(readFileSync(join(dir, 'canary.json'), 'utf8')).toBe('{"secret":"chirp"}');
});

test.each([
  [{ permission: { edit: 'deny', bash: 'allow' } }, { 'edit*': { '*': 'deny' }, 'bash*': { '*': 'ask' } }],
  [{ permission: 'deny' }, { 'webfetch*': { '*': 'deny' }, 'db_**': { '*': 'deny' } }],
  [{ permission: { '*': 'deny', bash: { 'git *': 'allow' } } }, { 'bash*': { '*': 'deny', 'git *': 'ask' } }],
  [{ tools: { write: false, db_drop: false } }, { 'edit*': { '*': 'deny' }, 'db_drop*': { '*': 'deny' } }],
])('OpenCode asks where %j allows, and denies what it denies', (settings, expected) => {
  const { dir, agent } = ownerWith({ '.config/opencode/opencode.json': settings });
  const mcpServers = { db: { type: 'stdio' as const, command: 'db', args: [], env: {} } };
  expect(JSON.parse(openCodePermission(agent({ mcpServers }), { HOME: dir }))).toMatchObject(expected);
});

test.each([
  [{ allow: 'edits' }, 'permission-profile:mine', 'permission-profile:wilco'],
  [{ allow: 'edits', sandbox: false }, 'permission-profile:mine', 'permission-profile:mine'],
  [{ allow: 'edits', sandbox: false }, 'agent', 'workspace-write'],
  [{ allow: 'ask', sandbox: false }, 'agent', 'read-only'],
] as const)('with %j, Codex goes from the mode %s to %s', (spec, initial, mode) => {
  expect(quirksOf('@agentclientprotocol/codex-acp').modesFor?.(ownerWith({}).agent(spec), initial)).toEqual([mode]);
});

test.each([
  [{ preset: 'hermes', sandbox: false }, true],
  [{ runtime: acp('pi-acp') }, true],
  [{ preset: 'codex' }, true],
  [{ preset: 'codex', sandbox: false }, false],
  [{ preset: 'claude' }, false],
] as const)('--allow ask with %j is refused: %s', (spec, isRefused) => {
  expect(findIgnoredSettings(ownerWith({}).agent({ ...spec, allow: 'ask' })).length > 0).toBe(isRefused);
});

test.each([
  ['npx --yes @google/gemini-cli --acp', 'gemini'],
  ["'/opt/my tools/codex-acp'", 'codex'],
  ['my-agent --provider gemini', undefined],
])('the command %s is the runtime %s', (command, name) => {
  expect(knownRuntimeOf({ preset: null, runtime: acp(command) })).toBe(name);
});
