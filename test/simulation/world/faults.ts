// Faults of hosts and of the relay. Each fault ends by itself.
import { MINUTE } from '../../../src/protocol/time.ts';
import { DISK_ERROR } from '../platform/disk.ts';
import { timers } from './fixtures.ts';
import type { Host } from './host.ts';
import type { Relay } from './relay.ts';
import type { World } from './world.ts';

/** Starts a fault that lasts `ms`, and calls `onEnd` when it has ended. */
type Fault<Target> = (target: Target, world: World, ms: number, onEnd: () => void) => void;

const restarting = (target: { start(): void }, onEnd: () => void) => () => {
  target.start();
  onEnd();
};

const kill: Fault<Host | Relay> = (target, { timeline }, ms, onEnd) => {
  target.kill();
  timeline.driver.after(ms, restarting(target, onEnd));
};

const hostFaults: Record<string, Fault<Host>> = {
  'host killed': kill,
  'host killed with an answer': (host, world, ms, onEnd) => {
    const poll = () => {
      if (host.outbox.size > 0) kill(host, world, ms, onEnd);
      else if (world.faultsStopped) onEnd();
      else world.timeline.driver.after(15, poll);
    };
    poll();
  },
  'host shut down': (host, world, ms, onEnd) =>
    host.shutDown(ms / 4, () => world.timeline.driver.after(ms / 2, restarting(host, onEnd))),
  'host frozen': (host, world, ms, onEnd) => {
    host.process.frozenUntil = world.timeline.now + ms;
    world.timeline.driver.after(ms, onEnd);
  },
  'host partitioned': (host, world, ms, onEnd) => {
    world.network.partitioned.add(host.name);
    world.timeline.driver.after(ms, () => world.network.partitioned.delete(host.name) && onEnd());
  },
  "host's clock jumps": (host, { random }, _, onEnd) => {
    host.process.skew = random.between(-20 * MINUTE, 20 * MINUTE);
    onEnd();
  },
};

const failCommit: Fault<Relay> = (relay, { timeline }, _, onEnd) => {
  relay.healthySince = timeline.now;
  onEnd();
  throw new Error(DISK_ERROR);
};

const atCommit =
  (commits: boolean, fault: Fault<Relay>): Fault<Relay> =>
  (relay, world, ms, onEnd) => {
    world.disk.commitFault = {
      commits,
      onlyMeaningfulWrites: () => !world.faultsStopped,
      inject: () => fault(relay, world, ms, onEnd),
    };
  };

const relayFaults: Record<string, Fault<Relay>> = {
  'relay killed before a commit': atCommit(false, kill),
  'relay killed after a commit': atCommit(true, kill),
  'commit fails': atCommit(false, failCommit),
  'commit only seems to fail': atCommit(true, failCommit),
  'relay frozen': (relay, { timeline }, ms, onEnd) => {
    relay.freeze(ms);
    timeline.driver.after(ms, onEnd);
  },
};

export const faultNames = [...Object.keys(hostFaults), ...Object.keys(relayFaults)];

export class Faults {
  /** The hosts and relay that have a fault now. Each has at most one at a time. */
  readonly targets = new Set<unknown>();
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  inject() {
    const { random, hosts, relay, history } = this.#world;
    const name = random.pick(faultNames);
    const target = name in hostFaults ? random.pick(hosts) : relay;
    if (this.targets.has(target) || (target === relay && !relay.isHealthy)) return;
    const ms = random.between(50, 2 * timers.lease);
    history.note(name, `${target.process.name}, ${ms} ms`);
    this.targets.add(target);
    (hostFaults[name] ?? relayFaults[name])(target, this.#world, ms, () => this.targets.delete(target));
  }
}
