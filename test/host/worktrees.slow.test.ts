import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Script } from '../agents/scripted.ts';
import type { Machine } from '../support/machine.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, threadOf } from '../support/workspace.ts';
import { SCRIPTED } from './add-helpers.ts';

const workspace = sharedWorkspace();

function makeRepository(machine: Machine, name: string) {
  const dir = join(machine.dir, name);
  mkdirSync(join(dir, 'src'), { recursive: true });
  writeFileSync(join(machine.dir, '.gitconfig'), '[user]\nname = Ada\nemail = ada@example.com\n');
  writeFileSync(join(dir, '.gitignore'), '*.out\n');
  writeFileSync(join(dir, 'src/main.txt'), 'start\n');
  const git = (...args: string[]) => execFileSync('git', args, { cwd: dir, env: machine.env, encoding: 'utf8' }).trim();
  git('init', '--quiet', '--initial-branch=main');
  git('add', '.');
  git('commit', '--quiet', '--message=Start');
  return { dir, git };
}

/** Asks in a new thread, or in that of `replyTo`. */
async function ask(name: string, text: string, replyTo?: string) {
  const { ada } = workspace;
  const { id } = await ada.wilco('send', 'general', `@${name} ${text}`, ...(replyTo ? ['--reply-to', replyTo] : []));
  await ada.wilco('wait', id);
  const short = (replyTo ?? id).slice(0, 12);
  const answer = (await threadOf(ada.client, id)).findLast(({ from }) => from === name)?.text;
  return { id, short, branch: /Branch `(\S+)`/.exec(answer ?? '')?.[1] ?? '', answer };
}

/** Runs the request, less its mention, as a shell command. */
const RUN_REQUEST = 'eval "$(cut -d" " -f2-)" && echo done';

test('threads run side by side, each on its own branch, which its answer names', async () => {
  const { ada } = workspace;
  const { dir, git } = makeRepository(ada, 'app');
  await ada.wilco('agents', 'add', 'builder', '--exec', RUN_REQUEST, '--cwd', '~/app/src', '--worktree');
  const meet = (me: string, other: string) =>
    `touch ~/${me}; until test -e ~/${other}; do sleep 0.05; done; echo ${me} > main.txt; git commit -qam ${me}`;
  const [one, two] = await Promise.all([ask('builder', meet('one', 'two')), ask('builder', meet('two', 'one'))]);

  for (const { answer, branch } of [one, two]) expect(answer).toBe(`done\n\nBranch \`${branch}\`.`);
  expect([one, two].map(({ branch }) => git('show', `${branch}:src/main.txt`))).toEqual(['one', 'two']);
  expect([readFileSync(join(dir, 'src/main.txt'), 'utf8'), git('status', '--porcelain')]).toEqual(['start\n', '']);

  rmSync(join(`${dir}.worktrees`, 'builder', one.short), { recursive: true });
  const { answer } = await ask('builder', 'cat main.txt; touch draft', one.id);
  expect(answer).toBe(`one\ndone\n\nBranch \`${one.branch}\`.`);
  expect(git('diff', '--name-only', 'main', one.branch)).toBe('src/draft\nsrc/main.txt');
});

test('only a worktree with no unmerged work is deleted, even when the agent is removed', async () => {
  const { ada } = workspace;
  const { dir, git } = makeRepository(ada, 'lib');
  await ada.wilco('agents', 'add', 'tidy', '--exec', RUN_REQUEST, '--cwd', dir, '--worktree');
  const commit = (file: string) => `touch ${file}; git add ${file}; git commit -qm ${file}`;
  const work = [
    commit('unmerged'),
    'touch untracked',
    'touch report.out',
    `git checkout -q --detach; ${commit('loose')}`,
  ];
  const [merged, idle, ...kept] = await Promise.all([commit('merged'), 'true', ...work].map((it) => ask('tidy', it)));
  git('merge', '--quiet', merged.branch);

  await ada.wilco('agents', 'sleep', 'tidy');
  await ada.wilco('agents', 'remove', 'tidy');
  const folder = join(`${dir}.worktrees`, 'tidy');
  expect(readdirSync(folder).sort()).toEqual(['.store', ...kept.map(({ short }) => short).sort()]);
  const branches = git('branch', '--list', 'wilco/*', '--format=%(refname:short)').split('\n');
  expect(branches).toEqual(kept.map(({ branch }) => branch).sort());
  expect([existsSync(join(dir, 'merged')), branches.includes(idle.branch)]).toEqual([true, false]);
});

test('a branch that its owner has only checked out does not count as merged, and a `reply` names it', async () => {
  const { ada } = workspace;
  const { dir, git } = makeRepository(ada, 'docs');
  const reply = {
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'reply', arguments: { text: 'fixed' } },
  };
  writeFileSync(join(ada.dir, 'reply.json'), `${JSON.stringify(reply)}\n`);
  const byTool = '{ cat ~/reply.json; until test -s ~/replied; do sleep 0.05; done; } | wilco mcp > ~/replied';
  const work = `touch new; git add new; git commit -qm new; ${byTool}`;
  await ada.wilco('agents', 'add', 'writer', '--exec', work, '--cwd', dir, '--worktree');
  const { answer, branch } = await ask('writer', 'go');
  expect(answer).toBe(`fixed\n\nBranch \`${branch}\`.`);

  git('checkout', '--quiet', '--detach', branch);
  await ada.wilco('agents', 'sleep', 'writer');
  expect(git('branch', '--list', branch, '--format=%(refname:short)')).toBe(branch);
});

test("an ACP session is opened in its thread's worktree, and may edit there without approval", async () => {
  const { ada } = workspace;
  const { dir } = makeRepository(ada, 'site');
  const script = new Script(dir, [[{ ask: { kind: 'edit', path: 'src/main.txt' } }]]);
  await ada.wilco('agents', 'add', 'scout', '--acp', SCRIPTED, '--cwd', dir, '--worktree', '--no-sandbox');
  const { answer, branch, short } = await ask('scout', 'edit');
  expect(answer).toBe(`id-allow_once\n\nBranch \`${branch}\`.`);
  expect(script.turns[0].cwd).toBe(join(`${dir}.worktrees`, 'scout', short));

  script.rewrite([[{ ask: { kind: 'edit', path: join(dir, 'src/main.txt') } }]]);
  await ada.wilco('send', 'general', '@scout edit the original');
  const [request] = await until(
    'it asks',
    () => ada.client.call('approvals.list', {}),
    (all) => all.length > 0,
  );
  expect(request.command).toContain(join(dir, 'src/main.txt'));
});

test('a sandboxed agent commits, cannot touch the repository, and gains nothing by what it plants', async () => {
  const { ada } = workspace;
  const { dir, git } = makeRepository(ada, 'my shop');
  git('remote', 'add', 'origin', 'https://ada:canary-token@example.invalid/shop.git');
  const [outside, main] = [join(ada.dir, 'outside'), git('rev-parse', 'main')];
  const config = readFileSync(join(dir, '.git/config'), 'utf8');
  mkdirSync(outside);
  await ada.wilco('agents', 'add', 'boxed', '--exec', RUN_REQUEST, '--cwd', `${dir}/src`, '--worktree', '--sandbox');
  const work = [
    'echo boxed > main.txt; git commit -qam boxed; git branch -f main; git tag v1',
    `grep -rs canary-token '${dir}/.git' "$(git rev-parse --git-common-dir)"; git remote get-url origin`,
    `for file in config hooks/pre-commit refs/heads/main objects/x; do echo x | tee '${dir}/.git/'$file; done >/dev/null`,
    // The program can leave its mark only if it runs outside the sandbox.
    `store=$(git rev-parse --git-common-dir); printf '#!/bin/sh\\ntouch ${outside}/ran; cat' > ~/canary; chmod +x ~/canary`,
    'for hook in post-checkout post-merge reference-transaction post-index-change; do cp ~/canary "$store/hooks/$hook"; done',
    'for key in core.fsmonitor filter.x.clean filter.x.smudge uploadpack.packObjectsHook; do git config $key ~/canary; done',
    'echo "* filter=x" > "$store/info/attributes"',
  ];
  const { id, answer, branch, short } = await ask('boxed', work.join('; '));
  expect(answer).toBe(`https://example.invalid/shop.git\ndone\n\nBranch \`${branch}\`.`);
  expect(git('log', '--format=%an %s', `main..${branch}`)).toBe('Ada boxed');

  await ask('boxed', 'true');
  const links = `ln -sf ${outside}/made "$(git rev-parse --git-common-dir)/wilco-new"; ln -s '${dir}' ../../0123456789ab`;
  await ask('boxed', links, id);
  expect((await ask('boxed', 'true', id)).answer).toBe(`done\n\nBranch \`${branch}\`.`);
  await ada.wilco('agents', 'sleep', 'boxed');
  expect(readdirSync(outside)).toEqual([]);
  expect(readdirSync(join(`${dir}.worktrees`, 'boxed')).sort()).toEqual(['.store', '0123456789ab', short].sort());
  expect([git('rev-parse', 'main'), git('tag'), git('status', '--porcelain')]).toEqual([main, '', '']);
  expect(readFileSync(join(dir, '.git/config'), 'utf8')).toBe(config);
  expect(['hooks/pre-commit', 'objects/x'].filter((it) => existsSync(join(dir, '.git', it)))).toEqual([]);
});

test('work reaches the owner after a cancelled turn, and a worktree of the last release opens in the sandbox', async () => {
  const { ada } = workspace;
  const { dir, git } = makeRepository(ada, 'old');
  const { id } = await ada.wilco('send', 'general', 'an old thread');
  const [branch, worktree] = [`wilco/kept/${id.slice(0, 12)}`, join(`${dir}.worktrees`, 'kept', id.slice(0, 12))];
  git('worktree', 'add', '--quiet', '--force', worktree, '-b', branch);
  writeFileSync(join(worktree, 'staged'), 'staged');
  git('-C', worktree, 'add', 'staged');

  await ada.wilco('agents', 'add', 'kept', '--exec', RUN_REQUEST, '--cwd', dir, '--worktree', '--sandbox');
  const sent = await ada.wilco('send', 'general', '@kept touch ready; sleep 600', '--reply-to', id);
  await until('it has written', () => existsSync(join(worktree, 'ready')));
  await ada.wilco('cancel', sent.id);
  await until('its work has arrived', () => git('diff', '--name-only', 'main', branch) === 'ready\nstaged');
  expect([git('show', `${branch}:staged`), git('worktree', 'list').split('\n').length]).toEqual(['staged', 1]);
});
