// The sessions of one process that have served a thread, and so may go on working for it.
import type { ListenerOptions } from '../listener.ts';
import type { OwnTurnDeps } from './own-turn.ts';
import { SessionWatch } from './session-watch.ts';
import type { TasksDeps } from './tasks.ts';

export class Background {
  readonly #deps: TasksDeps;
  readonly #watches = new Map<string, SessionWatch>();

  constructor(deps: OwnTurnDeps) {
    const onTasksChange = (): void => deps.onBackgroundWork(this.all.flatMap(({ tasks }) => tasks.deliveries));
    this.#deps = { ...deps, onTasksChange };
  }

  get all(): SessionWatch[] {
    return [...this.#watches.values()];
  }

  get isBusy(): boolean {
    return this.all.some(({ isBusy }) => isBusy);
  }

  get(sessionId: string): SessionWatch | undefined {
    return this.#watches.get(sessionId);
  }

  watch(options: ListenerOptions, delivery: string): SessionWatch {
    const watch = this.get(options.session.id) ?? new SessionWatch(this.#deps, options, delivery);
    this.#watches.set(options.session.id, watch);
    return watch;
  }

  /** For a session that has ended. If it is loaded again, its replay is not taken for new work. */
  forget(sessionId: string): void {
    this.get(sessionId)?.onExit();
    this.#watches.delete(sessionId);
  }

  onExit(): void {
    for (const sessionId of this.#watches.keys()) this.forget(sessionId);
  }
}
