// Runs the items of the host's background loops. One that fails or hangs is reported once, and holds up no other.
import type { Logger } from 'pino';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { formatSpan, MINUTE } from '../../protocol/time.ts';
import { type Clock, settlesWithin } from './clock.ts';

export interface Item {
  /** Follows the loop's action, as in "update the task" and "3fa2b1c4". */
  name: string;
  run(): unknown;
}

export interface ItemRunnerDeps {
  clock: Clock;
  log: Logger;
  /** Aborts when the host begins to stop, which makes running work fail. */
  closing?: AbortSignal;
  /** Called with a sentence for each failing item, whenever they change. */
  onChange?(problems: string[]): void;
}

const HUNG_AFTER_MS = 10 * MINUTE;

export class ItemRunner {
  readonly #deps: ItemRunnerDeps;
  /** By action, and then by item. */
  readonly #problems = new Map<string, Map<string, string>>();
  /** The items that have outlasted their loop's patience, and are still running. */
  readonly #slow = new Set<string>();

  constructor(deps: ItemRunnerDeps) {
    this.#deps = deps;
  }

  /** Runs all of a loop's items in turn, but waits only `patienceMs` for each. Never rejects. */
  async runEach(action: string, items: Item[], patienceMs: number): Promise<void> {
    const { clock, closing } = this.#deps;
    for (const name of this.#problems.get(action)?.keys() ?? [])
      if (!items.some((item) => item.name === name)) this.#setProblem(action, name, null);
    for (const item of items) {
      const key = `${action} ${item.name}`;
      if (closing?.aborted || this.#slow.has(key)) continue;
      const running = this.run(action, item);
      if (await settlesWithin(clock, patienceMs, running)) continue;
      this.#slow.add(key);
      void running.then(() => this.#slow.delete(key));
    }
  }

  /** Never rejects. */
  async run(action: string, { name, run }: Item): Promise<void> {
    const { clock, log, closing } = this.#deps;
    const report = (why: string, err?: unknown): void => {
      const problem = `The host cannot ${action} ${name}: ${why}`;
      if (!this.#problems.get(action)?.has(name)) log.warn({ err }, problem);
      this.#setProblem(action, name, problem);
    };
    const cancel = clock.after(HUNG_AFTER_MS, () => report(`it has not finished in ${formatSpan(HUNG_AFTER_MS)}.`));
    try {
      await run();
      this.#setProblem(action, name, null);
    } catch (err) {
      // The heartbeat reports a relay that cannot be reached.
      const isUnreachable = err instanceof WilcoError && err.code === 'network_error';
      if (isUnreachable || closing?.aborted) log.debug({ err }, `The host will ${action} ${name} later.`);
      else report(messageOf(err), err);
    } finally {
      cancel();
    }
  }

  #setProblem(action: string, name: string, problem: string | null): void {
    const problems = this.#problems.get(action) ?? new Map<string, string>();
    if ((problems.get(name) ?? null) === problem) return;
    if (problem === null) problems.delete(name);
    else problems.set(name, problem);
    this.#problems.set(action, problems);
    this.#deps.onChange?.([...this.#problems.values()].flatMap((it) => [...it.values()]));
  }
}
