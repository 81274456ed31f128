// One agent's part in its tasks: what happens to its worktree before and after each turn, and when the task ends.
import type { Logger } from 'pino';
import type { HostedAgent } from '../../home/agents.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import type { TaskStatus } from '../../protocol/host-task-operations.ts';
import type { Check } from '../../protocol/tasks.ts';
import { SECOND } from '../../protocol/time.ts';
import { type Clock, settlesWithin, sleep } from '../core/clock.ts';
import { OneAtATimeByKey } from '../core/one-at-a-time.ts';
import { worktreeIdOf } from '../worktrees/layout.ts';
import type { SetUpFailure } from '../worktrees/set-up.ts';
import type { Snapshot } from '../worktrees/snapshot.ts';
import type { Authorship } from '../worktrees/store.ts';
import type { Worktrees } from '../worktrees/worktrees.ts';
import { addOldWork } from './add-old-work.ts';
import { addWork } from './add-work.ts';
import { BranchFile, listTasksIn } from './branch-file.ts';
import { type OpenedBranch, openBranch } from './open-branch.ts';
import { findRemovable, removeWorktree, type Worker } from './remove-worktree.ts';
import type { RepositoryPlace } from './repositories.ts';
import { sendRevisions } from './send-revisions.ts';
import { isRetryable } from './task-relay.ts';
import type { Tasks } from './tasks.ts';
import { describeFailure, describeRefusal, describeSetUpFailure, describeWork, ENDED_MEANWHILE } from './text.ts';

export interface AgentTasksDeps {
  agent: HostedAgent;
  tasks: Tasks;
  worktrees: Worktrees;
  clock: Clock;
  log: Logger;
}

export type TaskTurn = Pick<Turn, 'task' | 'delivery' | 'automatic'> & { request: { text: string } | null };

/** A worktree that is ready for a turn. */
export interface Prepared extends Pick<Snapshot, 'commit' | 'conflicts'> {
  isNew: boolean;
  /** They are named in the turn's answers. Add to them. */
  failures: SetUpFailure[];
}

export interface Saved {
  /** What an answer ends with. */
  lines: string[];
  /** Those of the lines that say why the work is in no revision. */
  problems: string[];
}

const RETRY_DELAY_MS = SECOND;
/** How long a turn's outcome waits to learn that the relay has refused its revision. */
const REFUSAL_WAIT_MS = 20 * SECOND;
const MAX_SUBJECT_LENGTH = 72;
const AUTOMATIC_SUBJECTS = { check: 'Fix the check', merge: 'Resolve a conflict', feedback: 'Act on feedback' };

function subjectOf({ request, automatic }: TaskTurn): string {
  if (automatic) return AUTOMATIC_SUBJECTS[automatic.type];
  const line = /^[^\p{Cc}]*/u.exec(request?.text.slice(0, 1000).replace(/^(\s*@\S+)*\s*/, '') ?? '')?.[0];
  return [...(line || 'Continue the task')].slice(0, MAX_SUBJECT_LENGTH).join('');
}

/** Whether the revision that an automatic turn is for has been replaced, landed or discarded. */
function isOutdated({ automatic }: TaskTurn, { branches }: TaskStatus): boolean {
  if (!automatic) return false;
  const branch = branches.find(({ id }) => id === automatic.branch);
  return (
    !branch || branch.outcome !== null || (automatic.type === 'check' && branch.revision.commit !== automatic.revision)
  );
}

export class AgentTasks {
  readonly worktrees: Worktrees;
  readonly #deps: AgentTasksDeps;
  /** A task's turns may be in several threads, but they have one worktree. */
  readonly #locks = new OneAtATimeByKey();
  /** By task, of the turn that has its worktree. */
  readonly #turns = new Map<string, { failures: SetUpFailure[]; signal: AbortSignal }>();

  constructor(deps: AgentTasksDeps) {
    this.#deps = deps;
    this.worktrees = deps.worktrees;
  }

  isHeld(task: string): boolean {
    return this.#locks.isTaken(task);
  }

  /** Runs `work` once nothing else is using the task's worktree. */
  hold<Result>(task: string, signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    return this.#locks.run(task, signal, () => work().finally(() => this.#turns.delete(task)));
  }

  /** Brings the task's newest work into the worktree. Null if an automatic turn is no longer needed. */
  async prepare(turn: TaskTurn, signal: AbortSignal): Promise<Prepared | null> {
    const opened = await this.#untilReachable(signal, () => this.#open(turn, signal));
    if (!opened) return null;
    const plan = {
      ...this.#authorship('Keep the changes of an interrupted turn'),
      start: opened.tip,
      commits: opened.commits,
    };
    const { problems, commit, conflicts, isNew } = await this.worktrees.prepare(turn.task, plan, signal);
    const failures = [...opened.failures, ...problems.map((cause) => ({ task: 'update the worktree', cause }))];
    this.#turns.set(turn.task, { failures, signal });
    return { commit, conflicts, isNew, failures };
  }

  /** Puts the worktree's files on the task's branch. Never rejects. */
  async save(turn: TaskTurn, hasAnswered: boolean, signal: AbortSignal): Promise<Saved> {
    const notes = this.#turns.get(turn.task)?.failures.map(describeSetUpFailure) ?? [];
    const { lines, problems } = await this.#save(turn, hasAnswered, signal).catch((err): Saved => {
      this.#deps.log.warn({ err, task: turn.task }, "Cannot bring a turn's work to its branch.");
      return { lines: [describeFailure(err)], problems: [describeFailure(err)] };
    });
    return { lines: [...notes, ...lines], problems };
  }

  /** For an answer that is sent with a tool, while its turn goes on. Its revision gets to the relay first. */
  async completeAnswer(turn: TaskTurn, text: string): Promise<string> {
    if (text.trim() === '') return text;
    const signal = this.#turns.get(turn.task)?.signal ?? new AbortController().signal;
    const { lines } = await this.save(turn, true, signal);
    await this.#deps.tasks.sendRevisions(turn.task);
    return [text.trimEnd(), ...lines].join('\n\n');
  }

  hasSameFiles(task: string, one: string, other: string): Promise<boolean> {
    return this.#deps.tasks.use(this.#place(), task, ({ owner }) => owner.hasSameFiles(one, other));
  }

  async reportCheck({ task, delivery }: TaskTurn, check: Check | null, signal: AbortSignal): Promise<void> {
    const report = (): Promise<unknown> =>
      this.#deps.tasks.use(this.#place(), task, ({ relay }) => relay.call('check', { delivery, check }), signal);
    await this.#untilReachable(signal, report);
  }

  /** Puts what the agent did in a thread of an earlier release on that task's branch. */
  addOldWork(turn: Pick<Turn, 'task' | 'delivery'>, signal: AbortSignal): Promise<void> {
    const { agent, tasks, worktrees, log } = this.#deps;
    const worker = {
      agent: { pubkey: agent.key.pubkey, name: agent.name },
      place: this.#place(),
      tasks,
      worktrees,
      log,
    };
    return this.hold(turn.task, signal, () => addOldWork(worker, turn, signal));
  }

  /** Removes the worktree of a task whose branch has ended. If a turn has it, that happens later. */
  async removeEnded(task: string, signal: AbortSignal): Promise<void> {
    const isHeld = this.isHeld(task);
    const removal = this.#remove(task, 'ended', signal);
    if (!isHeld) await removal;
  }

  /** Also removes the worktrees that never had work. Call this only when the agent has no process. */
  async removeUnused(signal: AbortSignal): Promise<void> {
    for (const task of listTasksIn(this.#place().commonDir)) await this.#remove(task, 'unused', signal);
  }

  async #open(turn: TaskTurn, signal: AbortSignal): Promise<OpenedBranch | null> {
    const { agent, tasks } = this.#deps;
    const { task, delivery } = turn;
    const oldBranch = this.worktrees.layout.branchPrefix + worktreeIdOf(task);
    const who = {
      agent: { pubkey: agent.key.pubkey, name: agent.name },
      delivery,
      request: turn.request?.text ?? '',
      oldBranch,
    };
    return tasks.use(
      this.#place(),
      task,
      async (context) => {
        const status = await tasks.refresh(context, delivery);
        if (isOutdated(turn, status)) return null;
        const landed = await removeWorktree(context, this.#worker(), 'reopened', signal);
        return openBranch(context, status, { ...who, landed });
      },
      signal,
    );
  }

  async #save(turn: TaskTurn, hasAnswered: boolean, signal: AbortSignal): Promise<Saved> {
    const { agent, tasks } = this.#deps;
    const { task, delivery } = turn;
    const snapshot = await this.worktrees.snapshot(task, this.#authorship(subjectOf(turn)), hasAnswered, signal);
    const worker = { delivery, agent: agent.key.pubkey, hasCheck: agent.check !== null };
    const added = await tasks.use(this.#place(), task, async (context) => {
      const branch = context.file.open;
      // A worktree of a branch that has ended must not add its work to the next.
      return branch?.worktrees.some((it) => it.name === agent.name) ? addWork(context, branch, snapshot, worker) : null;
    });
    const unsaved = snapshot.problems.map((cause) =>
      describeSetUpFailure({ task: "save the worktree's changes", cause }),
    );
    const omitted = snapshot.omitted.map((cause) => describeSetUpFailure({ task: 'save all of the worktree', cause }));
    // Nothing may delay a cancel.
    const unpublished = !added ? [ENDED_MEANWHILE] : signal.aborted ? [] : await this.#publish(task);
    return {
      lines: [...unsaved, ...omitted, ...(added ? [describeWork(added)] : []), ...unpublished],
      problems: [...unsaved, ...unpublished],
    };
  }

  /** Returns a line if the revision is refused. Any other failure is left to whatever sends the turn's outcome. */
  async #publish(task: string): Promise<string[]> {
    const { tasks, clock } = this.#deps;
    const lines = tasks.use(this.#place(), task, sendRevisions).then(
      () => [],
      (error) => (isRetryable(error) ? [] : [describeRefusal(error)]),
    );
    return (await settlesWithin(clock, REFUSAL_WAIT_MS, lines)) ? lines : [];
  }

  /** Never rejects. A later sweep tries again. */
  async #remove(task: string, occasion: 'ended' | 'unused', signal: AbortSignal): Promise<void> {
    const { agent, tasks, log } = this.#deps;
    const remove = async (): Promise<void> => {
      const place = this.#place();
      // A slow remote may have the task's lock, and must not keep an agent or the host from stopping.
      if (!findRemovable(new BranchFile(place.commonDir, task), agent.name, occasion)) return;
      await tasks.use(place, task, (context) => removeWorktree(context, this.#worker(), occasion, signal), signal);
    };
    await this.hold(task, signal, remove).catch((err) =>
      log[signal.aborted ? 'debug' : 'warn']({ err, task }, `Cannot remove a worktree: ${messageOf(err)}`),
    );
  }

  #worker(): Worker {
    return {
      worktrees: this.worktrees,
      ...this.#authorship('Keep the changes made after a turn'),
    };
  }

  #authorship(message: string): Authorship {
    return { agent: this.#deps.agent.name, message };
  }

  #place(): RepositoryPlace {
    const { name, cwd, path } = this.#deps.agent;
    return { name, cwd, path, commonDir: this.worktrees.layout.repository.commonDir };
  }

  /** The relay judges whether the turn has stalled meanwhile. */
  async #untilReachable<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!isRetryable(error)) throw error;
        await sleep(this.#deps.clock, RETRY_DELAY_MS, signal);
        signal.throwIfAborted();
      }
    }
  }
}
