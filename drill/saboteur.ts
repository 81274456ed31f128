// Strikes the planned faults, in mid-turn where it can, and keeps the record of them.
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../src/protocol/time.ts';
import { blows, type Target } from './blows.ts';
import { faultKinds } from './fault-kinds.ts';
import type { Span, Struck } from './history.ts';
import type { PlannedFault } from './plan.ts';
import type { Site } from './site.ts';

/** How long a fault waits for a turn to strike in. */
const PATIENCE = 1.5 * SECOND;
const GLANCE = 10;
/** The longest that a frozen node can keep the others from writing. */
const LOCK_HELD = 3 * SECOND;

export class Saboteur {
  readonly struck: Struck[] = [];
  readonly #site: Site;
  /** Each thing has one fault at a time. */
  readonly #healed = new Map<string, Promise<void>>();

  constructor(site: Site) {
    this.#site = site;
  }

  /** Resolves once the fault is healed. */
  strike(fault: PlannedFault): Promise<void> {
    const { on } = faultKinds[fault.kind];
    // A node cannot start without its database, so these two take turns.
    const thing = on === 'relay' || on === 'database' ? 'relay' : `${on} ${fault.target}`;
    const healed = Promise.resolve(this.#healed.get(thing)).then(() => this.#play(fault));
    this.#healed.set(thing, healed);
    return healed;
  }

  async allHealed(): Promise<void> {
    await Promise.all(this.#healed.values());
  }

  /** When no relay could write. A cluster that loses a node goes on. */
  outages(): Span[] {
    const isCluster = this.#site.postgres !== undefined;
    return this.struck.flatMap(({ kind, from, to }) => {
      if (isCluster && kind === 'relay frozen') return { from, to: Math.min(to, from + LOCK_HELD) };
      const isOutage = isCluster ? kind === 'PostgreSQL crashed' : faultKinds[kind].on === 'relay';
      return isOutage ? { from, to } : [];
    });
  }

  async #play(fault: PlannedFault): Promise<void> {
    const { kind, target, lasts } = fault;
    const { on } = faultKinds[kind];
    const { relays, hosts, model, postgres } = this.#site;
    const everyone = this.#site.agents.map(({ name }) => name);
    const host = on === 'host' ? hosts[target] : undefined;
    const agents = on === 'runtime' ? everyone.slice(target, target + 1) : (host?.agents ?? everyone);

    // Only a turn shows which process a runtime is, so its faults wait for one for as long as mentions are sent.
    const giveUpAt = on === 'runtime' ? Date.now() + 20 * PATIENCE : Date.now() + PATIENCE;
    while (!model.thinkingFor(agents) && Date.now() < giveUpAt) await sleep(GLANCE);
    const pid = model.thinkingFor(agents);
    if (on === 'runtime' && pid === undefined) return;

    const [part, line] = [host?.part ?? relays[target], host?.line ?? this.#site.line];
    const [from, isMidTurn] = [Date.now(), pid !== undefined && on !== 'senders'];
    const heal = blows[kind]({ part, line, postgres, model, agent: agents[0], pid, coin: lasts % 2 === 0 } as Target);
    await sleep(lasts);
    // A host is heard again before it says that it is ready, but a relay is not.
    const healedAt = Date.now();
    await heal();
    this.struck.push({ kind, agents, from, to: host ? healedAt : Date.now(), isMidTurn });
  }
}
