// Time, and the processes that live in it. One step runs one process until it has nothing left to do but wait.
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
  readonly #atDeath = new Set<() => void>();

  constructor(name: string, timeline: Timeline) {
    this.name = name;
    this.timeline = timeline;
  }

  /** Returns the function that calls it off. */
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

  /** For what the operating system does for it, such as closing its connections. Returns the function that calls it off. */
  atDeath(act: () => void) {
    this.#atDeath.add(act);
    return () => this.#atDeath.delete(act);
  }

  /** It gets no further step, so whatever it awaits never comes. */
  kill() {
    this.isDead = true;
    for (const act of this.#atDeath) act();
  }
}

export class Timeline {
  now = EPOCH;
  /** The simulation's own, which nothing harms. */
  readonly fate = new Process('fate', this);
  /** Whose step this is, and so whose clock, timers and connections the product's code gets. */
  running = this.fate;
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
