// Saves what `wilco status` says about this host. A disk error is logged, because the host must go on, or stop, anyway.
import type { Logger } from 'pino';
import type { Home } from '../home/home.ts';
import { saveHostError, saveHostProblems } from '../home/host-error.ts';
import { clearHostRefusal, type HostRefusal, saveAgentRemoval, saveHostRefusal } from '../home/host-stops.ts';

export class StatusFiles {
  readonly #home: Home;
  readonly #log: Logger;

  constructor(home: Home, log: Logger) {
    this.#home = home;
    this.#log = log;
  }

  recordProblem(problem: string | null): void {
    this.#save(() => saveHostError(this.#home, problem));
  }

  recordFailingItems(problems: string[]): void {
    this.#save(() => saveHostProblems(this.#home, problems));
  }

  recordAccepted(): void {
    this.#save(() => clearHostRefusal(this.#home));
  }

  recordAccessEnded({ reason, message }: HostRefusal): void {
    this.#log.error({ reason }, `The host is ending its turns, and stopping. ${message}`);
    this.#save(() => saveHostRefusal(this.#home, { reason, message }));
  }

  recordRemovedInTurn(agent: string): void {
    const message = `${agent} was removed from the workspace, so the host ended its turns. Their files are kept.`;
    this.#log.warn({ agent }, message);
    this.#save(() => saveAgentRemoval(this.#home, message));
  }

  #save(write: () => void): void {
    try {
      write();
    } catch (err) {
      this.#log.error({ err }, 'Cannot save the state that `wilco status` shows.');
    }
  }
}
