// What goes wrong with machines. Each fault ends by itself.
import { MINUTE } from '../../../src/protocol/time.ts';
import { DISK_ERROR } from '../platform/disk.ts';
import { timers } from './cast.ts';
import type { Host } from './host.ts';
import type { Relay } from './relay.ts';
import type { World } from './world.ts';

/** Begins a fault that is to last `ms`, and calls `over` when it has ended. */
type Fault<Victim> = (victim: Victim, world: World, ms: number, over: () => void) => void;

const restarting = (victim: { start(): void }, over: () => void) => () => {
  victim.start();
  over();
};

const kill: Fault<Host | Relay> = (victim, { timeline }, ms, over) => {
  victim.kill();
  timeline.fate.after(ms, restarting(victim, over));
};

const ofHosts: Record<string, Fault<Host>> = {
  'host killed': kill,
  'host killed with an answer': (host, world, ms, over) => {
    const look = () => {
      if (host.outbox.size > 0) kill(host, world, ms, over);
      else if (world.isCalm) over();
      else world.timeline.fate.after(15, look);
    };
    look();
  },
  'host shut down': (host, world, ms, over) =>
    host.shutDown(ms / 4, () => world.timeline.fate.after(ms / 2, restarting(host, over))),
  'host frozen': (host, world, ms, over) => {
    host.process.frozenUntil = world.timeline.now + ms;
    world.timeline.fate.after(ms, over);
  },
  'host partitioned': (host, world, ms, over) => {
    world.network.partitioned.add(host.name);
    world.timeline.fate.after(ms, () => world.network.partitioned.delete(host.name) && over());
  },
  "host's clock jumps": (host, { dice }, _, over) => {
    host.process.skew = dice.between(-20 * MINUTE, 20 * MINUTE);
    over();
  },
};

const failCommit: Fault<Relay> = (relay, { timeline }, _, over) => {
  relay.wellSince = timeline.now;
  over();
  throw new Error(DISK_ERROR);
};

const atCommit =
  (commits: boolean, fault: Fault<Relay>): Fault<Relay> =>
  (relay, world, ms, over) => {
    world.disk.mishap = { commits, isChoosy: () => !world.isCalm, strike: () => fault(relay, world, ms, over) };
  };

const ofTheRelay: Record<string, Fault<Relay>> = {
  'relay killed before a commit': atCommit(false, kill),
  'relay killed after a commit': atCommit(true, kill),
  'commit fails': atCommit(false, failCommit),
  'commit only seems to fail': atCommit(true, failCommit),
  'relay frozen': (relay, { timeline }, ms, over) => {
    relay.freeze(ms);
    timeline.fate.after(ms, over);
  },
};

export const faultNames = [...Object.keys(ofHosts), ...Object.keys(ofTheRelay)];

export class Faults {
  /** Each has one fault at a time. */
  readonly victims = new Set<unknown>();
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  strike() {
    const { dice, hosts, relay, history } = this.#world;
    const name = dice.pick(faultNames);
    const victim = name in ofHosts ? dice.pick(hosts) : relay;
    if (this.victims.has(victim) || (victim === relay && !relay.isWell)) return;
    const ms = dice.between(50, 2 * timers.lease);
    history.note(name, `${victim.process.name}, ${ms} ms`);
    this.victims.add(victim);
    (ofHosts[name] ?? ofTheRelay[name])(victim, this.#world, ms, () => this.victims.delete(victim));
  }
}
