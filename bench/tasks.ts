// Measures what a revision costs in a large repository, and whether a large diff holds up the relay or the host.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { SECOND } from '../src/protocol/time.ts';
import type { Machine } from '../test/support/machine.ts';
import { ROOT } from '../test/support/programs.ts';
import type { Scope } from '../test/support/scope.ts';
import { LONG_LEASE, startWorkspace } from '../test/support/workspace.ts';
import { INSTANT_AGENT } from './support/instant-agents.ts';
import { type Benchmark, formatSpread, type Metric, median, quantile } from './support/measure.ts';
import { connectOwner, type Owner } from './support/owner.ts';

const FILES = 50_000;
const FILES_PER_FOLDER = 20;
const [WARM_UP_ROUNDS, ROUNDS] = [3, 15];
/** The pause before each timed step, so that it finds the relay and the host idle. */
const PAUSE_MS = 200;
const PROBE_PAUSE_MS = 10;
const MAX_TIMES_STATUS = 4;
const MAX_WAIT_MS = 250;
const EDITING_AGENT = `node '${fileURLToPath(new URL('support/editing-agent.js', import.meta.url))}'`;
const EDIT = 'for folder in 0 20 40; do date +%s%N >> src/$folder/0/0.txt; done; touch new-$(date +%s%N)';
const LARGE_DIFFS = [
  { label: '5,000 files', files: 5000, line: 'mkdir many; cd many; seq 200000 | split -l 40 -a 4' },
  { label: '50 MB', files: 50, line: 'mkdir big; cd big; head -c 37500000 /dev/urandom | base64 | split -C 1013250' },
];

interface Bench {
  ada: Machine;
  owner: Owner;
}

const pathOf = (index: number): string => {
  const folder = Math.floor(index / FILES_PER_FOLDER);
  return `src/${Math.floor(folder / 50)}/${folder % 50}/${index % FILES_PER_FOLDER}.txt`;
};

function createRepository({ env }: Machine, cwd: string, files: number): (line: string) => string {
  const sh = (line: string, input = ''): string =>
    execFileSync('sh', ['-ec', line], { cwd, env, input, encoding: 'utf8' });
  const entries = Array.from({ length: files }, (_, index) => {
    const text = `line of file ${index}\n`.repeat(20);
    return `M 100644 inline ${pathOf(index)}\ndata ${text.length}\n${text}\n`;
  });
  const commit = `commit refs/heads/main\ncommitter ada <ada@localhost> 0 +0000\ndata 0\n${entries.join('')}\n`;
  sh('git init -qb main; git fast-import --quiet; git reset -q --hard', commit);
  return sh;
}

async function addAgent({ ada }: Bench, name: string, cwd: string, ...flags: string[]): Promise<void> {
  const readable = ['bench/support', 'drill'].flatMap((folder) => ['--readable', join(ROOT, folder)]);
  await ada.wilco('agents', 'add', name, '--acp', EDITING_AGENT, '--cwd', cwd, '--sandbox', ...readable, ...flags);
}

/** Returns a function that has the agent run a line in one thread, and times what happens before and after that. */
function threadWith({ ada, owner }: Bench, name: string) {
  let thread: string | undefined;
  return async (line: string) => {
    const mention = owner.mention(name, thread, `RUN ${line} END`);
    thread ??= mention.id;
    const sentAt = Date.now();
    const answer = await owner.send(mention);
    const [endedAt, answeredAt] = [Number.parseInt(answer, 10), Date.now()];
    const revision = (await ada.client.call('tasks.get', { id: thread })).revisions.at(-1);
    assert.ok(revision && revision.at >= endedAt, `The turn made no revision: ${answer}`);
    return {
      task: thread,
      revision,
      before: endedAt - sentAt,
      stored: revision.at - endedAt,
      answered: answeredAt - endedAt,
    };
  };
}

/** The turns and `git status` take turns, so that other load on the machine affects them alike. */
async function measureRevisions(bench: Bench): Promise<Metric[]> {
  const dir = bench.ada.folder('large');
  const sh = createRepository(bench.ada, dir, FILES);
  await addAgent(bench, 'builder', dir, '--worktree');
  await addAgent(bench, 'editor', dir);
  const [inWorktree, inPlace] = [threadWith(bench, 'builder'), threadWith(bench, 'editor')];
  const rounds = [];
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    const worktree = await sleep(PAUSE_MS).then(() => inWorktree(EDIT));
    const direct = await sleep(PAUSE_MS).then(() => inPlace(EDIT));
    assert.deepEqual([worktree.revision.turn.files, direct.revision.turn.files], [4, 4]);
    // Git reads again every file that is as new as its index, until a later command has written that.
    await sleep(round < 0 ? SECOND : PAUSE_MS);
    const startedAt = performance.now();
    sh('exec git status');
    if (round >= 0) rounds.push({ worktree, direct, status: performance.now() - startedAt });
  }
  const statuses = rounds.map(({ status }) => status);
  const metrics: Metric[] = [{ label: '50,000 files, git status', value: formatSpread(statuses, 'ms', 0) }];
  for (const [side, label] of [
    ['worktree', '--worktree'],
    ['direct', 'without it'],
  ] as const) {
    const turns = rounds.map((round) => round[side]);
    const spread = (step: 'before' | 'stored' | 'answered'): string =>
      formatSpread(
        turns.map((turn) => turn[step]),
        'ms',
        0,
      );
    const times = median(turns.map(({ stored }) => stored)) / median(statuses);
    const target = { description: `at most ${MAX_TIMES_STATUS}`, met: times <= MAX_TIMES_STATUS };
    metrics.push(
      { label: `${label}, end of work to revision`, value: spread('stored') },
      { label: '  in times git status', value: times.toFixed(1), target },
      { label: '  end of work to answer', value: spread('answered') },
      { label: '  mention to end of work', value: spread('before') },
    );
  }
  return metrics;
}

/** Times `probe` again and again, for as long as `work` takes. */
async function timeDuring(work: Promise<unknown>, probe: () => Promise<unknown>): Promise<number[]> {
  const samples: number[] = [];
  const done = Promise.allSettled([work]).then(() => true);
  do {
    const startedAt = performance.now();
    await probe();
    samples.push(performance.now() - startedAt);
  } while (!(await Promise.race([done, sleep(PROBE_PAUSE_MS, false)])));
  return samples;
}

function waitMetric(label: string, samples: number[]): Metric {
  const longest = quantile(samples, 1);
  const value = `median ${median(samples).toFixed(0)} ms, longest ${longest.toFixed(0)} ms, of ${samples.length}`;
  return { label, value, target: { description: `at most ${MAX_WAIT_MS}`, met: longest <= MAX_WAIT_MS } };
}

/** While the diff is made, stored and read by `wilco`, someone posts messages and another agent is mentioned. */
async function measureLargeDiffs(bench: Bench): Promise<Metric[]> {
  const { ada, owner } = bench;
  const dir = ada.folder('small');
  createRepository(ada, dir, 1);
  await addAgent(bench, 'writer', dir, '--worktree');
  await ada.wilco('agents', 'add', 'other', '--acp', INSTANT_AGENT, '--no-sandbox');
  const post = (): Promise<unknown> => ada.client.send('general', `It is ${performance.now()}.`);
  const mention = async (): Promise<void> =>
    assert.match(await owner.send(owner.mention('other', undefined, `${performance.now()}`)), /^\d+$/);
  const probe = async (work: Promise<unknown>): Promise<Metric[]> => {
    const [posts, mentions] = await Promise.all([timeDuring(work, post), timeDuring(work, mention)]);
    return [
      waitMetric('  meanwhile, a message is stored', posts),
      waitMetric('  meanwhile, another agent answers', mentions),
    ];
  };
  await probe(sleep(2 * SECOND));
  const metrics: Metric[] = [{ label: 'no diff', value: '' }, ...(await probe(sleep(2 * SECOND)))];
  for (const { label, files, line } of LARGE_DIFFS) {
    const work = threadWith(
      bench,
      'writer',
    )(line).then(async (turn) => {
      assert.equal(turn.revision.files, files);
      // In a process of its own, or decoding the patch would delay the probes.
      const { stdout } = await ada.run(['diff', turn.task, '--partial']);
      assert.ok(stdout.length > 1e6, 'The patch was not read.');
      return `${turn.stored} ms, ${(stdout.length / 1e6).toFixed(1)} MB of patch`;
    });
    const waits = await probe(work);
    metrics.push({ label: `${label}, end of work to revision`, value: await work }, ...waits);
  }
  return metrics;
}

export const measure: Benchmark = async (scope: Scope) => {
  const { ada, url } = await startWorkspace({ env: LONG_LEASE }, scope);
  const bench = { ada, owner: await connectOwner(ada, url, scope) };
  return [...(await measureRevisions(bench)), ...(await measureLargeDiffs(bench))];
};
