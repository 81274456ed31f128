// Pushing to a forge that is not GitHub: a real bare repository, whose hook prints a link or refuses.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { discard, land, setAutoPush } from '../../src/client/tasks.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, threadOf } from '../support/workspace.ts';
import { addBuilder, ask, makeRepository, untilTask } from '../tasks/support.ts';

const workspace = sharedWorkspace({ env: { WILCO_GITHUB_POLL: '100ms' } });
const LINK = 'https://forge.example/app/-/merge_requests/new?source=work';

async function setUp(name: string) {
  const { ada } = workspace;
  const repository = makeRepository(ada, name);
  const [bare, clone] = [`${repository.dir}.git`, `${repository.dir}-of-sam`];
  repository.sh(`git clone -q --bare . ${bare}; git remote add origin ../${name}.git; git clone -q ${bare} ${clone}`);
  const hook = (line: string) =>
    writeFileSync(join(bare, 'hooks/pre-receive'), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  hook(`echo 'To open a merge request, visit:'; echo '  ${LINK}'`);
  await addBuilder(ada, name, repository.dir);
  const get = (id: string) => ada.client.call('tasks.get', { id });
  return {
    ...repository,
    ada,
    hook,
    get,
    remote: (line: string) => repository.sh(line, bare),
    sam: (line: string) => repository.sh(`git fetch -q; ${line}`, clone),
    push: async (id: string, options = {}) => {
      const task = await get(id);
      await land(ada.client, task, task.branches.at(-1), { pr: true, message: 'Add it', ...options });
      return get(id);
    },
    untilThat: (id: string, what: string, holds) => until(what, () => get(id), holds),
  };
}

test('only reviewed files are pushed, commits of others come in, and a squash lands the task', async () => {
  const { ada, sh, remote, sam, push, untilThat } = await setUp('app');
  const request = 'echo key > secret; git add .; git commit -qm Oops; git rm -q secret; seq 9 > new.txt';
  const { id, branch, revision } = await ask(ada, 'app', request);
  const [first] = await Promise.all([push(id), push(id)]);
  expect(first).toMatchObject({ state: 'review', pullRequest: { state: 'pushed', url: LINK, revision } });
  expect(remote(`git log --format='%an %s' --name-only main..${branch}`)).toBe('Ada Add it\n\nnew.txt');
  expect(sh('git log --format=%s main; git branch -r --list origin/main')).toBe('Start');

  await ask(ada, 'app', 'sed -i 9cnine new.txt', id);
  for (const word of ['one', 'uno']) {
    sam(`git checkout -q ${branch}; sed -i 1c${word} new.txt; git commit -qa --amend -m ${word}; git push -qf`);
    await untilThat(
      id,
      'it has come in',
      (it) => it.state === 'review' && sh(`git show ${it.revision}:new.txt`).startsWith(word),
    );
  }
  const theirs = remote(`git rev-parse ${branch}`);
  await push(id);
  expect(remote(`git rev-parse ${branch}^; git show ${branch}:new.txt | sed -n '1p;9p'`)).toBe(`${theirs}\nuno\nnine`);

  sam(`git checkout -q main; git merge -q --squash origin/${branch}; git commit -qm Squashed; git push -q`);
  expect(await untilTask(ada, id, 'landed')).toMatchObject({ commit: remote('git rev-parse main') });
  const next = await ask(ada, 'app', 'head -n1 new.txt > more.txt', id);
  expect(next).toMatchObject({ files: 1, pullRequest: null });
  await push(id, { message: 'More' });
  expect(remote(`git show $(git for-each-ref --format='%(refname)' --no-merged main --contains main):more.txt`)).toBe(
    'uno',
  );
  const notices = (await threadOf(ada.client, id)).map(({ text }) => text);
  expect(notices).toContainEqual(expect.stringContaining(`Open its pull request: <${LINK}>`));
});

test('unpushed commits are not published, and a protected branch or a missing remote is a reason on the task', async () => {
  const { ada, dir, sh, remote, hook, get, push, untilThat } = await setUp('lib');
  sh('echo private > mine.txt; git add .; git commit -qm Mine');
  const { id, branch } = await ask(ada, 'lib', 'echo new > new.txt');
  await expect(push(id)).rejects.toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('git push origin main'),
  });
  expect(await get(id)).toMatchObject({ state: 'review', pullRequest: null });
  expect(remote('git branch')).toBe('* main');

  sh('git push -q origin main');
  hook('echo tried >> tries; echo "GH006: Protected branch update failed"; exit 1');
  await expect(push(id)).rejects.toThrow(/Protected branch update failed/);
  expect(await get(id)).toMatchObject({
    state: 'blocked',
    waitsFor: ['ada'],
    pullRequest: { state: 'opening', problem: { code: 'rejected' } },
  });

  hook('true');
  sh(`mv ${dir}.git ${dir}.away`);
  await expect(push(id)).rejects.toThrow(/does not appear to be a git repository/);
  sh(`mv ${dir}.away ${dir}.git`);
  const task = await untilThat(id, 'it is pushed', (it) => it.pullRequest.state === 'pushed');
  expect(task).toMatchObject({ state: 'review', pullRequest: { problem: null, url: null } });
  expect(remote(`cat tries; git log --format=%s main..${branch}`)).toBe('tried\nAdd it');

  await discard(ada.client, task, task.branches[0]);
  expect(sh('git for-each-ref refs/wilco/pulls refs/wilco/tasks')).toBe('');
});

test('a task pushes by itself only while it may, and never a change to CI; a merge keeps unpushed work', async () => {
  const { ada, remote, sam, push, untilThat } = await setUp('site');
  const { id, branch } = await ask(ada, 'site', 'echo one > a');
  await push(id, { autoPush: true });
  const { revision } = await ask(ada, 'site', 'echo two > a', id);
  await untilThat(id, 'it is pushed', (it) => it.pullRequest.revision === revision);
  expect(remote(`git log --format=%s main..${branch}; git show ${branch}:a`)).toBe('Revise: Add it\nAdd it\ntwo');

  await ask(ada, 'site', 'mkdir -p .github/workflows; echo leak > .github/workflows/ci.yml', id);
  const held = await untilTask(ada, id, 'blocked');
  expect(held.pullRequest).toMatchObject({ revision, problem: { code: 'needs_review' } });
  await setAutoPush(ada.client, held, held.branches[0], false);
  await ask(ada, 'site', 'rm -r .github; echo three > b', id);
  expect((await untilTask(ada, id, 'review')).pullRequest).toMatchObject({ revision, autoPush: false, problem: null });

  sam(`git merge -q --no-ff origin/${branch} -m Merged; git push -q`);
  // Whether or not a poll has seen the merge yet, this pushes nothing.
  await Promise.allSettled([push(id)]);
  await untilTask(ada, id, 'landed');
  expect((await threadOf(ada.client, id)).at(-1)?.text).toContain('Revision 4 is not in it, and is kept');
  expect(await ask(ada, 'site', 'cat a b', id)).toMatchObject({
    files: 1,
    answer: expect.stringMatching(/^two\nthree\n/),
  });
});

/** Serves the repositories in `root` over git's HTTP protocol, to one user. Returns the origin. */
async function serveGit(root: string, login: string) {
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== `Basic ${btoa(login)}`)
      return void response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    const [PATH_INFO, QUERY_STRING = ''] = request.url.split('?');
    const backend = spawn('git', ['http-backend'], {
      env: {
        ...{ PATH: process.env.PATH, GIT_PROJECT_ROOT: root, GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: 'ada' },
        ...{ PATH_INFO, QUERY_STRING, REQUEST_METHOD: request.method, CONTENT_TYPE: request.headers['content-type'] },
      },
    });
    const body = await buffer(request);
    if (body.length > 0) backend.stdin.end(body);
    const reply = await buffer(backend.stdout);
    response.setHeader('content-type', /^Content-Type: (.*)\r/m.exec(reply.toString())[1]);
    response.end(reply.subarray(reply.indexOf('\r\n\r\n') + 4));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

test("a push uses the owner's credential helper, never prompts, and runs none of their hooks", async () => {
  const { ada, sh, remote, push, untilThat } = await setUp('api');
  sh(`git remote set-url origin ${await serveGit(ada.dir, 'ada:hunter2')}/api.git`);
  sh('echo "exit 1" > .git/hooks/pre-push; chmod +x .git/hooks/pre-push');
  const { id, branch } = await ask(ada, 'api', 'echo new > new.txt');
  await expect(push(id)).rejects.toThrow(/could not read Username.*without a prompt/);

  sh(`git config credential.helper '!f() { echo username=ada; echo password=hunter2; }; f'`);
  await untilThat(id, 'it is pushed', (it) => it.pullRequest.state === 'pushed');
  expect(remote(`git show ${branch}:new.txt`)).toBe('new');
});
