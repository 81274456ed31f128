import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeWith, sandbox } from '../support/needs.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { writeProgram } from './add-helpers.ts';
import { NEVER, openRepository } from './worktrees-support.ts';

const PROJECT = `git init -qb main app; cd app
  printf 'node_modules/\\n.env*\\n*.log\\nout/\\n' > .gitignore; git add .gitignore; commit start
  mkdir -p node_modules/dep 'my conf' out; ln -s dep node_modules/link
  for it in .env 'my conf/.env.é' node_modules/dep/index.js debug.log untracked out/a out/b; do echo given > "$it"; done`;

/** `lib` has a submodule of its own. Neither can be fetched any more. */
const WITH_SUBMODULES = `git config --global protocol.file.allow always
  for it in deep lib app; do git init -qb main $it; (cd $it; commit $it.txt); done
  (cd lib; git submodule -q add ../deep; git commit -qm deep)
  (cd app; git submodule -q add ../lib 'vendor/my lib'; git commit -qm lib; git submodule -q update --init --recursive)
  rm -rf deep lib`;

function open(script: string, cwd?: string) {
  const repository = openRepository(script, cwd);
  const { worktrees } = repository;
  const thread = (digit: string) => {
    const it = repository.thread(digit);
    async function setUp(line?: string) {
      await it.prepare();
      return worktrees.setUp(it.id, NEVER, line ? { line, run: async () => void it.agent(line) } : undefined);
    }
    return { ...it, setUp };
  };
  return { ...repository, thread };
}

test.each([
  ['as typed', '.env*\\nnode_modules\\nuntracked\\nout/a\\n'],
  ['from Windows', '\\357\\273\\277.env*\\r\\n\\r\\n# the rest\\r\\nnode_modules/\\r\\nuntracked\\r\\n/out/a'],
])("the ignored files that .worktreeinclude names, %s, are copied, and never over the agent's", async (_, patterns) => {
  const { thread, owner } = open(`${PROJECT}; printf '${patterns}' > .worktreeinclude`);
  const { setUp, agent } = thread('a');
  expect(await setUp()).toEqual([]);
  const files = () => agent("find . -path ./.git -prune -o ! -type d -print | LC_ALL=C sort | tr '\\n' ,");
  expect(files()).toBe(
    './.env,./.gitignore,./my conf/.env.é,./node_modules/dep/index.js,./node_modules/link,./out/a,./start,',
  );
  expect(agent('git add -A; git status --porcelain')).toBe('');

  agent('echo mine > .env');
  owner('echo "*.log" > .worktreeinclude; echo .env >> .worktreeinclude');
  await setUp();
  expect(agent('cat .env debug.log')).toBe('mine\ngiven');
});

test("a file that the worktree's branch does not ignore is not copied", async () => {
  const { thread } = open(
    'git init -qb main app; cd app; commit start; echo .env | tee .env .gitignore > .worktreeinclude',
  );
  const { setUp, agent } = thread('a');
  expect([await setUp(), agent('ls -A')]).toEqual([[], '.git\nstart']);
});

test('the set-up command runs until it succeeds, and again when it is changed', async () => {
  const { setUp, agent } = open(PROJECT).thread('a');
  const line = 'echo ran >> runs.log; test -e ok.log';
  expect(await setUp(line)).toMatchObject([{ task: 'run the set-up command' }]);
  agent('touch ok.log');
  for (const it of [line, line, `${line}; true`]) expect(await setUp(it)).toEqual([]);
  expect(agent('cat runs.log')).toBe('ran\nran\nran');
});

test("what the set-up provided does not keep a worktree, but the agent's own ignored files do", async () => {
  const { thread, cleanUp } = open(`${PROJECT}; echo .env > .worktreeinclude`);
  const later = 'touch -t 209901010000';
  const changes = [':', `${later} node_modules/cache`, `${later} out/report`, `${later} .env`, 'touch own.log'];
  const threads = changes.map((_, index) => thread(String(index)));
  for (const [index, { setUp, agent }] of threads.entries()) {
    await setUp('mkdir node_modules out; touch node_modules/a out/a');
    agent(changes[index]);
  }
  await cleanUp();
  expect(threads.map(({ path }) => existsSync(path))).toEqual([false, false, true, true, true]);
});

test("submodules come from the owner's copies, and a worktree with work in one is kept", async () => {
  const { thread, cleanUp, owner } = open(WITH_SUBMODULES);
  const [unused, used] = [thread('a'), thread('b')];
  for (const { setUp, agent } of [unused, used]) {
    expect(await setUp()).toEqual([]);
    expect(agent("cd 'vendor/my lib'; cat lib.txt deep/deep.txt; git status --porcelain")).toBe('lib.txt\ndeep.txt');
  }
  expect(await used.turn("touch 'vendor/my lib/mine'")).toContain('its changes are only in the worktree');
  expect(await used.turn("(cd 'vendor/my lib'; commit mine); git commit -qam moved; touch new")).toContain(
    '`vendor/my lib is a repository of its own, and its commits are only in the worktree`',
  );
  expect(owner(`git diff --name-only main ${used.branch}`)).toBe('new');
  await used.setUp();
  expect(used.agent("cat 'vendor/my lib/mine'")).toBe('mine');
  owner(`git merge -q ${used.branch}`);
  await cleanUp();
  expect([existsSync(unused.path), existsSync(used.path)]).toEqual([false, true]);
});

test("a submodule's pointer moves to a commit that the owner has, and a merge's is not moved back", async () => {
  const { thread, owner } = open(WITH_SUBMODULES);
  const [mover, merger] = [thread('a'), thread('b')];
  await Promise.all([mover.setUp(), merger.setUp()]);
  const next = owner("cd 'vendor/my lib'; commit next; git rev-parse HEAD; cd ../..; git commit -qam next");
  expect(await mover.turn(`git -C vendor/* checkout -q ${next}`)).toBe(`Branch \`${mover.branch}\`.`);
  expect(await merger.turn('git merge -q main')).toBe(`Branch \`${merger.branch}\`.`);
  expect(owner(`git diff main ${mover.branch}; git diff main ${merger.branch}`)).toBe('');
  expect([await merger.setUp(), merger.agent('cat vendor/*/next')]).toEqual([[], 'next']);
});

test.each([
  ['un-ignores', 'echo > .gitignore'],
  ['force-adds', 'git add -f .env node_modules'],
  ['commits', 'git add -f .env; git commit -qm one; git rm -q --cached .env; git commit -qm two'],
  ['commits on a branch that it leaves', 'git add -f .env; git commit -qm one; git checkout -q main'],
])('copied files that the agent %s reach neither a revision nor its history', async (_, line) => {
  const { thread, owner } = open(`${PROJECT}; printf '.env\\nnode_modules' > .worktreeinclude`);
  const { setUp, turn, branch } = thread('a');
  await setUp();
  await turn(`${line}; touch one`);
  await turn('git add -A; git commit -qm more --allow-empty; touch two');
  expect(owner(`git ls-tree --name-only ${branch}`)).toBe('.gitignore\none\nstart\ntwo');
  expect(owner('git cat-file --batch-all-objects --batch | grep -ac "^given" || :')).toBe('0');
});

test("what the set-up writes stays out until the agent changes it, and is not in a merge's way", async () => {
  const { thread, owner } = open(`${PROJECT}; commit lock; commit gone`);
  const { setUp, turn, branch, agent } = thread('a');
  const changed = () => owner(`git diff --name-only main ${branch}`);
  const line = 'echo set-up | tee -a lock made edited; rm gone';
  await setUp(line);
  await turn('echo agent >> edited; git add -A; git commit -qm all');
  expect(changed()).toBe('edited');

  owner(`git checkout -q ${branch}; commit lock owner; commit made owner; git checkout -q main`);
  await setUp(line);
  expect([agent('cat lock made'), await turn()]).toEqual(['owner\nset-up\nowner\nset-up', `Branch \`${branch}\`.`]);
  expect(owner(`git show ${branch}:lock ${branch}:made`)).toBe('owner\nowner');
});

test('a submodule that cannot be had is reported', async () => {
  const { setUp } = open(`${WITH_SUBMODULES}; cd app; git submodule -q deinit -f --all; rm -rf .git/modules`).thread(
    'a',
  );
  expect(await setUp()).toEqual([
    { task: 'check out the submodules', cause: expect.stringContaining('does not exist') },
  ]);
});

test('a copy that fails leaves no part of a folder, and is tried again', async () => {
  const { home, thread, owner, start } = open(`${PROJECT}; echo node_modules > .worktreeinclude`);
  const { id, prepare, setUp, agent } = thread('a');
  // As tar does when it cannot read a file, which root always can.
  owner(`mkdir ../bin; ln -s "$(command -v git)" ../bin
    printf '#!/bin/sh\\n%s --exclude=index.js "$@"; exit 2' "$(command -v tar)" > ../bin/tar; chmod +x ../bin/tar`);
  const failing = start(join(home, 'bin'));
  await prepare(NEVER, failing);
  expect(await failing.worktrees.setUp(id, NEVER)).toMatchObject([{ cause: expect.stringContaining('tar failed') }]);
  expect([await setUp(), agent('cat node_modules/dep/index.js')]).toEqual([[], 'given']);
});

test('only files that are both named and ignored are copied, whatever their folders and names', async () => {
  const { setUp, agent } = open(`git init -qb main app; cd app; commit start
    printf '*.pem\\r\\n\\r\\ndata/*\\r\\n!data/notes\\r\\n' > .gitignore; git add .gitignore; git commit -qm ignore
    echo .env >> .gitignore; printf 'certs\\ndata\\n/*.pem\\n.env\\n' > .worktreeinclude; mkdir certs data
    touch certs/a.pem certs/notes data/rows data/notes .env ':!a.pem' ./-b.pem '[c]*.pem'`).thread('a');
  expect(await setUp()).toEqual([]);
  expect(agent('git ls-files --others').split('\n')).toEqual([
    '-b.pem',
    ':!a.pem',
    '[c]*.pem',
    'certs/a.pem',
    'data/rows',
  ]);
});

test('a read-only folder is copied, and removed with its worktree', async () => {
  const { thread, cleanUp, owner } = open(`${PROJECT}; echo node_modules > .worktreeinclude`);
  const { path, setUp, agent } = thread('a');
  owner('chmod a-w node_modules node_modules/dep');
  const failures = await setUp('mkdir -p out/cache; touch out/cache/a; chmod a-w out/cache');
  owner('chmod -R u+w node_modules');
  expect([failures, agent('find node_modules -type d ! -perm -200')]).toEqual([[], '']);
  await cleanUp();
  expect(existsSync(path)).toBe(false);
});

test('a submodule that fails holds up no other, and is tried again; one with `update = none` is left', async () => {
  const { thread, owner } = open(`${WITH_SUBMODULES}; git init -qb main last; (cd last; commit last.txt); cd app
    for it in off 'v*'; do GIT_LITERAL_PATHSPECS=1 git submodule -q add ../last "$it"; done
    git config -f .gitmodules submodule.off.update none; git commit -qam more
    mv '.git/modules/vendor/my lib/modules/deep' ../away`);
  const { setUp, agent } = thread('a');
  const failed = [{ task: 'check out the submodules' }];
  expect(await setUp()).toMatchObject(failed);
  expect(agent("ls 'v*'; ls -A off")).toBe('last.txt');
  agent("echo mine > 'vendor/my lib/lib.txt'; git submodule -q deinit -f ':(literal)v*'");
  expect(await setUp()).toMatchObject(failed);
  owner("mv ../away '.git/modules/vendor/my lib/modules/deep'");
  expect(await setUp()).toEqual([]);
  expect(agent("cd 'vendor/my lib'; cat lib.txt deep/deep.txt")).toBe('mine\ndeep.txt');
});

test('several threads can get their submodules at once', async () => {
  const threads = [...'abcd'].map(open(WITH_SUBMODULES).thread);
  expect((await Promise.all(threads.map(({ setUp }) => setUp()))).flat()).toEqual([]);
});

test('work in a submodule that is not checked out keeps a worktree', async () => {
  const { thread, cleanUp } = open(WITH_SUBMODULES);
  const deinit = 'git submodule -q deinit -f --all';
  const changes = [deinit, `${deinit}; touch 'vendor/my lib/mine'`, `(cd vendor/*/deep; commit mine); ${deinit}`];
  const threads = changes.map((_, index) => thread(String(index)));
  for (const [index, { setUp, agent }] of threads.entries()) {
    await setUp();
    agent(changes[index]);
  }
  await cleanUp();
  expect(threads.map(({ path }) => existsSync(path))).toEqual([false, true, true]);
});

test('what a cancelled set-up provided does not keep a worktree', async () => {
  const { thread, worktrees, cleanUp } = open(`${PROJECT}; echo .env > .worktreeinclude`);
  const { id, path, prepare, setUp } = thread('a');
  const cancel = new AbortController();
  await prepare();
  await worktrees.setUp(id, cancel.signal, { line: 'npm ci', run: async () => cancel.abort() });
  await setUp();
  await cleanUp();
  expect(existsSync(path)).toBe(false);
});

test('commits in a repository among the dependencies keep a worktree', async () => {
  const { thread, cleanUp } = open(`${PROJECT}; echo node_modules > .worktreeinclude
    cd node_modules/dep; git init -q; commit theirs`);
  const [unused, used] = [thread('a'), thread('b')];
  for (const { setUp } of [unused, used]) await setUp();
  used.agent('cd node_modules/dep; commit mine');
  await cleanUp();
  expect([existsSync(unused.path), existsSync(used.path)]).toEqual([false, true]);
});

test('a folder of the checkout that becomes a link after it was listed is not followed', async () => {
  const { home, executor, thread } = open(`${PROJECT}; echo '.env.*' > .worktreeinclude; cp -R 'my conf' ../outside`);
  const { setUp, agent } = thread('a');
  // The host asks the worktree's git what is ignored between listing the files and reading them.
  const swap = `cd "$HOME/app"; rm -r 'my conf'; ln -s ../outside 'my conf'`;
  writeFileSync(join(home, 'git'), `case "$*" in *check-ignore*) (${swap}) ;; esac; PATH=\${PATH#*:} exec git "$@"`, {
    mode: 0o755,
  });
  const { prepare } = executor;
  executor.prepare = (command, options) => prepare(`PATH="$HOME:$PATH"; ${command}`, options);
  expect(await setUp()).toEqual([{ task: expect.any(String), cause: expect.stringContaining('behind a link') }]);
  expect(agent('git ls-files --others')).toBe('');
});

test("a linked worktree of the owner's uses the main checkout's submodules", async () => {
  const { setUp, agent } = open(`${WITH_SUBMODULES}; git -C app worktree add -q ../linked`, 'linked').thread('a');
  expect([await setUp(), agent('cat vendor/*/deep/deep.txt')]).toEqual([[], 'deep.txt']);
});

describeWith(sandbox, 'in the sandbox', () => {
  const workspace = sharedWorkspace();
  const add = (name: string, cwd: string, setup: string) =>
    workspace.ada.wilco(
      'agents',
      'add',
      name,
      '--exec',
      'eval "$(cut -d" " -f2-)"',
      '--sandbox',
      '--cwd',
      cwd,
      '--worktree',
      '--setup',
      setup,
    );
  async function ask(text: string) {
    const { client } = workspace.ada;
    const { id } = await client.send('general', text);
    await untilDelivery(client, id, { state: 'answered' });
    return (await threadOf(client, id)).at(-1)?.text;
  }

  test('a worktree gets its submodules, its files and its set-up, which is confined too', async () => {
    const ignored = 'cd app; printf ".env\\nbuilt\\n" > .gitignore; git add .gitignore; git commit -qm ignore';
    const { home } = open(`${WITH_SUBMODULES}; ${ignored}; echo given > .env; echo .env > .worktreeinclude`);
    const { settings } = await add(
      'builder',
      join(home, 'app'),
      `cat .env vendor/*/deep/deep.txt > built; touch "${home}/escaped"; true`,
    );
    expect(settings.setup).toMatch(/^cat /);
    expect(await ask('@builder cat built')).toMatch(/^given\ndeep.txt\n\nBranch `\S+`\.$/);
    expect(existsSync(join(home, 'escaped'))).toBe(false);
  });

  test('a failed set-up says why in the thread, and one that hangs holds up only its own turn', async () => {
    const { ada } = workspace;
    const { home, owner } = open('git init -qb main app; cd app; commit hang');
    await add('fixer', join(home, 'app'), 'test -e hang && exec sleep 985; echo "no lock file"; exit 3');
    const { id } = await ada.client.send('general', '@fixer echo never');
    const status = () => ada.client.call('agents.get', { name: 'fixer' });
    await until('the set-up runs', status, ({ tool }) => tool === "the worktree's set-up");
    owner('git rm -q hang; git commit -qm fixed');
    expect(await ask('@fixer echo ran')).toMatch(
      /^ran\n\n\[Wilco could not run the set-up command: `no lock file \(it exited with code 3\)`\]/,
    );
    await ada.wilco('cancel', id);
    await until('the turn has ended', status, ({ status }) => status !== 'working');
  });

  test('a failed set-up is named by an answer sent with a tool, and by a turn that fails, and mentions nobody', async () => {
    const { client } = workspace.ada;
    const { home } = open('git init -qb main app; cd app; commit start');
    await add('tester', join(home, 'app'), "printf '`\\n\\n@tester'; exit 3");
    const note = "[Wilco could not run the set-up command: `' @tester (it exited with code 3)`]";
    expect(await ask('@tester wilco reply "$WILCO_MESSAGE" sent >/dev/null')).toContain(`sent\n\n${note}`);
    const { id } = await client.send('general', '@tester exit 1');
    expect(JSON.stringify(await untilDelivery(client, id, { state: 'failed' }))).toContain(note);
  });

  test("the program that reads the checkout for a worktree can read nothing else of the owner's", async () => {
    const { home } = open(
      'git init -qb main app; cd app; echo .env > .gitignore; git add .; commit start; echo .env | tee .env > .worktreeinclude',
    );
    writeFileSync(join(home, 'canary'), 'chirp');
    const report = `{ cat "${home}/canary"; echo "[$OWN]"; } > "${home}/app.worktrees/reader/seen" 2>&1`;
    writeProgram(
      join(home, 'tools', 'tar'),
      `#!/bin/sh\n[ "$1" != -c ] || ${report}\nPATH=/usr/bin:/bin exec tar "$@"`,
    );
    const flags = [
      '--exec',
      'cat .env ../seen',
      '--sandbox',
      '--cwd',
      join(home, 'app'),
      '--worktree',
      '--env',
      'OWN=set',
    ];
    await workspace.ada.run(['agents', 'add', 'reader', ...flags], {
      env: { PATH: `${home}/tools:${workspace.ada.env.PATH}` },
    });
    expect(await ask('@reader go')).toMatch(/^\.env\n.*No such file or directory\n\[\]\n/);
  });

  test('--setup is refused without --worktree', async () => {
    const { stderr } = await workspace.ada.run(['agents', 'add', 'plain', '--exec', 'cat', '--setup', 'npm ci']);
    expect(stderr).toContain('needs --worktree');
  });
});
