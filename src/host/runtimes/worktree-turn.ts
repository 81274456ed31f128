// Runs one turn in its task's worktree: the set-up, the check if that is what the turn is for, and the runtime.
import type { Turn } from '../../protocol/host-operations.ts';
import type { AutomaticTurn } from '../../protocol/tasks.ts';
import { MINUTE } from '../../protocol/time.ts';
import type { AgentTasks, Prepared, Saved } from '../tasks/agent-tasks.ts';
import { describeSetUpFailure } from '../tasks/text.ts';
import { workDirectoryOf } from '../worktrees/layout.ts';
import { type CommandResult, type OwnerCommand, runOwnerCommand } from './owner-command.ts';
import type { RuntimeDeps } from './process/process.ts';
import { conflictNote, failedCheckNote, feedbackNotes, setUpNote } from './prompt-notes.ts';
import { type HostNote, NOTHING_TO_SAY, type Runtime, type TurnControl, type TurnEnd } from './runtime.ts';

const SET_UP = { id: 'set-up', name: "worktree's set-up", timeLimitMs: 30 * MINUTE };
const CHECK = { id: 'check', name: 'check' };
const MAX_SET_UP_OUTPUT_LENGTH = 2000;

/** An answer gets the line that names its branch. Any other outcome says only why work is in no revision. */
function withSaved(end: TurnEnd, { lines, problems }: Saved): TurnEnd {
  if (end.type === 'error') return { ...end, detail: [end.detail, ...problems].join('\n\n') };
  if (end.type !== 'text') return end;
  if (end.text.trim() !== '') return { ...end, text: [end.text.trimEnd(), ...lines].join('\n\n') };
  return problems.length > 0 ? { ...end, text: problems.join('\n\n') } : end;
}

export class WorktreeTurn {
  readonly #deps: RuntimeDeps;
  readonly #tasks: AgentTasks;
  readonly #turn: Turn;
  readonly #control: TurnControl;

  constructor(deps: RuntimeDeps, tasks: AgentTasks, turn: Turn, control: TurnControl) {
    this.#deps = deps;
    this.#tasks = tasks;
    this.#turn = turn;
    this.#control = control;
  }

  /** A failed set-up does not fail the turn, since the request may be to repair it. The agent and the thread are told. */
  async run(runtime: Runtime): Promise<TurnEnd> {
    const [turn, control] = [this.#turn, this.#control];
    const prepared = await this.#tasks.prepare(turn, control.signal);
    if (!prepared) return NOTHING_TO_SAY;
    const { failures, conflicts, isNew } = prepared;
    control.onDirectory?.(this.#cwd());
    failures.push(...(await this.#setUp()));
    control.signal.throwIfAborted();
    for (const failure of failures) control.note('session', describeSetUpFailure(failure));

    const { automatic } = turn;
    const toFix = [
      ...(conflicts.length > 0 ? [conflictNote(conflicts)] : []),
      ...feedbackNotes(automatic?.feedback ?? []),
    ];
    if (automatic && toFix.length === 0) {
      if (!(await this.#isAtRevision(automatic, prepared))) return this.#saveInstead(automatic, prepared);
      const failure = await this.#check(automatic, runtime);
      if (!failure) return NOTHING_TO_SAY;
      toFix.push(failure);
    }
    const notes = [...failures.map(setUpNote), ...toFix];
    const end = await this.saveAfter(runtime.run({ ...turn, notes, isNewWorktree: isNew }, control));
    return end.type === 'error'
      ? { ...end, detail: [end.detail, ...failures.map(describeSetUpFailure)].join('\n\n') }
      : end;
  }

  /** Saves the worktree however the work ends, and adds to its outcome where the work is. */
  async saveAfter(work: Promise<TurnEnd>): Promise<TurnEnd> {
    const save = (hasAnswered: boolean): Promise<Saved> =>
      this.#tasks.save(this.#turn, hasAnswered, this.#control.signal);
    const end = await work.catch(async (error) => {
      await save(false);
      throw error;
    });
    return withSaved(end, await save(end.type === 'text'));
  }

  async #isAtRevision({ type, revision }: AutomaticTurn, { commit }: Prepared): Promise<boolean> {
    return type === 'check' && commit !== null && this.#tasks.hasSameFiles(this.#turn.task, commit, revision);
  }

  /** The worktree has merged or left-over work, which becomes a revision with a check of its own. */
  async #saveInstead({ type }: AutomaticTurn, { failures }: Prepared): Promise<TurnEnd> {
    const [tasks, turn, { signal }] = [this.#tasks, this.#turn, this.#control];
    const output = failures.map(describeSetUpFailure).join('\n');
    if (type === 'check' && output !== '') await tasks.reportCheck(turn, { status: 'failed', output }, signal);
    return withSaved(NOTHING_TO_SAY, await tasks.save(turn, false, signal));
  }

  /** Returns what the agent must now fix, if anything. */
  async #check({ fixesLeft }: AutomaticTurn, runtime: Runtime): Promise<HostNote | undefined> {
    const [tasks, turn, { signal }] = [this.#tasks, this.#turn, this.#control];
    const { check: line, checkTimeout: timeLimitMs } = this.#deps.agent;
    if (line === null) return void (await tasks.reportCheck(turn, null, signal));
    const run = (): Promise<CommandResult> => this.#runCommand({ ...CHECK, line, timeLimitMs });
    // What the agent writes in the background cannot be told from what the check writes, and must not be undone.
    const result = await (runtime.hasBackgroundWork?.() ? run() : tasks.worktrees.check(turn.task, signal, run));
    const output = result.failure ? `${result.output}\n\n[It ${result.failure}.]`.trimStart() : result.output;
    await tasks.reportCheck(turn, { status: result.failure ? 'failed' : 'passed', output }, signal);
    return result.failure && fixesLeft > 0 ? failedCheckNote(line, output) : undefined;
  }

  #setUp(): Promise<Prepared['failures']> {
    const { setup: line } = this.#deps.agent;
    const run = async (line: string): Promise<void> => {
      const { output, failure } = await this.#runCommand({ ...SET_UP, line });
      if (failure) throw new Error(`${output.slice(-MAX_SET_UP_OUTPUT_LENGTH)} (it ${failure})`.trim());
    };
    const command = line === null ? undefined : { line, run: () => run(line) };
    return this.#tasks.worktrees.setUp(this.#turn.task, this.#control.signal, command);
  }

  #runCommand(command: Omit<OwnerCommand, 'cwd' | 'thread'>): Promise<CommandResult> {
    return runOwnerCommand(this.#deps, { ...command, cwd: this.#cwd(), thread: this.#turn.thread }, this.#control);
  }

  #cwd(): string {
    return workDirectoryOf(this.#deps.agent, this.#turn.task);
  }
}
