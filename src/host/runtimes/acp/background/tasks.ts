// One session's background tasks. If one ends and the runtime says nothing about it, this tells the thread.
import type { TurnControl, TurnEnd } from '../../runtime.ts';
import { toOneLine } from '../errors.ts';
import { type OwnTurnDeps, QUIET_MS, STOPPED, unfinished } from './own-turn.ts';

const MAX_TASKS = 1000;

interface Task {
  /** Often a command line, so it is shown as a step and never in the thread. */
  name: string;
  /** The delivery of the turn that started it. */
  delivery: string;
  hasSucceeded: boolean;
}

function describeEnd(tasks: Task[]): TurnEnd {
  const outcome = tasks.every(({ hasSucceeded }) => hasSucceeded) ? 'finished' : 'failed or was stopped';
  return { type: 'text', text: `A command that I left running has ${outcome}. Ask me to look at its result.` };
}

export interface TasksDeps extends OwnTurnDeps {
  onTasksChange(): void;
}

export class Tasks {
  readonly #deps: TasksDeps;
  readonly #running = new Map<string, Task>();
  /** Those that the runtime has not reacted to yet. Codex never does. */
  #ended: Task[] = [];
  #cancelTimer: (() => void) | undefined;

  constructor(deps: TasksDeps) {
    this.#deps = deps;
  }

  /** The deliveries whose threads have yet to hear of a task. */
  get deliveries(): string[] {
    return [...this.#running.values(), ...this.#ended].map(({ delivery }) => delivery);
  }

  start(id: string, name: string | undefined, delivery: string): void {
    if (this.#running.has(id) || this.deliveries.length >= MAX_TASKS) return;
    this.#running.set(id, { name: toOneLine(name ?? 'A task'), delivery, hasSucceeded: false });
    this.#deps.onTasksChange();
  }

  /** Returns the task's delivery, or undefined if there is no such task. */
  end(id: string, state: string, isNoticed: (delivery: string) => boolean): string | undefined {
    const task = this.#running.get(id);
    if (!task) return undefined;
    this.#running.delete(id);
    if (!isNoticed(task.delivery)) {
      this.#ended.push({ ...task, hasSucceeded: state === 'completed' });
      this.#cancelTimer?.();
      this.#cancelTimer = this.#deps.clock.after(QUIET_MS, () => this.#reportEnded());
    }
    this.#deps.onTasksChange();
    return task.delivery;
  }

  /** The runtime has reacted, and so reports them itself. */
  forgetEnded(): void {
    this.#cancelTimer?.();
    this.#ended = [];
    this.#deps.onTasksChange();
  }

  onExit({ isThreadTold }: { isThreadTold: boolean }): void {
    if (!isThreadTold) this.#report([...this.#running.values()], () => unfinished(STOPPED));
    this.#running.clear();
    this.#reportEnded();
  }

  #reportEnded(): void {
    this.#report(this.#ended, describeEnd);
    this.forgetEnded();
  }

  #report(all: Task[], describe: (tasks: Task[]) => TurnEnd): void {
    for (const delivery of new Set(all.map((task) => task.delivery))) {
      const tasks = all.filter((task) => task.delivery === delivery);
      const run = async ({ onStep }: TurnControl): Promise<TurnEnd> => {
        for (const [index, { name, hasSucceeded }] of tasks.entries())
          onStep({ id: `task-${index}`, kind: 'command', title: name, status: hasSucceeded ? 'done' : 'failed' });
        return describe(tasks);
      };
      this.#deps.onFollowUp({ delivery, run, dispose: () => undefined });
    }
  }
}
