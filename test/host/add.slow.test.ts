import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readAgent } from '../../src/home/agents.ts';
import { Script } from '../agents/scripted.ts';
import { isAlive, withDescendants } from '../support/processes.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, startWorkspace, threadOf } from '../support/workspace.ts';
import {
  agentFiles,
  answerOf,
  createBinDir,
  OPEN_AGENTS,
  SCRIPTED,
  scriptedPath,
  withSandboxPrograms,
  writeProgram,
} from './add-helpers.ts';

describe('with a host whose PATH is bare', () => {
  const workspace = sharedWorkspace({ env: { PATH: '/nowhere' } });
  const scriptOf = (name: string, ...turn) => new Script(join(workspace.ada.dir, name), [turn]);
  const add = (name: string, flags: string[], env = {}) =>
    workspace.ada.run(['agents', 'add', name, ...flags, '--json'], { env });

  test('six agents with a profile each all answer with their own HERMES_HOME', async () => {
    const { ada } = workspace;
    const PATH = scriptedPath(ada, 'hermes');
    const hermes = ['--runtime', 'hermes'];
    const agents = [
      ['coder', hermes, 'coder', '.hermes/profiles/coder'],
      ['writer', hermes, 'writer', '.hermes/profiles/writer'],
      ['usual', hermes, 'default', '.hermes'],
      ['tilde', hermes, '~/my profiles/a', 'my profiles/a'],
      ['relative', ['--acp', 'hermes acp'], './b', 'b'],
      ['named', ['--acp', 'hermes acp'], 'ops', '.hermes/profiles/ops'],
    ] as const;
    for (const [name, runtime, profile, folder] of agents) {
      mkdirSync(join(ada.dir, folder), { recursive: true });
      const cwd = scriptOf(name, { sayVariable: 'HERMES_HOME' }).dir;
      // As in a shell in which another profile is in use.
      const env = { PATH, HERMES_HOME: join(ada.dir, '.hermes/profiles/coder') };
      expect(await add(name, [...runtime, '--no-sandbox', '--profile', profile, '--cwd', cwd], env)).toMatchObject({
        code: 0,
      });
    }

    const { id } = await ada.wilco('send', 'general', agents.map(([name]) => `@${name}`).join(' '));
    await ada.wilco('wait', id);
    const answers = (await threadOf(ada.client, id)).filter(({ from, notice }) => from !== 'ada' && !notice);
    expect(Object.fromEntries(answers.map(({ from, text }) => [from, text]))).toEqual(
      Object.fromEntries(agents.map(([name, , , folder]) => [name, join(ada.dir, folder)])),
    );
  }, 180_000);

  test('HERMES_PROFILE gets a warning that names --profile, and ~ in a variable is expanded', async () => {
    const { ada } = workspace;
    const added = await add('warned', ['--exec', 'echo "$A"', '--env', 'HERMES_PROFILE=coder', '--env', 'A=~/a']);
    expect(added).toMatchObject({ code: 0, stderr: expect.stringMatching(/^warning: .*HERMES_PROFILE.*--profile/) });
    expect(await answerOf(ada, 'warned')).toBe(join(ada.dir, 'a'));
  });

  test("an agent's program and interpreter are found at their original paths, or a notice is posted", async () => {
    const { ada } = workspace;
    const tools = createBinDir(ada, 'tools', {});
    symlinkSync(process.execPath, join(tools, 'node'));
    writeProgram(join(tools, 'server'), `#!/usr/bin/env node\nimport(${JSON.stringify(Script.path('acp'))});\n`);
    // A version manager's link, which is gone with its shell.
    const PATH = join(ada.dir, 'this-shell');
    symlinkSync(tools, PATH);
    const flags = ['--acp', 'server', '--cwd', scriptOf('scout', { say: 'found' }).dir];
    expect(await add('scout', flags, { PATH: withSandboxPrograms(ada, PATH) })).toMatchObject({ code: 0 });
    await ada.wilco('agents', 'add', 'other', '--exec', 'echo fine');
    rmSync(PATH);
    expect(await answerOf(ada, 'scout')).toBe('found');

    await ada.wilco('agents', 'sleep', 'scout');
    rmSync(join(tools, 'node'));
    const { id } = await ada.wilco('send', 'general', '@scout again');
    const notice = await until('a notice is posted', async () =>
      (await threadOf(ada.client, id)).find((it) => it.notice),
    );
    expect(notice).toMatchObject({ notice: 'crashed', text: expect.stringContaining('scout') });
    expect((await ada.wilco('agents', 'status', 'scout')).lastError.text).toMatch(/server needs node.*on the PATH/);
    expect(await answerOf(ada, 'other')).toBe('fine');

    const { error } = await add('second', flags, { PATH: tools });
    expect(error.message).toMatch(new RegExp(`server needs node.*on the PATH \\(.*${tools}`));
  });

  test('each process gets its own directory and variables, and a missing directory is named', async () => {
    const { ada } = workspace;
    const flags = (name: string) => [
      '--exec',
      'echo "$PWD $PROFILE"',
      '--cwd',
      `~/${name}`,
      '--env',
      `PROFILE=${name}`,
    ];
    const builders = join(ada.dir, 'builder');
    expect((await add('builder', flags('builder'))).error.message).toContain(`no directory ${builders} `);
    for (const name of ['tester', 'builder']) {
      mkdirSync(join(ada.dir, name));
      await ada.wilco('agents', 'add', name, ...flags(name));
    }
    for (const name of ['tester', 'builder']) expect(await answerOf(ada, name)).toBe(`${join(ada.dir, name)} ${name}`);

    rmSync(builders, { recursive: true });
    await ada.wilco('send', 'general', '@builder again');
    const { lastError } = await until(
      'it has failed',
      () => ada.client.call('agents.get', { name: 'builder' }),
      (it) => it.lastError,
    );
    expect(lastError?.text).toContain(`no directory ${builders} `);
  });

  test('edit changes what it is given and keeps the rest, and a failed edit changes nothing', async () => {
    const { ada } = workspace;
    const script = scriptOf('editor', { say: 'ok' });
    writeFileSync(join(ada.dir, 'rules.md'), 'Answer in French.\n');
    const flags = ['--acp', SCRIPTED, '--cwd', script.dir, '--env', 'A=1', '--instructions', '~/rules.md'];
    const { pubkey } = (
      await add('editor', [...flags, '--daily-limit', '$2.50', '--allow', 'ask'], { PATH: scriptedPath(ada) })
    ).json;
    expect(readAgent(ada.home, pubkey)).toMatchObject({ dailyLimit: { costUsd: 2.5 }, allow: 'ask' });
    await answerOf(ada, 'editor');
    expect(script.turns[0].prompt).toContain('Answer in French.');

    const changes = ['--env', 'B=2', '--instructions', 'Be brief.', '--daily-limit', '40'];
    expect(await ada.wilco('agents', 'edit', 'editor', ...changes)).toMatchObject({ pubkey });
    expect((await ada.run(['agents', 'edit', 'editor', '--acp', 'exit 3'])).code).toBe(1);
    await answerOf(ada, 'editor');
    expect(script.turns[1]).toMatchObject({ prompt: expect.stringContaining('Be brief.'), env: { A: '1', B: '2' } });
    expect(readAgent(ada.home, pubkey)).toMatchObject({ dailyLimit: { turns: 40 }, allow: 'ask' });
  });

  test.each([
    [['--acp', 'echo no licence >&2; exit 3', '--no-sandbox'], /exited with code 3: no licence.*must speak ACP/s],
    [['--runtime', 'goose'], /no program goose on the PATH \(.*nowhere.*Install it with `/],
    [['--runtime', 'pi'], /no program pi on the PATH/],
    [['--runtime', 'cursor'], /claude, codex, gemini/],
    [['--acp', SCRIPTED, '--profile', 'nobody'], /no Hermes profile at \/.*\/\.hermes\/profiles\/nobody/],
    [['--acp', SCRIPTED, '--instructions', 'missing.md'], /no file \/.*missing\.md/],
    [['--acp', SCRIPTED, '--daily-limit', ''], /5usd/],
    [['--acp', SCRIPTED, '--daily-limit', '0usd'], /5usd/],
    [['--acp', SCRIPTED, '--worktree'], /--worktree needs a git repository/],
    [['--acp', SCRIPTED, '--host', 'nowhere'], /no host nowhere.*wilco hosts/],
  ])('%j is refused with its cause, and leaves no files', async (flags, cause) => {
    const { ada } = workspace;
    const before = agentFiles(ada);
    const { code, error } = await add('refused', flags);
    expect([code, error.message]).toEqual([1, expect.stringMatching(cause)]);
    expect(agentFiles(ada)).toEqual(before);
    await expect(ada.client.call('agents.get', { name: 'refused' })).rejects.toMatchObject({ code: 'not_found' });
  });
});

test('with the host down the handshake is still checked, and Ctrl-C ends a runtime that never answers', async () => {
  const { ada, host } = await startWorkspace({ run: 'relay' });
  const script = new Script(join(ada.dir, 'scout'), [[{ say: 'up' }]]);
  const mute = `echo $$ >> children.jsonl; exec sleep 120`;
  const adding = ada.spawn(['agents', 'add', 'scout', '--acp', mute, '--cwd', script.dir]);
  await script.child();
  const started = withDescendants([adding.pid]).slice(1);
  expect(started).not.toEqual([]);
  await adding.end('SIGINT');
  expect(adding.stderr).toContain('was interrupted');
  expect([started.filter(isAlive), agentFiles(ada)]).toEqual([[], []]);

  const flags = ['--acp', SCRIPTED, '--cwd', script.dir, ...OPEN_AGENTS];
  expect((await ada.wilco('agents', 'add', 'scout', ...flags)).status).toBe('offline');
  await host.start();
  expect(await answerOf(ada, 'scout')).toBe('up');
});
