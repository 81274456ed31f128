// Simulated time and processes. One step runs one process until it has nothing left to do but wait.
import { setImmediate } from 'node:timers';

const EPOCH = Date.UTC(2030, 0, 1, 12);

interface Step {
  at: number;
  process: Process;
  act?: () => unknown;
}

export class Process {
  readonly name: string;
  readonly timeline: Timeline;
  /** How far its clock is ahead. */
  skew = 0;
  frozenUntil = 0;
  isDead = false;
  readonly #onExit = new Set<() => void>();

  constructor(name: string, timeline: Timeline) {
    this.name = name;
    this.timeline = timeline;
  }

  /** Returns a cancel function. */
  after(ms: number, act: () => unknown) {
    const step: Step = { at: this.timeline.now + Math.ceil(ms), process: this, act };
    this.timeline.add(step);
    return () => {
      step.act = undefined;
    };
  }

  sleep(ms: number) {
    return new Promise<void>((wake) => this.after(ms, wake));
  }

  /** For the operating system's cleanup, such as closing connections. Returns a cancel function. */
  onExit(act: () => void) {
    this.#onExit.add(act);
    return () => this.#onExit.delete(act);
  }

  /** The process gets no further step, so nothing that it awaits resolves. */
  kill() {
    this.isDead = true;
    for (const act of this.#onExit) act();
  }
}

export class Timeline {
  now = EPOCH;
  /** The simulation's own process, which no fault affects. */
  readonly driver = new Process('driver', this);
  /** Whose step this is, and so whose clock, timers and connections the product's code gets. */
  running = this.driver;
  /** The latest first. */
  readonly #steps: Step[] = [];

  get elapsed() {
    return this.now - EPOCH;
  }

  add(step: Step) {
    this.#steps.splice(this.#steps.findLastIndex(({ at }) => at > step.at) + 1, 0, step);
  }

  async step() {
    const { at, process, act } = this.#next();
    this.now = at;
    this.running = process;
    act();
    await new Promise(setImmediate);
  }

  #next() {
    for (let step = this.#steps.pop(); step; step = this.#steps.pop()) {
      if (!step.act || step.process.isDead) continue;
      if (step.process.frozenUntil <= step.at) return step;
      this.add(Object.assign(step, { at: step.process.frozenUntil }));
    }
    throw new Error('nothing is left to happen');
  }
}
