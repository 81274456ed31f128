// Injects the planned faults, mid-turn where possible, and records them.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../src/protocol/time.ts';
import { faultKinds } from './fault-kinds.ts';
import { type FaultTarget, injectors } from './faults.ts';
import type { InjectedFault, Span } from './history.ts';
import type { PlannedFault } from './plan.ts';
import { findPidByTitle } from './processes.ts';
import type { DrillWorkspace } from './workspace.ts';

/** How long a fault waits for a running turn before it is injected anyway. */
const TURN_WAIT_MS = 1.5 * SECOND;
const POLL_MS = 10;
/** The longest that a frozen node can keep the others from writing. */
const MAX_LOCK_HELD_MS = 3 * SECOND;

export class FaultInjector {
  readonly injected: InjectedFault[] = [];
  readonly #workspace: DrillWorkspace;
  /** For each target, resolves when its last fault is healed. A target has one fault at a time. */
  readonly #healed = new Map<string, Promise<void>>();
  /** The commands that wait for a fault to run into. */
  readonly #waiting = new Set<{ agent: string; start(): void }>();
  #isPlanOver = false;

  constructor(workspace: DrillWorkspace) {
    this.#workspace = workspace;
  }

  /** Resolves once the fault is healed. */
  inject(fault: PlannedFault): Promise<void> {
    const { on } = faultKinds[fault.kind];
    // A node cannot start without its database, so relay and database faults share one queue.
    const queueKey = on === 'relay' || on === 'database' ? 'relay' : `${on} ${fault.target}`;
    const healed = Promise.resolve(this.#healed.get(queueKey)).then(() => this.#injectAndHeal(fault));
    this.#healed.set(queueKey, healed);
    return healed;
  }

  /** Resolves just before the next fault of the relay, the people's connections or this agent's host, or after `maxMs`. */
  async waitForNext(agent: string, maxMs: number): Promise<void> {
    if (this.#isPlanOver) return;
    const started = new AbortController();
    const waiter = { agent, start: () => started.abort() };
    this.#waiting.add(waiter);
    await Promise.race([once(started.signal, 'abort'), sleep(maxMs)]);
    this.#waiting.delete(waiter);
  }

  async waitUntilAllHealed(): Promise<void> {
    this.#isPlanOver = true;
    await Promise.all(this.#healed.values());
  }

  /** The spans in which no relay could write. A cluster keeps working when it loses a node. */
  outages(): Span[] {
    const isCluster = this.#workspace.postgres !== undefined;
    return this.injected.flatMap(({ kind, from, to }) => {
      // Each of its two jumps gives the hosts a new lease, as an outage does.
      if (kind === 'relay clock jumps') return [from, to].map((at) => ({ from: at, to: at }));
      if (isCluster && kind === 'relay frozen') return { from, to: Math.min(to, from + MAX_LOCK_HELD_MS) };
      const isOutage = isCluster ? kind === 'PostgreSQL crashed' : faultKinds[kind].on === 'relay';
      return isOutage ? { from, to } : [];
    });
  }

  async #injectAndHeal(fault: PlannedFault): Promise<void> {
    const { kind, target, durationMs, leadMs } = fault;
    const { on } = faultKinds[kind];
    const { relays, hosts, model, postgres, database, setClock } = this.#workspace;
    const allAgents = this.#workspace.agents.map(({ name }) => name);
    const host = on === 'host' ? hosts[target] : undefined;
    const agents = on === 'runtime' ? allAgents.slice(target, target + 1) : (host?.agents ?? allAgents);

    const waiters = on === 'runtime' ? [] : [...this.#waiting].filter(({ agent }) => agents.includes(agent));
    for (const { start } of waiters) start();
    if (waiters.length > 0) await sleep(leadMs);

    // Only a turn reveals a runtime's process, so a runtime fault waits much longer for one, and is skipped if none comes.
    const waitingSince = Date.now();
    const patience = (): number => (on === 'runtime' && !this.#isPlanOver ? 20 : 1) * TURN_WAIT_MS;
    while (!model.findWaiting(agents) && Date.now() - waitingSince < patience()) await sleep(POLL_MS);
    const title = model.findWaiting(agents);
    const pid = on === 'runtime' && title ? findPidByTitle(title) : undefined;
    if (on === 'runtime' && pid === undefined) return;

    const [service, proxy] = [host?.service ?? relays[target], host?.proxy ?? this.#workspace.proxy];
    const [from, isMidTurn] = [Date.now(), title !== undefined && on !== 'senders'];
    const heal = injectors[kind]({
      service,
      proxy,
      postgres,
      database,
      setClock,
      model,
      agent: agents[0],
      pid,
      coinFlip: durationMs % 2 === 0,
    } as FaultTarget);
    await sleep(durationMs);
    // A host reaches the relay again before it reports that it is ready, so its fault ends when healing starts. A
    // relay's fault ends when healing is done.
    const healedAt = Date.now();
    await heal();
    this.injected.push({ kind, agents, from, to: host ? healedAt : Date.now(), isMidTurn });
  }
}
