// The fixture was made by the release before tasks, and its keys are used nowhere else. Each thread's request is one
// word. `shared` and `clash` were asked of both agents, and `solo` in a Solo chat by a third.
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { beforeAll, expect, test } from 'vitest';
import { land } from '../../src/client/tasks.ts';
import { listAgents, saveAgent } from '../../src/home/agents.ts';
import { Machine } from '../support/machine.ts';
import { sandbox } from '../support/needs.ts';
import { suiteScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE } from '../support/workspace.ts';
import { ask, makeRepository, RUN_REQUEST, untilTask } from './support.ts';

const FIXTURE = fileURLToPath(new URL('./upgrade-fixture', import.meta.url));
const UNKNOWN = '0123456789ab';
const COMMIT = 'commit() { echo $1 > $1; git add $1; git commit -qm $1; }';
const OLD_WORK = [
  ['one', 'shared', 'commit committed; echo s > staged; git add staged; echo 21 >> main.txt; echo u > untracked'],
  ['two', 'shared', 'echo 2 > second'],
  ['one', 'clash', 'sed -i 1cone main.txt'],
  ['two', 'clash', 'sed -i 1ctwo main.txt'],
  ['one', 'solo', 'echo solo > solo'],
  ['one', 'gone', 'commit gone; rm -r "$PWD"'],
  ['one', 'merged', 'commit merged; git -C ~/app merge -q $(git rev-parse HEAD)'],
  [
    'one',
    'squashed',
    'commit squashed; cd ~/app; commit other; echo squashed > squashed; git add .; git commit -qm Squash',
  ],
  [
    'one',
    'rebase',
    "commit r1; commit r2; GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi HEAD~2; echo x >> r1",
  ],
  ['one', 'moved', 'git checkout -qb feature; commit feature; echo x > extra'],
  ['one', UNKNOWN, 'echo x > unknown'],
] as const;
/** Stops for good at the git command that `~/stop-at` names. */
const STOPPING_GIT = `#!/bin/sh
if [ -e ~/stop-at ]; then case "$*" in *"$(cat ~/stop-at)"*)
  touch ~/stopped; while [ -e ~/stop-at ]; do sleep 0.02; done; exit 1
esac; fi
PATH=\${PATH#*/stopping:} exec git "$@"
`;

const scope = suiteScope();
const ids: Record<string, string> = { [UNKNOWN]: UNKNOWN };
let ada: Machine;
let app: ReturnType<typeof makeRepository>;

const idOf = (title: string) => ids[title] as string;
const inWorktree = (agent: string, title: string, line: string) => app.sh(line, app.worktree(agent, idOf(title)));

async function summaryOf(title: string) {
  const { id, state, revision } = await ada.client.call('tasks.get', { id: idOf(title) });
  const { files } = revision ? await ada.client.call('tasks.diff', { id }) : { files: [] };
  return [state, ...files.map(({ path }) => path)].join(' ');
}

beforeAll(async () => {
  ada = new Machine(LONG_LEASE, scope);
  cpSync(join(FIXTURE, 'home'), ada.home.dir, { recursive: true });
  writeFileSync(ada.home.path('wilco.db'), gunzipSync(readFileSync(join(FIXTURE, 'wilco.db.gz'))));
  app = makeRepository(ada, 'app');
  app.sh(`git branch elsewhere; ${COMMIT}; commit later`);
  writeFileSync(join(ada.folder('stopping'), 'git'), STOPPING_GIT, { mode: 0o755 });
  const calls = ada.folder('calls');
  for (const agent of listAgents(ada.home)) {
    const runtime = { type: 'exec', command: `touch ${calls}/$WILCO_AGENT; ${RUN_REQUEST}` } as const;
    const own =
      agent.name === 'one' ? { path: [ada.folder('stopping')] } : { sandbox: !!sandbox.path, writable: [calls] };
    saveAgent(ada.home, { ...agent, ...own, runtime, cwd: app.dir });
  }
  await ada.relay.start();
  for (const { id, title } of await ada.client.call('tasks.list', {})) ids[title] = id;
  for (const [agent, title, work] of OLD_WORK) {
    const id = idOf(title).slice(0, 12);
    app.sh(`git worktree add -q -b wilco/${agent}/${id} ${app.worktree(agent, id)}`);
    inWorktree(agent, title, `${COMMIT}; ${work}`);
  }
  app.sh('git checkout -q elsewhere');
});

test('the threads that finished before the upgrade are not new', async () => {
  expect((await ada.client.call('tasks.overview', {})).tasks).toEqual([]);
  expect(await ada.client.call('tasks.get', { id: idOf('idle') })).toMatchObject({ turnsWithoutCost: 1 });
  expect(await ada.client.call('usage', {})).toEqual([]);
});

test('old work is up for review with no turn, however often the host is killed meanwhile', async () => {
  const [stopAt, stopped] = [join(ada.dir, 'stop-at'), join(ada.dir, 'stopped')];
  for (const step of ['--walk-reflogs', 'index-pack', '--numstat']) {
    writeFileSync(stopAt, step);
    await ada.host.start();
    await until(`the host is at ${step}`, () => existsSync(stopped));
    await ada.host.kill();
    for (const path of [stopAt, stopped]) rmSync(path);
  }
  await ada.host.start();
  const converted = join(app.dir, '.git', 'wilco-converted');
  const countMarks = () =>
    readdirSync(converted, { recursive: true }).filter((it) => `${it}`.endsWith('.in-task')).length;
  await until('all that the relay knows is in its task', countMarks, (count) => count === OLD_WORK.length - 1);

  const titles = ['shared', 'clash', 'solo', 'gone', 'merged', 'squashed', 'rebase', 'moved', 'idle'];
  expect(await Promise.all(titles.map(summaryOf))).toEqual([
    'review committed main.txt second staged untracked',
    'blocked main.txt',
    'review solo',
    'review gone',
    'done',
    'landed squashed',
    'review r1 r2',
    'review extra feature',
    'done',
  ]);
  const { revisions } = await ada.client.call('tasks.get', { id: idOf('shared') });
  const answers = await Promise.all(revisions.map(({ message }) => ada.client.call('messages.get', { id: message })));
  expect(answers.map(({ from }) => from).sort()).toEqual(['one', 'two']);
  expect(readdirSync(ada.folder('calls'))).toEqual([]);

  const status = 'git status --porcelain';
  expect(inWorktree('one', 'shared', status)).toBe(' M main.txt\nA  staged\n?? untracked');
  expect(['one', 'two'].map((agent) => inWorktree(agent, 'clash', 'head -n2 main.txt'))).toEqual(['one\n2', 'two\n2']);
  expect(inWorktree('one', UNKNOWN, status)).toBe('?? unknown');
  expect(ada.host.process?.stderr).toContain(`wilco/one/${UNKNOWN} in ${app.dir} belongs to no thread`);
});

test('it lands, and what could not be in a revision stays in its worktree', async () => {
  app.sh('git checkout -q main');
  for (const title of ['shared', 'solo', 'gone', 'rebase']) {
    const task = await untilTask(ada, idOf(title), 'review');
    await land(ada.client, task, task.branches[0]);
  }
  expect(
    app.sh('git log -4 --format=%s; git status --porcelain; cat committed staged untracked second solo gone r1 r2'),
  ).toBe('Rebase\nGone\nSolo\nShared\ncommitted\ns\nu\n2\nsolo\ngone\nr1\nr2');
  expect(['one', 'two'].filter((agent) => existsSync(app.worktree(agent, idOf('shared'))))).toEqual([]);
  expect(inWorktree('one', 'rebase', 'cat r1; git status | head -n1')).toMatch(
    /^r1\nx\ninteractive rebase in progress/,
  );
});

test('a conflict between two agents goes to the second when it is asked', async () => {
  const { branches } = await untilTask(ada, idOf('clash'), 'blocked');
  expect(branches).toMatchObject([{ conflict: { with: 'agent', agent: 'two', files: ['main.txt'] } }]);
  const task = await ask(ada, 'two', 'sed -i "/^[<=>]/d" main.txt', idOf('clash'));
  expect([task.state, app.sh(`git show ${task.revision}:main.txt | head -n3`)]).toEqual(['review', 'two\none\n2']);
});
