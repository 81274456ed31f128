// Pull requests when people, forges and agents do things in an awkward order.
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { discard, land, setAutoPush } from '../../src/client/tasks.ts';
import { until } from '../support/until.ts';
import { threadOf } from '../support/workspace.ts';
import { addBuilder, ask, untilTask } from '../tasks/support.ts';
import { failures, sharedGitHub } from './support.ts';

const workspace = sharedGitHub();

/** A repository, its agent, and a task with one revision. `prepare` runs in the owner's clone before the task begins. */
async function setUp(name: string, prepare = 'true') {
  const { ada, github } = workspace;
  const app = await github.addRepository(ada, name);
  app.sh(prepare);
  await addBuilder(ada, name, app.dir);
  const { id, branch, revision: first } = await ask(ada, name, 'echo one > a');
  const get = () => ada.client.call('tasks.get', { id });
  // Polling it would slow the later tests.
  onTestFinished(async () => {
    const task = await get();
    if (task.state !== 'landed' && workspace.host.process?.alive) await discard(ada.client, task, task.branches.at(-1));
  });
  const pattern = new RegExp(`^GET /repos/acme/${name}/pulls/1$`);
  return {
    ...{ ada, app, id, branch, first, get },
    revise: (line: string) => ask(ada, name, line, id),
    untilThat: (what: string, holds) => until(what, get, holds),
    hook: (line: string) => writeFileSync(join(app.bare, 'hooks/pre-receive'), `#!/bin/sh\n${line}\n`, { mode: 0o755 }),
    interceptReads: (interceptor) => github.intercept(interceptor, { pattern }),
    lastMessage: async () => (await threadOf(ada.client, id)).at(-1)?.text,
    async push(options = {}) {
      const task = await get();
      await land(ada.client, task, task.branches.at(-1), { pr: true, ...options });
    },
  };
}

test('a refused commit is made again with the new message, and a close during an outage opens no other', async () => {
  const { app, branch, push, hook, revise, interceptReads, get } = await setUp('rules');
  hook('read old new ref; git log -1 --format=%s $new | grep -q ^ABC- || { echo "Name a ticket"; exit 1; }');
  await expect(push({ message: 'Add it' })).rejects.toThrow('Name a ticket');
  await push({ message: 'ABC-1 Add it' });
  expect(app.inBare(`git log --format=%s main..${branch}`)).toBe('ABC-1 Add it');

  await revise('echo two > a');
  const endOutage = interceptReads(failures.outage);
  await expect(push({ message: 'ABC-1 More' })).rejects.toThrow('You need not land again');
  await revise('echo three > a');
  await app.close(1);
  endOutage();
  let polls = 0;
  interceptReads((forward) => forward().finally(() => polls++));
  await until('it has given up, and polled on', () => polls > 3);
  expect((await get()).pullRequest).toMatchObject({ number: 1, state: 'closed', problem: { code: 'needs_review' } });
  expect(await app.list()).toHaveLength(1);

  app.sh('echo mine > a; git add .; git commit -qm Mine');
  await expect(push({ pr: false })).rejects.toThrow('It conflicts with main');
  await revise('echo both > a');
  await push({ pr: false });
  expect(app.sh('cat a')).toBe('both');
});

test('a revision that is pushed just after the merge is kept', async () => {
  const { ada, app, id, branch, push, revise, interceptReads, lastMessage } = await setUp('race');
  await push();
  await revise('echo two > a');
  const open = await app.read(1);
  const catchUp = interceptReads(() => ({ status: 200, body: open }));
  await app.merge(1);
  await push();
  catchUp();
  await untilTask(ada, id, 'landed');
  expect(await lastMessage()).toContain('Revision 2 is not in it, and is kept');
  expect((await ada.run(['land', id])).stdout).toContain('Revision 2 is not in it');
  expect(app.sh(`git show ${branch}:a`)).toBe('two');
});

test("`Update branch` adds nothing to the task's diff, and a branch that is forced back comes in again", async () => {
  const { app, branch, first, push, untilThat } = await setUp('update');
  await push();
  app.push('main', 'echo other > other.txt');
  const updated = app.push(branch, 'git merge -q --no-commit origin/main');
  const task = await untilThat('it has come in', (it) => it.revision !== first && it.state === 'review');
  expect(task.files).toBe(1);

  const untilHas = (text: string) =>
    untilThat(`it has "${text}"`, (it) => it.state === 'review' && app.sh(`git show ${it.revision}:a`) === text);
  app.push(branch, 'echo wrong > a');
  await untilHas('wrong');
  app.inBare(`git update-ref refs/heads/${branch} ${updated}`);
  await untilHas('one');
});

test('a pull request whose base is changed still takes revisions', async () => {
  const stacked =
    'git checkout -qb feature; echo f > f; git add .; git commit -qm Feature; git push -qu origin feature';
  const { ada, app, id, branch, push, revise, interceptReads } = await setUp('stack', stacked);
  await push();
  interceptReads(async (forward) => {
    const answer = await forward();
    return { ...answer, body: { ...answer.body, base: { ref: 'main' } } };
  });
  await revise('echo two > a');
  await push();
  expect(app.inBare(`git show ${branch}:a`)).toBe('two');
  expect(app.sh("git for-each-ref --format='%(subject)' --sort=subject refs/wilco/bases")).toBe('Feature\nStart');

  const commit = await app.merge(1);
  app.inBare(`git update-ref refs/heads/main ${commit}; git update-ref refs/heads/feature ${commit}^`);
  await untilTask(ada, id, 'landed');
  expect((await revise('cat a')).answer).toMatch(/^two/);
});

test('nothing is pushed unread once that is turned off, or after a cancel', async () => {
  const { ada, app, id, first, push, revise, untilThat } = await setUp('unread');
  await push({ autoPush: true });
  app.sh("git config remote.origin.receivepack 'exit 1;'");
  await revise('echo two > a');
  const task = await untilThat('the push has failed', (it) => it.pullRequest.problem?.code === 'outage');
  await setAutoPush(ada.client, task, task.branches[0], false);
  app.sh('git config --unset remote.origin.receivepack');
  expect((await untilThat('it is over', (it) => !it.pullRequest.problem)).pullRequest.revision).toBe(first);

  const asked = await ada.client.send('general', '@unread echo half > b; sleep 60', { replyTo: id });
  await until('it has begun', () => existsSync(join(app.worktree('unread', id), 'b')));
  await ada.client.call('cancel', { id: asked.id });
  await untilThat('it has a revision', (it) => it.revision !== task.revision);
  await setAutoPush(ada.client, task, task.branches[0], true);
  const held = await untilThat('it is decided', (it) => it.pullRequest.problem || it.pullRequest.revision !== first);
  expect(held.pullRequest).toMatchObject({ revision: first, problem: { code: 'needs_review' } });
});

test('a change to the base branch is not undone unseen', async () => {
  const { app, push, revise } = await setUp('undo');
  app.push('main', 'echo theirs > main.txt');
  app.sh('git fetch -q');
  expect(await revise('git merge -q -s ours origin/main; echo two > a')).toMatchObject({ files: 1 });
  await expect(push()).rejects.toThrow('would undo changes to');
  await revise('git checkout origin/main main.txt');
  await push();
});

test('feedback for an agent that has lost its worktrees, and a remote that is gone, are explained', async () => {
  const { ada, app, push, lastMessage, untilThat } = await setUp('lost');
  await push();
  await ada.wilco('agents', 'edit', 'lost', '--no-worktree');
  await app.comment(1, 'grace', 'Rename it.');
  const notice = await until('the thread is told', lastMessage, (text) => text.includes('has failed'));
  const { stdout } = await ada.run(['why', /wilco why (\w+)/.exec(notice)[1]]);
  expect(stdout).toContain('wilco agents edit lost --worktree');

  app.sh('git remote rename origin upstream');
  const task = await untilThat('it has a problem', (it) => it.pullRequest.problem);
  expect(task.pullRequest.problem.fix).toContain('git remote add origin');
});

test("a remote that hangs holds up neither another repository's pull request nor the host's end", async () => {
  const [slow, quick] = [await setUp('slow'), await setUp('quick')];
  await Promise.all([slow.push(), quick.push()]);
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  slow.app.sh(`git remote set-url origin http://127.0.0.1:${server.address().port}/slow.git`);
  const [{ socket }] = await once(server, 'request');

  await quick.app.merge(1);
  await untilTask(quick.ada, quick.id, 'landed');
  const stopped = workspace.host.stop();
  await until('git has ended', () => socket.destroyed);
  await stopped;
});
