// What an agent can do in the sandbox with no flags, and what the flags add.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { addPuppet } from '../agents/puppet.ts';
import { describeWith, sandbox } from '../support/needs.ts';
import { sharedWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { beginTurn } from './support.ts';

describeWith(sandbox, 'in the sandbox', () => {
  const workspace = sharedWorkspace();
  const inHome = (path: string) => join(workspace.ada.dir, path);
  function write(files: Record<string, string>) {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(inHome(path)), { recursive: true });
      writeFileSync(inHome(path), text);
      chmodSync(inHome(path), 0o755);
    }
  }
  const add = (name: string, ...flags: string[]) =>
    workspace.ada.run(['agents', 'add', name, '--sandbox', '--exec', 'sh 2>&1; true', ...flags]);
  /** The agent is a shell, and its request a script. */
  const run = async (name: string, script: string) => (await workspace.ada.run(['ask', name, script])).stdout.trim();

  test("toolchains under the owner's home work, and the logins beside them stay hidden", async () => {
    write({
      '.nvm/versions/node/v1/lib/node_modules/tool/cli': '#!/bin/sh\necho nvm',
      '.nvm/versions/node/v1/bin/placeholder': '',
      '.cargo/bin/cargo': '#!/bin/sh\nexec "$RUSTUP_HOME/toolchains/stable/bin/cargo"',
      '.rustup/toolchains/stable/bin/cargo': '#!/bin/sh\necho rustup',
      '.pyenv/shims/python9': `#!/bin/sh\nexec ${inHome('.pyenv/versions/9/bin/python9')}`,
      '.pyenv/versions/9/bin/python9': '#!/bin/sh\necho pyenv',
      '.local/share/pipx/venvs/lint/bin/lint9': `#!/bin/sh\ncat ${inHome('.local/share/pipx/venvs/lint/lib/name')}`,
      '.local/share/pipx/venvs/lint/lib/name': 'pipx\n',
      '.local/bin/placeholder': '',
      '.local/lib/placeholder': '',
      'tools/app/README.md': '',
      '.cargo/credentials.toml': 'chirp',
      '.local/share/logins/canary': 'chirp',
    });
    symlinkSync('../lib/node_modules/tool/cli', inHome('.nvm/versions/node/v1/bin/tool9'));
    symlinkSync('versions/node/v1', inHome('.nvm/current'));
    symlinkSync(inHome('.local/share/pipx/venvs/lint/bin/lint9'), inHome('.local/bin/lint9'));
    const folders = ['.nvm/current/bin', '.cargo/bin', '.pyenv/shims', '.local/bin', '.'].map(inHome);
    const env = { PATH: [...folders, workspace.ada.env.PATH].join(':') };
    await workspace.ada.run(['agents', 'add', 'tools', '--sandbox', '--exec', 'sh 2>&1; true', '--cwd', 'tools/app'], {
      env,
    });

    expect(await run('tools', "tool9; cargo; python9; lint9; bash -lc 'tool9'")).toBe('nvm\nrustup\npyenv\npipx\nnvm');
    expect(await run('tools', `grep -rsx chirp ${workspace.ada.dir}; echo none`)).toBe('none');
  });

  test('a link that an agent puts on the PATH, or in place of its directory, opens nothing and runs nothing', async () => {
    write({
      'shop/bin/placeholder': '',
      'shop/inner/placeholder': '',
      'private/bin/canary': 'chirp',
      'private/lib/x': '',
    });
    const env = { PATH: `${inHome('shop/bin')}:${workspace.ada.env.PATH}` };
    await workspace.ada.run(['agents', 'add', 'shop', '--sandbox', '--exec', 'sh 2>&1; true', '--cwd', 'shop'], {
      env,
    });
    await add('inner', '--cwd', 'shop/inner');
    const plant = ['bwrap', 'socat', 'rg', 'git', 'bash', 'which'].map(
      (name) => `printf '#!/bin/sh\\ntouch ${inHome('ran')}' > bin/${name}`,
    );
    await run(
      'shop',
      `ln -s ${inHome('private/bin/canary')} bin/it; ${plant.join('; ')}; chmod +x bin/*; rm -r inner; ln -s ../private inner`,
    );
    await workspace.ada.wilco('agents', 'restart', 'shop');

    expect(await run('shop', 'cat bin/it')).toMatch(/No such file/);
    expect(existsSync(inHome('ran'))).toBe(false);
    expect((await workspace.ada.run(['agents', 'restart', 'inner'])).stderr).toMatch(
      /behind a link that an agent could have made/,
    );
  });

  test("an agent in a checkout cannot choose the repository of another agent's worktrees", async () => {
    write({ 'mono/pkg/placeholder': '', 'closed/canary': 'chirp' });
    const git = 'git -c user.name=Ada -c user.email=ada@example.com';
    const create = `git init -q && git add . && ${git} commit -qm start && git rev-parse HEAD`;
    const [, commit] = ['mono', 'closed'].map((name) => execFileSync('sh', ['-c', create], { cwd: inHome(name) }));
    await add('planter', '--cwd', 'mono');
    await add('builder', '--cwd', 'mono/pkg', '--worktree');
    expect(await run('builder', 'ls')).toContain('placeholder');
    const restart = async () => (await workspace.ada.run(['agents', 'restart', 'builder'])).stderr;

    await run('planter', 'mv pkg aside; ln -s ../closed pkg; echo linked');
    expect(await restart()).toMatch(/pkg is behind a link that an agent could have made/);
    expect(existsSync(inHome('closed.worktrees'))).toBe(false);
    const borrow = `echo ${inHome('closed/.git/objects')} > pkg/.git/objects/info/alternates`;
    await run(
      'planter',
      `rm pkg; git init -q pkg; ${borrow}; echo ${String(commit).trim()} > pkg/.git/HEAD; echo planted`,
    );
    expect(await restart()).toMatch(/pkg is a repository inside another/);
  });

  test('an agent in a part of a repository reads all of it, and writes only that part', async () => {
    write({ 'my repo/common.txt': 'shared', 'my repo/web/index.html': '', 'data/in.txt': 'given', 'out/old.txt': '' });
    execFileSync('git', ['init', '--quiet', inHome('my repo')]);
    symlinkSync('my repo', inHome('repo-link'));
    await add('part', '--cwd', 'repo-link/web', '--readable', '~/data', '--writable', 'out');
    const writes = ['made', '../made', inHome('data/made'), inHome('out/made')].map((path) => `echo x > ${path}`);
    expect(
      await run(
        'part',
        `cat ../common.txt ${inHome('data/in.txt')}; git rev-parse --show-prefix; ${writes.join('; ')}`,
      ),
    ).toMatch(/^sharedgivenweb\//);
    const made = ['my repo/web', 'my repo', 'data', 'out'].map((folder) => existsSync(inHome(`${folder}/made`)));
    expect(made).toEqual([true, false, false, true]);

    await workspace.ada.wilco('agents', 'edit', 'part', '--readable', '');
    expect(await run('part', `cat ${inHome('data/in.txt')}; ls ${inHome('out')}`)).toMatch(/No such file.*made/s);
  });

  test.each([
    [[], /contains your home.*--cwd/],
    [['--cwd', '/'], /contains your home/],
    [['--cwd', 'plain', '--writable', '~'], /contains your home.*--writable/],
    [['--cwd', 'plain', '--readable', '~/.wilco/keys'], /in Wilco's home/],
    [['--cwd', 'plain', '--readable', 'missing'], /missing does not exist/],
    [['--cwd', 'plain/[id]'], /whose name has/],
    [['--cwd', 'plain', '--network', 'localhost'], /needs its port/],
  ])('%j is refused', async (flags, message) => {
    write({ 'plain/[id]/placeholder': '' });
    expect(await add('refused', ...flags)).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  });

  test('the owner is told what was blocked and which flag allows it, and of a new file that programs run', async () => {
    write({ 'blocked/placeholder': '', 'notes/todo.txt': '' });
    execFileSync('git', ['init', '--quiet', inHome('blocked')]);
    await workspace.ada.wilco('agents', 'add', 'blocked', '--sandbox', '--exec', 'sh; true', '--cwd', 'blocked');
    const socket = `node -e "require('net').createServer().listen('/tmp/a.sock', process.exit)" && echo listened`;
    const answer = await run('blocked', `cat ${inHome('notes/todo.txt')}; git add .; ${socket}; echo x > .envrc`);
    expect(answer).toMatch(/^\[Changed in the checkout during this turn: `.envrc`/);
    const { stdout } = await workspace.ada.run(['agents', 'logs', 'blocked']);
    for (const flags of [`--readable ${inHome('notes/todo.txt')}`, '--worktree', '--unix-sockets'])
      expect(stdout).toContain(`wilco agents edit blocked ${flags}`);

    await workspace.ada.wilco('agents', 'edit', 'blocked', '--unix-sockets');
    expect(await run('blocked', socket)).toBe('listened');
  });

  test('the agent is told of its sandbox, opens the files that it is sent, and attaches its own', async () => {
    const { ada } = workspace;
    const scout = await addPuppet(ada, 'scout', { sandbox: true });
    const turn = await beginTurn(ada, 'scout', scout);
    expect(turn.prompt).toMatch(/You run in a sandbox.*wilco agents edit scout/);
    const sent = await ada.client.send('general', 'see', {
      files: [await ada.client.upload(new File(['tamarind'], 'a.log'))],
    });
    expect(await turn.tool('download', { message: sent.id })).toContain('tamarind');

    await turn.shell('head -c 20000000 /dev/urandom > big.bin; echo small > /tmp/small.txt');
    await turn.tool('send', { text: 'here', files: ['big.bin', '/tmp/small.txt'] });
    turn.end('Done.');
    await untilDelivery(ada.client, turn.id, { state: 'answered' });
    const [big, small] = (await threadOf(ada.client, turn.id)).flatMap(({ files }) => files);
    const bytes = Buffer.from(await (await ada.client.download(big)).arrayBuffer());
    expect(bytes.equals(readFileSync(join(scout.dir, 'big.bin')))).toBe(true);
    expect(small).toMatchObject({ name: 'small.txt', size: 6 });
  });
});
