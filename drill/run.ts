// Runs one drill from its seed, and returns its history.
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../src/protocol/time.ts';
import type { Scope } from '../test/support/scope.ts';
import { type DrillSize, listAgents, PEOPLE } from './config.ts';
import { FaultInjector } from './fault-injector.ts';
import type { Layout } from './fault-kinds.ts';
import type { History } from './history.ts';
import { stopHosts } from './leftovers.ts';
import { FakeModel } from './model.ts';
import { Owners } from './owners.ts';
import { planDrill, type Step } from './plan.ts';
import { readLog } from './read-log.ts';
import { readTasks } from './read-tasks.ts';
import { Senders } from './senders.ts';
import { type DrillWorkspace, startDrillWorkspace } from './workspace.ts';

export interface DrillOptions {
  seed: number;
  size: DrillSize;
  layout: Layout;
  onProgress(line: string): void;
}

/**
 * Sending pauses while more than this many mentions per agent have not reached an agent, so a slow machine just takes
 * longer.
 */
const MAX_BACKLOG_PER_AGENT = 8;
/** Once all faults are healed, anything that makes no progress for this long is stuck. */
const STUCK_AFTER_MS = MINUTE;

/** Waits until `remaining` returns 0, or has stopped falling. */
async function waitUntilZero(remaining: () => number | Promise<number>, pollMs: number): Promise<void> {
  let [lowest, progressAt] = [Number.POSITIVE_INFINITY, Date.now()];
  for (
    let current = await remaining();
    current > 0 && Date.now() - progressAt < STUCK_AFTER_MS;
    current = await remaining()
  ) {
    if (current < lowest) [lowest, progressAt] = [current, Date.now()];
    await sleep(pollMs);
  }
}

async function countPending({ users }: DrillWorkspace): Promise<number> {
  const counts = await Promise.allSettled(Object.values(users).map(({ client }) => client.call('sent', { limit: 1 })));
  return counts.reduce((sum, count) => sum + (count.status === 'fulfilled' ? count.value.pending : 1), 0);
}

interface Actors {
  model: FakeModel;
  senders: Senders;
  owners: Owners;
  injector: FaultInjector;
}

function startStep(step: Step, { senders, owners, injector }: Actors): Promise<unknown> {
  if ('job' in step) return senders.send(step);
  return 'kind' in step ? injector.inject(step) : owners.run(step);
}

/** Starts each step at its planned time, and waits until all have ended or are stuck. A step that throws ends the drill. */
async function runPlan({ seed, size, layout, onProgress }: DrillOptions, actors: Actors): Promise<void> {
  const { model, senders, owners, injector } = actors;
  const failure = new AbortController();
  let startedAt = Date.now();
  for (const step of planDrill(seed, size, layout)) {
    await sleep(startedAt + step.at - Date.now());
    const pausedAt = Date.now();
    await waitUntilZero(() => senders.count - model.startedJobs.size - MAX_BACKLOG_PER_AGENT * size.agents, 50);
    startedAt += Date.now() - pausedAt;
    failure.signal.throwIfAborted();
    startStep(step, actors).catch((error) => failure.abort(error));
    if ('job' in step && (step.job + 1) % (size.mentions / 10) === 0)
      onProgress(
        `${senders.count} mentions sent, ${model.startedJobs.size} started, ${injector.injected.length} faults healed`,
      );
  }
  await injector.waitUntilAllHealed();
  await waitUntilZero(() => (failure.signal.aborted ? 0 : owners.unfinished), 50);
  failure.signal.throwIfAborted();
}

export async function runDrill(options: DrillOptions, scope: Scope): Promise<History> {
  const model = new FakeModel(options.seed);
  await model.start(scope);
  const workspace = await startDrillWorkspace(options.layout, listAgents(options.size), model, scope);
  const { users, url, repositories, hosts } = workspace;
  const [senders, injector] = [new Senders(users), new FaultInjector(workspace)];
  const owners = new Owners(workspace, senders, injector);
  senders.subscribe();
  scope.atEnd(() => senders.unsubscribe());

  await runPlan(options, { model, senders, owners, injector });
  const accepted = await senders.waitUntilAllAccepted();
  await waitUntilZero(() => countPending(workspace), SECOND / 2);

  const endedAt = Date.now();
  const observer = users[PEOPLE[0]].connectTo(url);
  const people = PEOPLE.flatMap((name) => [...users[name].keys].map((key): [string, string] => [key, name]));
  const log = await readLog(observer, people);
  const { followed } = senders;
  await waitUntilZero(() => log.messages.length + log.notices.length - followed.length, SECOND / 2);
  return {
    ...log,
    ...(await readTasks(observer, owners.tasks, repositories)),
    accepted,
    followed: [...followed],
    rotations: owners.rotations,
    faults: injector.injected,
    outages: injector.outages(),
    leftRunning: await stopHosts(hosts),
    endedAt,
  };
}
