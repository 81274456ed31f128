// The whole relay, as `wilco relay` starts it.
import { devNull } from 'node:os';
import { startRelay } from '../../../src/relay/relay.ts';
import { DISK_ERROR } from '../platform/disk.ts';
import { Process } from '../platform/timeline.ts';
import { keys, timers } from './fixtures.ts';
import type { World } from './world.ts';

export class Relay {
  process: Process | undefined;
  /** Since when the relay has been able to run its deadlines without interruption. */
  healthySince = Number.POSITIVE_INFINITY;
  isStarting = false;
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  start() {
    const { timeline, history } = this.#world;
    const log = history.logger('relay', (line) => line.includes(DISK_ERROR) || history.changes.errors.push(line));
    const options = { key: keys.relay, owner: { pubkey: keys.ada.pubkey, name: 'ada' }, timers, rate: 0, log };
    this.process = new Process('relay', timeline);
    this.process.after(0, async () => {
      this.isStarting = true;
      await startRelay({ ...options, database: devNull, listen: '127.0.0.1', port: 1, url: null });
      this.isStarting = false;
      this.healthySince = timeline.now;
    });
  }

  get isHealthy() {
    return this.healthySince <= this.#world.timeline.now;
  }

  kill() {
    this.process.kill();
    this.healthySince = Number.POSITIVE_INFINITY;
  }

  freeze(ms: number) {
    this.process.frozenUntil = this.#world.timeline.now + ms;
    this.healthySince = this.process.frozenUntil;
  }
}
