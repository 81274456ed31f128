// Measures what the sandbox costs, by running the same agent with it and with --no-sandbox, in turns on one host.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sendCommand } from '../src/client/control.ts';
import { quote } from '../src/host/runtimes/process/shell.ts';
import { SECOND } from '../src/protocol/time.ts';
import { startModel } from '../test/runtimes/model.ts';
import { claudeVariables, offlineEnv } from '../test/runtimes/settings.ts';
import { commitAll } from '../test/support/checkout.ts';
import type { Machine } from '../test/support/machine.ts';
import { withDescendants } from '../test/support/processes.ts';
import { findProgram, ROOT } from '../test/support/programs.ts';
import type { Scope } from '../test/support/scope.ts';
import { until } from '../test/support/until.ts';
import { LONG_LEASE, startWorkspace } from '../test/support/workspace.ts';
import { INSTANT_AGENT, timeToPrompt } from './support/instant-agents.ts';
import { type Benchmark, formatSpread, type Metric, median } from './support/measure.ts';
import { connectOwner, type Owner } from './support/owner.ts';
import { withScope } from './support/scope.ts';
import { commandLineOf, proportionalMegabytes } from './support/usage.ts';

/** The two agents' names. */
const SIDES = ['direct', 'sandboxed'] as const;
type Side = (typeof SIDES)[number];
type Samples = Record<Side, number[]>;

const COLD_STARTS = { warmUp: 1, rounds: 9 };
const INSTANT_MENTIONS = { warmUp: 50, rounds: 200 };
const WORKTREE_MENTIONS = { warmUp: 3, rounds: 20 };
const CLAUDE_MENTIONS = { warmUp: 5, rounds: 40 };
/** The pause before each mention, so that it finds the relay and the host idle. */
const PAUSE_MS = 20;
const MAX_COLD_COST_MS = SECOND;
const MAX_WARM_COST_PERCENT = 20;
const MAX_MB = 40;
const ANSWER = 'The build is green.';

interface Pair {
  owner: Owner;
  /** All that the host has started. */
  listProcesses(): number[];
  putToSleep(side: Side): Promise<unknown>;
}

async function startPair(flagsOf: (machine: Machine, side: Side) => string[], scope: Scope): Promise<Pair> {
  const { ada, host, url } = await startWorkspace({ env: LONG_LEASE }, scope);
  const add = async (side: Side, flag: string): Promise<string> =>
    (await ada.wilco('agents', 'add', side, '--cwd', ada.folder(side), flag, ...flagsOf(ada, side))).pubkey;
  const pubkeys = { direct: await add('direct', '--no-sandbox'), sandboxed: await add('sandboxed', '--sandbox') };
  return {
    owner: await connectOwner(ada, url, scope),
    listProcesses: () => withDescendants([host.pid as number]).slice(1),
    putToSleep: (side) => sendCommand(ada.client, pubkeys[side], 'sleep'),
  };
}

async function alternate(
  { warmUp, rounds }: typeof COLD_STARTS,
  time: (side: Side) => Promise<number>,
): Promise<Samples> {
  const samples: Samples = { direct: [], sandboxed: [] };
  for (let round = -warmUp; round < rounds; round++) {
    for (const side of SIDES) {
      await sleep(PAUSE_MS);
      const ms = await time(side);
      if (round >= 0) samples[side].push(ms);
    }
  }
  return samples;
}

const spreads = (label: string, { direct, sandboxed }: Samples): Metric[] => [
  { label: `${label}, --no-sandbox`, value: formatSpread(direct, 'ms') },
  { label: '  in the sandbox', value: formatSpread(sandboxed, 'ms') },
];

function coldMetrics(label: string, samples: Samples): Metric[] {
  const ms = median(samples.sandboxed) - median(samples.direct);
  const target = { description: `at most ${MAX_COLD_COST_MS}`, met: ms <= MAX_COLD_COST_MS };
  return [...spreads(label, samples), { label: '  cost', value: `${ms.toFixed(0)} ms`, target }];
}

function warmMetrics(label: string, samples: Samples): Metric[] {
  const percent = 100 * (median(samples.sandboxed) / median(samples.direct) - 1);
  const target = { description: `at most ${MAX_WARM_COST_PERCENT}`, met: percent <= MAX_WARM_COST_PERCENT };
  return [...spreads(label, samples), { label: '  cost', value: `${Math.round(percent)}%`, target }];
}

/** The wrapper, the sandbox's three programs, and the shell that starts socat inside. */
const SANDBOX_PROCESS = /^\S*\b(bwrap|socat|apply-seccomp) |^\S*bash -c \S*socat|sandbox-wrapper\.mjs /;

function memoryMetric(label: string, { listProcesses }: Pair): Metric {
  const pids = listProcesses().filter((pid) => SANDBOX_PROCESS.test(commandLineOf(pid)));
  assert.notEqual(pids.length, 0, 'The agent has no sandbox.');
  const mb = proportionalMegabytes(pids);
  const target = { description: `at most ${MAX_MB}`, met: mb <= MAX_MB };
  return { label, value: `${mb.toFixed(1)} MB in ${pids.length} processes`, target };
}

function instantFlags(_: Machine, side: Side): string[] {
  const readable = ['bench/support', 'drill'].flatMap((folder) => ['--readable', join(ROOT, folder)]);
  return ['--acp', INSTANT_AGENT, ...(side === 'sandboxed' ? readable : [])];
}

async function measureInstant(scope: Scope): Promise<Metric[]> {
  const pair = await startPair(instantFlags, scope);
  const { owner, listProcesses, putToSleep } = pair;
  const mention = (side: Side): Promise<number> => timeToPrompt(owner, owner.mention(side));

  const cold = await alternate(COLD_STARTS, async (side) => {
    const ms = await mention(side);
    await putToSleep(side);
    await until(`${side} has no process left`, () => listProcesses().length === 0);
    return ms;
  });
  const warm = await alternate(INSTANT_MENTIONS, mention);
  const memory = memoryMetric("a running agent's sandbox", pair);

  for (const side of SIDES) await putToSleep(side);
  await sleep(SECOND);
  const left = listProcesses().length;
  return [
    ...coldMetrics('cold mention to prompt', cold),
    ...warmMetrics('warm mention to prompt', warm),
    memory,
    { label: "a sleeping agent's processes", value: `${left}`, target: { description: 'none', met: left === 0 } },
  ];
}

/** The host runs git in the agent's store before and after each turn. */
async function measureWorktree(scope: Scope): Promise<Metric[]> {
  const pair = await startPair((machine, side) => {
    commitAll(machine.folder(side));
    return [...instantFlags(machine, side), '--worktree'];
  }, scope);
  const { owner } = pair;
  const threads: Partial<Record<Side, string>> = {};
  const warm = await alternate(WORKTREE_MENTIONS, async (side) => {
    const mention = owner.mention(side, threads[side]);
    threads[side] ??= mention.id;
    const sentAt = performance.now();
    assert.match(await owner.send(mention), /^\d+\n\nBranch /);
    return performance.now() - sentAt;
  });
  return [...warmMetrics('--worktree, warm mention to answer', warm), memoryMetric('its sandbox', pair)];
}

/** Each agent stays in one thread, because a new session would start another process of Claude Code. */
async function measureClaude(program: string, scope: Scope): Promise<Metric[]> {
  const model = await startModel(scope);
  const flagsOf = ({ dir }: Machine): string[] => {
    const { TMPDIR: _, ...offline } = offlineEnv(dir, model.url);
    const variables = Object.entries({ ...claudeVariables(model.url), ...offline });
    return ['--acp', quote(program), ...variables.flatMap(([name, value]) => ['--env', `${name}=${value}`])];
  };
  const pair = await startPair(flagsOf, scope);
  const threads: Partial<Record<Side, string>> = {};
  const warm = await alternate(CLAUDE_MENTIONS, async (side) => {
    model.play({ text: ANSWER });
    const mention = pair.owner.mention(side, threads[side]);
    threads[side] ??= mention.id;
    const sentAt = performance.now();
    assert.equal(await pair.owner.send(mention), ANSWER);
    return performance.now() - sentAt;
  });
  return [...warmMetrics('Claude, warm mention to answer', warm), memoryMetric("a running Claude's sandbox", pair)];
}

export const measure: Benchmark = async () => {
  const claude = findProgram('claude-agent-acp', [join(ROOT, 'test/runtimes/node_modules/.bin')]);
  const skipped = { label: 'Claude', value: 'skipped; install it with `npm install --no-save --prefix test/runtimes`' };
  return [
    ...(await withScope(measureInstant)),
    ...(await withScope(measureWorktree)),
    ...(claude ? await withScope((scope) => measureClaude(claude, scope)) : [skipped]),
  ];
};
