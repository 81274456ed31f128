import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readPatch } from '../../src/client/tasks.ts';
import type { NewAgent } from '../../src/home/agents.ts';
import { foldersIn, sandboxFolder } from '../../src/host/sandbox/folders.ts';
import { describeWith, sandbox } from '../support/needs.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, threadOf } from '../support/workspace.ts';
import { addBuilder, ask, makeRepository, untilTask } from './support.ts';

const workspace = sharedWorkspace();

const addInPlace = (name: string, cwd: string, more: Partial<NewAgent> = {}) =>
  addBuilder(workspace.ada, name, cwd, { worktree: false, ...more });

/** The lines that the newest revision adds and removes, by file. */
async function changesOf(id: string) {
  const { client } = workspace.ada;
  const { files, revision } = await client.call('tasks.diff', { id });
  const changes: Record<string, string> = {};
  for (const file of files) {
    const patch = await readPatch(client, { task: id, revision: revision.commit, scope: 'task' }, [file]);
    const lines = Buffer.from(patch).toString().split('\n');
    const shown = file.isBinary ? ['binary'] : lines.filter((line) => /^[+-](?![+-]{2} )/.test(line));
    changes[file.path] = [file.status, ...shown].join(' ');
  }
  return changes;
}

const waitAt = (gate: string) => `touch ~/at-${gate}; until test -e ~/${gate}; do sleep 0.05; done`;
const untilAt = (gate: string) => until(`it is at ${gate}`, () => existsSync(join(workspace.ada.dir, `at-${gate}`)));
const open = (gate: string) => writeFileSync(join(workspace.ada.dir, gate), '');

async function checkOwnChangesOnly(name: string, isSandboxed: boolean) {
  const { ada } = workspace;
  const { dir, sh } = makeRepository(
    ada,
    name,
    'seq 3 | tee main.txt gone.txt > old.txt; echo old >> old.txt; mkdir lib; echo 1 > lib/a; echo .env > .gitignore',
  );
  sh(
    'echo mine >> main.txt; echo staged > staged.txt; git add staged.txt; echo note > note.txt; truncate -s 20G dump grows',
  );
  sh('git init -q inner; git config core.splitIndex true');
  const listGitFiles = () => sh('find .git inner/.git -type f | sort | xargs cksum');
  const gitFiles = listGitFiles();
  const { pubkey } = await addInPlace(name, dir, { sandbox: isSandboxed });

  const edits =
    'echo theirs >> main.txt; rm gone.txt; mv old.txt new.txt; echo key > .env; mv lib .env-; rm -r .env-; ln -s . lib';
  const task = await ask(ada, name, `${edits}; echo odd > "-a\tb"; echo x >> grows; truncate -s 20G huge`);
  expect(task).toMatchObject({ state: 'done', answer: 'done', branches: [], revisions: [{ branch: null }] });
  expect(await changesOf(task.id)).toEqual({
    '-a\tb': 'added +odd',
    'gone.txt': 'deleted -1 -2 -3',
    grows: 'modified binary',
    huge: 'added binary',
    lib: 'added +.',
    'lib/a': 'deleted -1',
    'main.txt': 'modified +theirs',
    'new.txt': 'renamed',
  });
  expect(task.revisions[0]?.message).toBe((await threadOf(ada.client, task.id)).at(-1)?.id);
  expect((await ask(ada, name, 'touch main.txt', task.id)).revisions).toHaveLength(1);
  expect(listGitFiles()).toBe(gitFiles);
  const snapshots = join(foldersIn(sandboxFolder(ada.home, pubkey)).tmp, 'wilco-snapshots');
  await until('the snapshots are gone', () => readdirSync(snapshots).length === 0);
}

test("a turn's diff has its own changes only, and nothing in .git changes", () => checkOwnChangesOnly('direct', false));

describeWith(sandbox, 'in the sandbox', () => {
  test('it is the same', () => checkOwnChangesOnly('boxed', true));
});

test('in a subfolder of a repository with no commit, the diff is of that folder, also if the turn fails', async () => {
  const { ada } = workspace;
  const { sh } = makeRepository(ada, 'mono');
  sh('rm -rf .git; git init -q');
  await addInPlace('part', ada.folder("mono/it's part"));
  const task = await ask(ada, 'part', 'echo in > in.txt; echo out > ../out.txt; false');
  expect([task.state, await changesOf(task.id)]).toEqual(['failed', { "it's part/in.txt": 'added +in' }]);
});

test('an answer that is sent with a tool finds its diff there, and overlapping turns say so', async () => {
  const { ada } = workspace;
  await addInPlace('pair', makeRepository(ada, 'shared').dir);
  const { id } = await ada.client.send(
    'general',
    `@pair echo 1 > one; wilco reply $WILCO_MESSAGE Ready >&2; ${waitAt('replied')}`,
  );
  await untilAt('replied');
  expect(await changesOf(id)).toEqual({ one: 'added +1' });
  const reply = (await threadOf(ada.client, id)).find(({ text }) => text === 'Ready');

  const second = await ask(ada, 'pair', 'echo 2 > two');
  expect(await changesOf(second.id)).toEqual({ two: 'added +2' });
  expect(second.answer).toMatch(/^done\n\n\[Other work went on in the same directory/);
  open('replied');
  await until(
    'the diff is under the answer',
    async () => (await ada.client.call('tasks.get', { id })).revisions[0]?.message === reply?.id,
  );
});

test('a diff outlasts a kill of the host, in the middle of its turn or before the relay has it', async () => {
  const { ada, host, relay } = workspace;
  await addInPlace('tough', makeRepository(ada, 'durable').dir);
  const request = `if test $WILCO_ATTEMPT = 1; then echo 1 > one; ${waitAt('never')}; fi; echo 2 > two; ${waitAt('second')}`;
  const { id } = await ada.client.send('general', `@tough ${request}`);
  await untilAt('never');
  await host.kill();
  await host.start();
  await untilAt('second');
  await relay.kill();
  open('second');
  const outbox = ada.home.path('outbox');
  await until('the answer is saved', () => readdirSync(outbox).some((name) => name.endsWith('.json')));
  await host.kill();
  await relay.start();
  await host.start();
  expect((await untilTask(ada, id, 'done')).revisions).toHaveLength(1);
  expect(await changesOf(id)).toEqual({ one: 'added +1', two: 'added +2' });
});

test('a turn gets no diff, and still answers, in a broken repository, in none, and under one of dotfiles', async () => {
  const { ada } = workspace;
  const { dir, sh } = makeRepository(ada, 'broken');
  sh('echo junk > .git/index');
  await addInPlace('broken', dir);
  await addInPlace('plain', ada.folder('plain'));
  const noDiff = { state: 'done', answer: 'done', revisions: [] };
  expect(await ask(ada, 'broken', 'touch one')).toMatchObject(noDiff);
  expect(await ask(ada, 'plain', 'touch one')).toMatchObject(noDiff);
  sh('git init -q', ada.dir);
  expect(await ask(ada, 'plain', 'touch two')).toMatchObject(noDiff);
});
