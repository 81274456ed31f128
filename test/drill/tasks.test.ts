// Each finding of the drill's checker about tasks, landings and rotations, and what it reads from git.
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { checkHistory, listFailures } from '../../drill/check/check.ts';
import { SHORT_DRILL } from '../../drill/config.ts';
import type { History } from '../../drill/history.ts';
import { answerText, DRAFT, FINISHED, fileOf, fixText } from '../../drill/messages.ts';
import { GitRepository } from '../../drill/repository.ts';
import { Machine } from '../support/machine.ts';

const agent = 'builder_ada';
const file = fileOf(1);
const draft = { commit: 'draft', at: 100, check: 'failed', files: { [file]: DRAFT } };
const fixed = { commit: 'fixed', at: 300, check: 'passed', files: { [file]: FINISHED } };
const command = { agent, from: 1000, to: 2000, outcome: 'done', errors: [] };
const commit = { hash: 'landed', task: 'task', paths: [file] };

/** One task, whose check fails, is fixed and passes, and which then lands. */
function history({ task = {}, decision = {}, repository = {}, ...rest } = {}): History {
  const said = [answerText(1), fixText(1)].map((text) => ({ id: text, from: agent, text: `${text}\n\nBranch \`b\`.` }));
  return {
    ...{
      accepted: [],
      faults: [],
      outages: [],
      followed: [],
      notices: [],
      receipts: [],
      leftRunning: [],
      endedAt: 9000,
    },
    messages: said,
    rotations: [command],
    repositories: [{ agent, commits: [commit], files: fixed.files, uncommitted: [], ...repository }],
    tasks: [
      {
        ...{ id: 'task', agent, jobs: [1], from: 0, to: 500, state: 'landed', landedAs: 'landed' },
        revisions: [draft, fixed],
        decision: { ...command, type: 'land', revision: 'fixed', ...decision },
        ...task,
      },
    ],
    ...rest,
  } as History;
}

const failures = (changes) => listFailures(checkHistory(history(changes)), SHORT_DRILL);

const findings = (changes) =>
  failures(changes).flatMap((it) => /^(revision lost|commit doubled|wrongly landed|unresolved):/.exec(it)?.[1] ?? []);

const untouched = { commits: [], files: {} };
const inReview = { task: { state: 'review', landedAs: null }, repository: untouched };
const refused = { outcome: 'refused', errors: ['It conflicts with main.'] };
const discarded = { task: { state: 'discarded', landedAs: null }, decision: { type: 'discard' } };
const neverReviewed = (state, revisions) => ({ task: { state, revisions, decision: null }, repository: untouched });

test.each([
  ['lands', {}],
  ['lands at the second try', { decision: { errors: ['The host is offline.'] } }],
  ['is refused with a reason', { ...inReview, decision: refused }],
  ['is discarded', { ...discarded, repository: untouched }],
  ['fails before its agent has done anything', { ...neverReviewed('failed', []), messages: [] }],
])('a task that %s has no finding', (_, changes) => {
  expect(findings(changes)).toEqual([]);
});

test.each([
  ['revision lost', 'finished work is in no revision', neverReviewed('done', [])],
  ['revision lost', 'a fix is in no revision', neverReviewed('done', [draft])],
  ['revision lost', 'a later revision drops the work', neverReviewed('done', [fixed, { ...draft, files: {} }])],
  ['revision lost', 'a landed task is not in the base branch', { repository: untouched }],
  ['revision lost', 'another revision landed than the reviewed one', { repository: { files: draft.files } }],
  ['commit doubled', 'two commits name the task', { repository: { commits: [commit, { ...commit, paths: [] }] } }],
  [
    'commit doubled',
    "two commits have the task's file",
    { repository: { commits: [commit, { ...commit, task: '' }] } },
  ],
  ['wrongly landed', 'a discarded task is in the base branch', discarded],
  ['wrongly landed', 'a refused landing made a commit', { task: inReview.task, decision: refused }],
  ['wrongly landed', 'the check had not passed', { task: { revisions: [{ ...fixed, check: 'running' }] } }],
  ['unresolved', 'a landing has no outcome', { ...inReview, decision: { outcome: 'unknown' } }],
  ['unresolved', 'a landing is refused with no reason', { ...inReview, decision: { ...refused, errors: [''] } }],
  ['unresolved', 'the relay never learns of a landing', { task: inReview.task }],
  ['unresolved', 'the relay names another commit', { task: { landedAs: 'other' } }],
  ['unresolved', 'a landing leaves the checkout changed', { repository: { uncommitted: [`D  ${file}`] } }],
  ['unresolved', 'a task never comes to review', neverReviewed('working', [fixed])],
  ['unresolved', 'a rotation has no outcome', { rotations: [{ ...command, outcome: 'unknown' }] }],
])('%s: %s', (kind, _, changes) => {
  expect(findings(changes)).toEqual([kind]);
});

test('a drill fails for each kind of work that did not happen', () => {
  const missing = failures({ tasks: [], rotations: [] }).flatMap((it) => /^only 0 (.*) happened$/.exec(it)?.[1] ?? []);
  expect(missing).toEqual(['tasks', 'passed checks', 'failed checks', 'landings', 'discards', 'rotations']);
  expect(failures({ ...inReview, decision: refused })).toContain('only 0 landings happened');
});

test.each([
  ['begins during it', { from: 1500, to: 3000 }, 1, 1],
  ['began before it', { from: 600, to: 1500 }, 1, 0],
  ['is healed before it', { from: 600, to: 900 }, 0, 0],
  ['is of another host', { from: 1500, to: 3000, agents: ['builder_bo'] }, 0, 0],
  ['is of a runtime', { from: 1500, to: 3000, kind: 'runtime killed' }, 0, 0],
])('a landing is counted with a fault that %s', (_, fault, metFault, interrupted) => {
  const { work } = checkHistory(history({ faults: [{ kind: 'host killed', agents: [agent], ...fault }] }));
  expect(work.landings).toEqual({ count: 1, metFault, interrupted, repeated: 0, longestMs: 1000 });
  expect(work.tasks).toMatchObject({ count: 1, metFault: 0 });
});

test('a check lasts as long as its delivery', () => {
  const check = (id, from, to) =>
    Object.entries({ queued: from, acked: to }).map(([state, at]) => ({ id, to: agent, purpose: 'result', state, at }));
  const receipts = [...check('first', 100, 350), ...check('second', 300, 400)];
  const { work } = checkHistory(
    history({ receipts, faults: [{ kind: 'relay killed', agents: [agent], from: 370, to: 380 }] }),
  );
  expect([work['failed checks'].metFault, work['passed checks'].metFault]).toEqual([0, 1]);
});

test("a repository's commits, files and uncommitted changes are read from git", () => {
  const machine = new Machine();
  const repository = new GitRepository(machine, 'ada');
  const script = `echo draft > ${file}; git add .; git commit -qm Job -m 'Wilco-Task: abc'; touch left; git rev-parse HEAD`;
  const hash = execFileSync('sh', ['-ec', script], { cwd: repository.dir, env: machine.env, encoding: 'utf8' }).trim();
  expect(repository.read()).toEqual({
    commits: [
      { hash, task: 'abc', paths: [file] },
      { hash: expect.any(String), task: '', paths: [] },
    ],
    files: draft.files,
    uncommitted: ['?? left'],
  });
  expect(repository.readFiles(hash, [fileOf(2)])).toEqual({});
  expect(repository.readFiles('1'.repeat(40))).toEqual({});
});
