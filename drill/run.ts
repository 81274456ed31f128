// Runs one drill from its seed, and returns its history.
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../src/protocol/time.ts';
import type { Scope } from '../test/support/scope.ts';
import { type DrillSize, listAgents } from './config.ts';
import { FaultInjector } from './fault-injector.ts';
import type { Layout } from './fault-kinds.ts';
import type { History } from './history.ts';
import { stopHosts } from './leftovers.ts';
import { FakeModel } from './model.ts';
import { planDrill } from './plan.ts';
import { readLog } from './read-log.ts';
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

async function countPending({ clients }: DrillWorkspace): Promise<number> {
  const counts = await Promise.allSettled(Object.values(clients).map((it) => it.call('sent', { limit: 1 })));
  return counts.reduce((sum, count) => sum + (count.status === 'fulfilled' ? count.value.pending : 1), 0);
}

/** Starts each step at its planned time. A step that throws ends the drill. */
async function runPlan(
  options: DrillOptions,
  model: FakeModel,
  senders: Senders,
  injector: FaultInjector,
): Promise<void> {
  const { seed, size, layout, onProgress } = options;
  const failure = new AbortController();
  let startedAt = Date.now();
  for (const step of planDrill(seed, size, layout)) {
    await sleep(startedAt + step.at - Date.now());
    const pausedAt = Date.now();
    await waitUntilZero(() => senders.count - model.startedJobs.size - MAX_BACKLOG_PER_AGENT * size.agents, 50);
    startedAt += Date.now() - pausedAt;
    failure.signal.throwIfAborted();
    ('job' in step ? senders.send(step) : injector.inject(step)).catch((error) => failure.abort(error));
    if ('job' in step && senders.count % (size.mentions / 10) === 0)
      onProgress(
        `${senders.count} mentions sent, ${model.startedJobs.size} started, ${injector.injected.length} faults healed`,
      );
  }
}

export async function runDrill(options: DrillOptions, scope: Scope): Promise<History> {
  const model = new FakeModel(options.seed);
  await model.start(scope);
  const workspace = await startDrillWorkspace(options.layout, listAgents(options.size), model, scope);
  const [senders, injector] = [new Senders(workspace.clients), new FaultInjector(workspace)];
  const subscription = senders.subscribe();
  scope.atEnd(() => subscription.close());

  await runPlan(options, model, senders, injector);
  await injector.waitUntilAllHealed();
  const accepted = await senders.waitUntilAllAccepted();
  await waitUntilZero(() => countPending(workspace), SECOND / 2);

  const endedAt = Date.now();
  const log = await readLog(workspace.observer);
  const { followed } = senders;
  await waitUntilZero(() => log.messages.length + log.notices.length - followed.length, SECOND / 2);
  const history = { ...log, accepted, followed: [...followed], faults: injector.injected, outages: injector.outages() };
  return { ...history, leftRunning: await stopHosts(workspace.hosts), endedAt };
}
