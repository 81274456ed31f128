import { vi } from 'vitest';
import { Disk } from '../platform/disk.ts';
import { Network } from '../platform/network.ts';
import { SeededRandom } from '../platform/random.ts';
import { Timeline } from '../platform/timeline.ts';
import { Faults } from './faults.ts';
import { hosts } from './fixtures.ts';
import { History } from './history.ts';
import { Host } from './host.ts';
import { People } from './people.ts';
import { Relay } from './relay.ts';
import { behaviorWeights } from './runtime.ts';

/** The state of one run. */
export class World {
  readonly timeline = new Timeline();
  readonly random: SeededRandom;
  readonly disk: Disk;
  readonly history: History;
  readonly network: Network;
  readonly relay = new Relay(this);
  readonly hosts = Object.keys(hosts).map((name) => new Host(name, this));
  readonly people = new People(this);
  readonly faults = new Faults(this);
  /** Half of all turns behave this way, so that some runs hit the same problem repeatedly. */
  readonly commonBehavior: keyof typeof behaviorWeights;
  /** Set once no new fault is to begin. */
  faultsStopped = false;

  /** `image` is the database to begin with. */
  constructor(seed: number, image?: Buffer) {
    this.random = new SeededRandom(seed);
    this.commonBehavior = this.random.weighted(behaviorWeights);
    this.disk = new Disk(this.timeline, this.random, image);
    this.history = new History(this.timeline, this.disk);
    this.network = new Network(this.timeline, this.random, this.history);
  }

  async step() {
    await this.timeline.step();
    // A relay loads modules as it starts, and the real time that takes must not count.
    if (this.relay.isStarting && this.timeline.running === this.relay.process) await vi.dynamicImportSettled();
  }
}
