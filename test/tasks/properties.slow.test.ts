// Random edits, agents at once, a moving base, a dirty checkout and SIGKILLs, with a real relay, host and git.
// TASK_SEEDS=7 replays one history, and TASK_SEEDS=1-500 runs those. How the agents' turns interleave is not replayed.
import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, test } from 'vitest';
import { land, readPatch } from '../../src/client/tasks.ts';
import { writeProgram } from '../host/add-helpers.ts';
import { findProgram } from '../support/programs.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, threadOf } from '../support/workspace.ts';
import {
  AGENTS,
  applyEdits,
  changedPaths,
  type File,
  type Files,
  type History,
  historyOf,
  quote,
  scriptFor,
  type Turn,
} from './properties-model.ts';
import { addBuilder, ask, makeRepository, untilTask } from './support.ts';

// The default seeds between them have two agents at once, a rewritten base, a conflict and each kind of kill.
const [first, last = first] = (process.env.TASK_SEEDS ?? '19-20').split('-').map(Number);
if (!(first <= last)) throw new Error('TASK_SEEDS must be a number, or a range such as 1-500.');
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

const workspace = sharedWorkspace();
const GIT = findProgram('git');

/** The host's git. While ~/kill names a step and a process, it kills that process there. A script has its own group. */
const KILLING_GIT = `#!/bin/sh
if { read -r at pid victim < ~/kill; } 2>/dev/null && echo >> ~/steps && [ $(wc -l < ~/steps) -ge $at ] && rm ~/kill 2>/dev/null; then
  kill -9 $pid
  [ $victim != script ] || [ -z "$GIT_CEILING_DIRECTORIES" ] || kill -9 0
fi
exec ${GIT} "$@"`;

const addToLog = (line: string) => `{ grep -v '^[<=>]' log; echo ${line}; } | sort -u > ~/log$$; mv ~/log$$ log`;
const RESOLVE = `if grep -q '^<' log; then ${addToLog('0')}; fi`;
/** A turn that was killed may have left any of these. */
const RECOVER = `git() { ${GIT} "$@" >&2; }; rm -f "$(${GIT} rev-parse --git-dir)/index.lock"; git rebase --abort; ${RESOLVE}`;
const COMMIT = 'git add -A; git commit -m mine';
const GIT_STEPS: Record<Turn['git'], string> = {
  none: '',
  leave: '',
  stage: 'git add -A',
  commit: COMMIT,
  amend: 'git add -A; git commit --amend -m amended',
  // Onto a rewritten base, the agent itself would bring back the commit that was dropped.
  rebase: `${COMMIT}; if git cat-file -e main:dropped; then
    git reset --soft $(${GIT} merge-base HEAD main); ${COMMIT}; git rebase main || git rebase --abort; fi`,
  branch: `git checkout -B side$$; ${COMMIT}`,
  detach: `git checkout --detach; ${COMMIT}`,
};

const DIRT: Record<History['dirt'][number], string> = {
  staged: 'echo staged | tee -a mine/1 > mine/new; git add mine/1 mine/new; echo more >> mine/1',
  unstaged: 'echo unstaged >> mine/2; chmod +x mine/2',
  untracked: 'echo untracked | tee mine/untracked > left/untracked',
  deleted: 'rm mine/3; git rm -q mine/4',
  ignored: 'echo ignored > right/build.out',
};
const CHECKOUTS: Record<History['checkout'], string> = {
  base: ':',
  other: 'git checkout -qb other',
  detached: 'git checkout -q --detach',
  linked: 'git checkout -qb other; git worktree add -q "$PWD-linked" main',
};

/** Every file of a folder, read without git. */
function readFiles(root: string, folder = '', files: Files = new Map()) {
  for (const name of readdirSync(join(root, folder)).filter((it) => it !== '.git')) {
    const [path, full] = [join(folder, name), join(root, folder, name)];
    const entry = lstatSync(full);
    if (entry.isDirectory()) readFiles(root, path, files);
    else if (entry.isSymbolicLink()) files.set(path, { mode: '120000', bytes: readlinkSync(full, 'latin1') });
    else files.set(path, { mode: entry.mode & 0o100 ? '100755' : '100644', bytes: readFileSync(full, 'latin1') });
  }
  return files;
}

/** Runs `work`, and starts the host or the relay again if it is killed meanwhile. */
async function withKill<Result>(kill: History['kill'], work: () => Promise<Result>) {
  if (!kill) return work();
  const { ada, host, relay } = workspace;
  const [victim, path] = [kill.victim === 'relay' ? relay : host, join(ada.dir, 'kill')];
  writeFileSync(join(ada.dir, 'steps'), '');
  writeFileSync(path, `${kill.at} ${victim.pid} ${kill.victim}\n`);
  const { process: running } = victim;
  let restarted: Promise<void> | undefined;
  const restart = () => {
    restarted = victim.start();
  };
  running?.child.once('exit', restart);
  try {
    return await work();
  } finally {
    // Whoever removes the file decides whether there is a kill.
    const isSpared = execFileSync('sh', ['-c', 'rm "$0" 2>/dev/null && echo spared; :', path]).length > 0;
    if (isSpared) running?.child.off('exit', restart);
    else await until('it has been killed', () => restarted !== undefined).then(() => restarted);
    if (process.env.TASK_SEEDS && !isSpared) console.log(`Killed the ${kill.victim} at step ${kill.at}.`);
  }
}

async function setUp(seed: number) {
  const { ada } = workspace;
  const start = `mkdir left right ada mine; echo 0 > log; echo '*.out' > .gitignore; (cd mine; touch 1 2 3 4)
    for it in left right ada; do echo $it > $it/keep; seq 30 | sed s/^/$it/ > $it/a; done`;
  const repository = makeRepository(ada, `app${seed}`, start);
  repository.sh('git tag root; echo dropped > dropped; git add dropped; git commit -qm Dropped; git tag start');
  writeFileSync(join(ada.dir, 'on-merge'), RECOVER);
  writeProgram(join(ada.dir, 'programs', 'git'), KILLING_GIT);
  const names = AGENTS.map((name) => `${name}${seed}`);
  for (const name of names) await addBuilder(ada, name, repository.dir, { path: [join(ada.dir, 'programs')] });
  const { id } = await ada.client.send('general', `history ${seed}`);
  return { ...repository, id, names, start: repository.sh('git rev-parse HEAD'), files: readFiles(repository.dir) };
}
type Run = Awaited<ReturnType<typeof setUp>>;

function logIn(files: Files, line: string) {
  const log = files.get('log') as File;
  files.set('log', { ...log, bytes: `${[...log.bytes.split('\n').slice(0, -1), line].sort().join('\n')}\n` });
  return addToLog(line);
}

/** Changes the model, and returns the script that does the same. */
function scriptOfTurn({ files, start }: Run, { edits, git, logs }: Turn, folder: string, word: string) {
  const before = new Map(files);
  // On a branch from the task's start, only a new file is sure to merge.
  if (git !== 'leave') applyEdits(files, folder, edits);
  files.set(`words/${word}`, { mode: '100644', bytes: word.repeat(3) });
  const leave = git === 'leave' ? `git commit -am resolved; git checkout -B away$$ ${start}` : '';
  const edit = scriptFor(before, files);
  const log = logs && git !== 'leave' ? logIn(files, word) : '';
  return [RECOVER, leave, edit, log, GIT_STEPS[git], `echo ${word}`].join('\n');
}

function moveBase({ files, sh }: Run, { move, edits }: History['rounds'][number]['owner'], word: string) {
  const before = new Map(files);
  if (move === 'rewrite' && files.delete('dropped')) sh('git rebase -q --onto root start');
  if (move !== 'commit' && move !== 'log') return;
  applyEdits(files, 'ada', edits);
  const edit = scriptFor(before, files);
  // Wilco merges the owner's log with the agents' only when the task lands.
  const log = move === 'log' ? logIn(files, word) : '';
  sh(`${edit}\n${log}\ngit add -A; git commit -qm ${word} --allow-empty`);
}

/** Returns the words that the agents must have answered with. */
async function runRounds(run: Run, { rounds }: History) {
  const { ada } = workspace;
  const words: string[] = [];
  for (const [number, { turns, swapsAgents, swapsFolders, kill, owner }] of rounds.entries()) {
    const requests = turns.map((turn, index) => {
      const word = `w${number}${index}`;
      const folder = ['left', 'right'][index ^ Number(swapsFolders)];
      writeFileSync(join(ada.dir, word), scriptOfTurn(run, turn, folder, word));
      words.push(word);
      return `@${run.names[index ^ Number(swapsAgents)]} . ~/${word}`;
    });
    await withKill(kill, async () => {
      await Promise.all(requests.map((text) => ada.client.send('general', text, { replyTo: run.id })));
      await untilTask(ada, run.id, 'review');
    });
    moveBase(run, owner, `o${number}`);
  }
  return words;
}

/** The patch that the owner reviews, applied to the base branch by git alone. Null if it does not apply. */
async function applyReviewed({ id, sh }: Run) {
  const { client, dir } = workspace.ada;
  const { files, revision } = await client.call('tasks.diff', { id });
  writeFileSync(
    join(dir, 'patch'),
    await readPatch(client, { task: id, revision: revision.commit, scope: 'task' }, files),
  );
  const apply = (flag: string) => `{ git read-tree main && git apply --cached --whitespace=nowarn ${flag} ~/patch; }`;
  const tree = sh(`export GIT_INDEX_FILE=~/index; if ${apply('')} || ${apply('--3way')}; then git write-tree; fi`);
  return { tree: tree || null, paths: files.map(({ path }) => path) };
}

async function landNewest({ id }: Run) {
  const { client } = workspace.ada;
  const task = await client.call('tasks.get', { id });
  return land(client, task, task.branches[0], { message: 'Landed' });
}

/** Scripts for the owner's uncommitted work on one of the paths that the task changes. */
function obstacleOn(changed: string[], base: Files, { pick, state, isInside }: NonNullable<History['obstacle']>) {
  // `d` is a file at one time and a folder at another, which these scripts do not undo.
  const paths = changed.filter((it) => !/\/d(\/|$)/.test(it));
  const path = paths[pick % paths.length];
  const [whole, made] = [quote(path), quote(isInside ? `${path}/inside` : path)];
  const [git, exclude] = ['git --literal-pathspecs', '"$(git rev-parse --git-path info/exclude)"'];
  const mark = { unstaged: '', staged: `${git} add ${whole}`, ignored: `echo '*' > ${exclude}` }[state];
  const restore = base.has(path) ? `${git} checkout -q -- ${whole}` : '';
  return {
    put: `rm -f ${whole}; mkdir -p "$(dirname ${made})"; echo obstacle > ${made}; ${mark}`,
    takeAway: `: > ${exclude}; ${git} reset -q -- ${whole}; rm -r ${whole}; ${restore}`,
  };
}

const UNCOMMITTED =
  'git branch --show-current; git diff --binary --full-index; git diff --binary --full-index --cached';

test.each(seeds)('history %i lands what was reviewed, and loses nothing', async (seed) => {
  const { ada } = workspace;
  const history = historyOf(seed);
  onTestFailed(() => console.error(`Replay it with TASK_SEEDS=${seed}. ${JSON.stringify(history)}`));
  const run = await setUp(seed);
  const { id, dir, sh, files, names, worktree } = run;
  const words = await runRounds(run, history);

  sh(CHECKOUTS[history.checkout]);
  const checkouts = history.checkout === 'linked' ? [dir, `${dir}-linked`] : [dir];
  const onBase = { base: dir, linked: checkouts[1] }[history.checkout as string];
  const [base, baseFiles] = [sh('git rev-parse main'), readFiles(dir)];
  for (const checkout of checkouts) for (const it of history.dirt) sh(DIRT[it], checkout);
  const stateOf = (checkout: string) => ({ git: sh(UNCOMMITTED, checkout), files: readFiles(checkout) });
  async function expectRefusal(message: RegExp) {
    const before = checkouts.map(stateOf);
    await expect(landNewest(run)).rejects.toMatchObject({ code: 'conflict', message: expect.stringMatching(message) });
    expect([sh('git rev-parse main'), checkouts.map(stateOf)]).toEqual([base, before]);
  }

  let reviewed = await applyReviewed(run);
  if (!reviewed.tree) {
    await expectRefusal(/conflicts with main in `log`/);
    const { conflict } = (await ada.client.call('tasks.get', { id })).branches[0];
    await ask(ada, conflict?.agent ?? '', '. ~/on-merge', id);
    reviewed = await applyReviewed(run);
  }
  if (history.obstacle && onBase) {
    const { put, takeAway } = obstacleOn(reviewed.paths, baseFiles, history.obstacle);
    sh(put, onBase);
    await expectRefusal(/land again/);
    sh(takeAway, onBase);
  }

  const before = checkouts.map(stateOf);
  await withKill(history.kill, async () => {
    const outcomes = await Promise.allSettled([landNewest(run), landNewest(run)]);
    if (!history.kill) expect(outcomes).toMatchObject([{ status: 'fulfilled' }, { status: 'fulfilled' }]);
  });
  await until('landing again succeeds', () => landNewest(run).then(() => true));
  const task = await untilTask(ada, id, 'landed');

  expect(sh('git rev-parse main main^ main^{tree}').split('\n')).toEqual([task.commit, base, reviewed.tree]);
  sh('mkdir "$PWD-landed"; git archive main | tar -x -C "$PWD-landed"');
  expect(readFiles(`${dir}-landed`)).toEqual(files);
  for (const path of onBase ? changedPaths(baseFiles, files) : []) {
    const [expected, file] = [before[checkouts.length - 1].files, files.get(path)];
    if (file) expected.set(path, file);
    else expected.delete(path);
  }
  expect(checkouts.map(stateOf)).toEqual(before);

  const thread = await threadOf(ada.client, id);
  const answers = thread.filter(({ from, text }) => names.includes(from) && /^w\d/.test(text));
  expect(answers.map(({ text }) => text.split('\n')[0]).sort()).toEqual(words);
  const messages = task.revisions.map(({ message }) => message);
  expect([...new Set(messages)]).toEqual(messages);
  for (const answer of answers)
    expect(messages.includes(answer.id) || /conflict|not/.test(answer.text), answer.text).toBe(true);
  expect(thread.filter(({ text }) => text.startsWith('ada landed'))).toHaveLength(1);
  await until('the worktrees have gone', () => names.every((name) => !existsSync(worktree(name, id))));
  expect(sh('git fsck --no-dangling; git branch --list "wilco/*"')).toBe('');
  if (process.env.TASK_SEEDS) await Promise.all(names.map((name) => ada.wilco('agents', 'remove', name)));
});
