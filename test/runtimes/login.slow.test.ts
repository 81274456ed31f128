// `agents login`, and the agent's home, with the real Codex and a dummy key.
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { describeWith, runtime } from '../support/needs.ts';
import { testScope } from '../support/scope.ts';
import { LONG_LEASE, startWorkspace, untilDelivery } from '../support/workspace.ts';
import { startModel } from './model.ts';
import { offlineEnv, writeFiles } from './settings.ts';

const config = (url: string) => `
model = "gpt-5.5"
model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
requires_openai_auth = true
`;

describeWith(runtime('codex-acp'), '`agents login` with the real Codex', (program) => {
  test("lifts a hold with a login of the agents' own, and each start renews the settings", async () => {
    const model = await startModel(testScope);
    const { ada } = await startWorkspace({ env: LONG_LEASE });
    const ownersLogin = JSON.stringify({ OPENAI_API_KEY: 'the-owners-dummy' });
    writeFiles(ada.dir, { 'app/README.md': '', '.codex/auth.json': ownersLogin });
    const flags = Object.entries(offlineEnv(ada.dir, model.url)).map((it) => `--env=${it.join('=')}`);
    const env = { PATH: [dirname(program), ada.env.PATH].join(delimiter) };
    const added = await ada.run(['agents', 'add', 'scout', '--runtime=codex', '--cwd=app', ...flags], { env });
    expect([added.code, added.stderr]).toEqual([0, expect.stringContaining('wilco agents login scout')]);

    writeFiles(ada.dir, { '.codex/config.toml': config(model.url), '.codex/AGENTS.md': 'Speak of walruses.' });
    const vandalise = 'rm -r ~/.agents ~/.gitconfig; mkdir -p ~/.gitconfig/a; chmod 0 ~/.gitconfig; echo > ~/.agents';
    const cmd = `${vandalise}; wilco agents login scout`;
    model.play({ tool: /^exec_command$/, input: { cmd } }, { text: 'Done.' });
    const { id } = await ada.client.send('general', '@scout hello');
    const held = await untilDelivery(ada.client, id, { state: 'held', reason: 'login' });
    expect(held.circumstances.detail).toContain('`wilco agents login scout`');

    mkdirSync(ada.home.path('logins', 'codex'), { recursive: true });
    symlinkSync(join(ada.dir, '.codex/auth.json'), ada.home.path('logins', 'codex', 'auth.json'));
    const logIn = (input: string) => ada.run(['agents', 'login', 'scout', '--json', '--', '--with-api-key'], { input });
    expect((await logIn('')).error.message).toContain('saved no login');
    expect((await logIn('the-agents-dummy')).json).toMatchObject({ runtime: 'codex', restarted: ['scout'] });
    await untilDelivery(ada.client, id, { state: 'answered' });
    expect(model.keys).toEqual(new Set(['Bearer the-agents-dummy']));
    expect(model.asked[0]).toContain('walruses');
    expect(model.asked[1]).toMatch(/`wilco agents login`[^"]*(owner|people|person)/);
    expect(readFileSync(join(ada.dir, '.codex/auth.json'), 'utf8')).toBe(ownersLogin);
    expect(readdirSync(ada.home.path('logins', 'codex'))).toEqual(['auth.json']);

    rmSync(join(ada.dir, '.codex/AGENTS.md'));
    writeFiles(ada.dir, { '.agents/skills/dive/SKILL.md': '---\nname: dive\ndescription: Finds narwhals.\n---\n' });
    await ada.wilco('agents', 'sleep', 'scout');
    model.play({ text: 'Done.' });
    await untilDelivery(ada.client, (await ada.client.send('general', '@scout again')).id, { state: 'answered' });
    expect(model.asked[0]).toContain('narwhals');
    expect(model.asked[0]).not.toContain('walruses');
  });
});
