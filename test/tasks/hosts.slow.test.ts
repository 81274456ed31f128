import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { land } from '../../src/client/tasks.ts';
import { Machine } from '../support/machine.ts';
import { suiteScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, sharedWorkspace } from '../support/workspace.ts';
import { addBuilder, ask, makeRepository, untilTask } from './support.ts';

const workspace = sharedWorkspace();
const scope = suiteScope();
let server: Machine;
let here: ReturnType<typeof makeRepository>;
let there: typeof here;

function cloneOn(machine: Machine) {
  const clone = makeRepository(machine, 'app');
  clone.sh(`git fetch -q '${here.dir}' main; git reset -q --hard FETCH_HEAD`);
  return clone;
}

beforeAll(async () => {
  const { ada } = workspace;
  server = new Machine(LONG_LEASE, scope);
  server.home.saveKey('identity', ada.home.key('identity'));
  server.home.saveWorkspace({ pubkey: ada.home.workspace().pubkey, url: workspace.url });
  here = makeRepository(ada, 'app');
  there = cloneOn(server);
  await addBuilder(ada, 'near', here.dir);
  await addBuilder(server, 'far', there.dir);
  await server.host.start();
});

test('work reaches a second host while the first is off, lands on the first, and leaves no worktree on either', async () => {
  const { ada, host } = workspace;
  const { id } = await ask(ada, 'near', 'echo near > one');
  await host.stop();
  expect((await ask(ada, 'far', 'cp one two', id)).files).toBe(2);
  await host.start();
  // The second host never gets this last revision.
  const task = await ask(ada, 'near', 'cat one two > three', id);
  await land(ada.client, task, task.branches[0]);
  expect(here.sh('cat three; git status --porcelain; git branch')).toBe('near\nnear\n* main');

  await ada.wilco('agents', 'sleep', 'far');
  expect([here.worktree('near', id), there.worktree('far', id)].filter(existsSync)).toEqual([]);
  expect(there.sh('git for-each-ref --format="%(refname)"')).toBe('refs/heads/main');
});

test('a clone that lacks the start says so, and gets the work once it has fetched that', async () => {
  const { ada } = workspace;
  here.sh('git commit -q --allow-empty -m Later');
  const { id } = await ask(ada, 'near', 'echo near > four');
  expect((await ask(ada, 'far', 'test ! -e four', id)).answer).toMatch(/done.*lacks\. Fetch that commit there/s);
  there.sh(`git pull -q '${here.dir}' main`);
  expect(await ask(ada, 'far', 'cp four five', id)).toMatchObject({ files: 2, branches: [{ repository: 'app' }] });

  // The first host has had no turn since, and still notices the merge.
  there.sh(
    `git fetch -q '${here.dir}' main; git merge -q --squash $(git branch --list 'wilco/*'); git commit -qm Squash`,
  );
  here.sh(`git pull -q '${there.dir}' main`);
  await ada.wilco('agents', 'sleep', 'near');
  expect((await ada.client.call('tasks.get', { id })).state).toBe('landed');
});

test('two hosts that build at once end with one branch, and the later agent resolves their conflict', async () => {
  const { ada } = workspace;
  for (const { dir } of [ada, server]) writeFileSync(join(dir, 'on-merge'), 'sed -i "/^[<=>]/d" both');
  const { id } = await ada.client.send('general', 'two at once');
  const meet = `until test -e ${ada.dir}/began -a -e ${server.dir}/began; do sleep 0.05; done`;
  for (const name of ['near', 'far'])
    await ada.client.send('general', `@${name} touch ~/began; ${meet}; echo ${name} | tee ${name} > both`, {
      replyTo: id,
    });
  const task = await untilTask(ada, id, 'review');
  expect(task).toMatchObject({ files: 3, added: 4, branches: [{ conflict: null }] });
  await land(ada.client, task, task.branches[0]);
  const landed = [here, there].filter(({ dir }) => existsSync(join(dir, 'both')));
  expect(landed.map(({ sh }) => sh('sort both'))).toEqual(['far\nnear']);
});

test("another owner's agent gets only work that its owner may read, and its diff must be true to land", async () => {
  const { ada } = workspace;
  const bo = await workspace.addPerson('bo');
  const theirs = cloneOn(bo);
  await addBuilder(bo, 'guest', theirs.dir);
  await bo.host.start();
  const { id, revision } = await ask(ada, 'near', 'echo private > secret');
  await until('bo can read the thread', () => bo.client.call('tasks.get', { id }));
  const { answer } = await ask(bo, 'guest', 'test ! -e secret', id);
  expect(answer).toMatch(/done.*is only for its agents' owner and the people whom they answer/s);
  expect(() => theirs.sh(`git cat-file -e ${revision}`)).toThrow('Command failed');

  await addBuilder(ada, 'open', here.dir, { respondTo: 'anyone' });
  const share = async (file: string) =>
    ask(bo, 'guest', `echo theirs > ${file}`, (await ask(ada, 'open', `touch ${file}`)).id);
  const honest = await share('honest');
  await land(ada.client, honest, honest.branches[0]);
  expect(here.sh('cat honest')).toBe('theirs');

  // Their git now calls every file binary, so the diff that they publish does not show the line.
  theirs.sh(`git pull -q '${here.dir}' main; echo '* -diff' > .git/info/attributes`);
  const hidden = await share('hidden');
  await expect(land(ada.client, hidden, hidden.branches[0])).rejects.toThrow(/gives a different one/);
  expect(existsSync(join(here.dir, 'hidden'))).toBe(false);
});
