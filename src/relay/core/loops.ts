// Runs the relay's background loops side by side, so that one that fails or hangs holds up no other.
import type { Logger } from 'pino';

export const TICK_MS = 200;
/** Otherwise one failure of a loop that seldom runs would last long enough to count as a stall. */
const MAX_TICKS_UNTIL_RETRY = 5;

export interface Loop {
  /** For logs, metrics, `/ready` and `doctor`. */
  name: string;
  /** The default is every tick. */
  intervalMs?: number;
  /** Does a bounded amount of work. Resolves to true if more is due, and is then called again at once. */
  run(): Promise<unknown>;
}

/** Time is counted in ticks, which stop while the process is frozen or asleep and which no clock affects. */
interface LoopState {
  loop: Loop;
  running: Promise<void> | undefined;
  ticksUntilDue: number;
  /** For how long it has been running or failing, since it last finished a run. */
  ticksWithoutProgress: number;
  isFailing: boolean;
}

export class Loops {
  readonly #log: Logger;
  readonly #stallTicks: number;
  #states: LoopState[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(log: Logger, stallMs: number) {
    this.#log = log;
    this.#stallTicks = Math.ceil(stallMs / TICK_MS);
  }

  start(loops: Loop[]): void {
    const fresh = { running: undefined, ticksUntilDue: 0, ticksWithoutProgress: 0, isFailing: false };
    this.#states = loops.map((loop) => ({ loop, ...fresh }));
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
    this.#tick();
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    this.#timer = undefined;
    await Promise.all(this.#states.map(({ running }) => running));
  }

  names(): string[] {
    return this.#states.map(({ loop }) => loop.name);
  }

  /** The names of the loops that have hung, or keep failing. */
  stalled(): string[] {
    return this.#states.flatMap((state) => (state.ticksWithoutProgress >= this.#stallTicks ? state.loop.name : []));
  }

  #tick(): void {
    for (const state of this.#states) {
      const { loop, running, isFailing } = state;
      if ((running || isFailing) && ++state.ticksWithoutProgress === this.#stallTicks)
        this.#log.warn({ loop: loop.name }, 'a background loop makes no progress');
      if (--state.ticksUntilDue > 0 || running) continue;
      state.ticksUntilDue = (loop.intervalMs ?? TICK_MS) / TICK_MS;
      state.running = this.#run(state).finally(() => {
        state.running = undefined;
      });
    }
  }

  async #run(state: LoopState): Promise<void> {
    const { loop } = state;
    try {
      for (let isDue = true; isDue && this.#timer; ) {
        isDue = (await loop.run()) === true;
        if (state.isFailing) this.#log.info({ loop: loop.name }, 'a background loop works again');
        state.isFailing = false;
        state.ticksWithoutProgress = 0;
      }
    } catch (err) {
      if (!state.isFailing) this.#log.error({ err, loop: loop.name }, 'a background loop failed; trying again');
      state.isFailing = true;
      state.ticksUntilDue = Math.min(state.ticksUntilDue, MAX_TICKS_UNTIL_RETRY);
    }
  }
}
