import type { Turn } from '../../protocol/host-operations.ts';
import { describeSetUpFailure } from '../worktrees/branch-line.ts';
import { workDirectoryOf } from '../worktrees/layout.ts';
import type { SetUpFailure } from '../worktrees/set-up.ts';
import type { Worktrees } from '../worktrees/worktrees.ts';
import { decorate } from './decorate.ts';
import type { RuntimeDeps } from './process/process.ts';
import type { FollowUp, Runtime, TurnControl, TurnEnd } from './runtime.ts';
import { runSetUpCommand } from './set-up-command.ts';

function setUp(
  deps: RuntimeDeps,
  worktrees: Worktrees,
  { thread }: Turn,
  control: TurnControl,
): Promise<SetUpFailure[]> {
  const { setup: line } = deps.agent;
  const cwd = workDirectoryOf(deps.agent, thread);
  control.onDirectory?.(cwd);
  const command =
    line === null ? undefined : { line, run: () => runSetUpCommand(deps, line, { cwd, thread }, control) };
  return worktrees.setUp(thread, control.signal, command);
}

/** A failed set-up does not fail the turn, since the request may be to repair it. The agent and the thread are told. */
async function runInWorktree(
  runtime: Runtime,
  deps: RuntimeDeps,
  worktrees: Worktrees,
  turn: Turn,
  control: TurnControl,
): Promise<TurnEnd> {
  const { signal } = control;
  await worktrees.prepare(turn.thread, signal);
  const setUpFailures = signal.aborted ? [] : await setUp(deps, worktrees, turn, control);
  if (signal.aborted) return { type: 'released' };
  const notes = setUpFailures.map(describeSetUpFailure);
  for (const note of notes) control.note('session', note);
  const end = await runtime.run({ ...turn, setUpFailures }, control).catch(async (error) => {
    await worktrees.publish(turn.thread, signal);
    throw error;
  });
  if (end.type === 'text' && end.text.trim() !== '')
    return { ...end, text: await worktrees.appendBranchLine(turn.thread, end.text, signal) };
  await worktrees.publish(turn.thread, signal);
  return end.type === 'error' ? { ...end, detail: [end.detail, ...notes].join('\n\n') } : end;
}

/**
 * Wraps a runtime so that each turn has its worktree, its commits reach the owner however it ends, and its answer names
 * their branch. Unused worktrees are removed when the runtime stops.
 */
export const withWorktrees = (runtime: Runtime, deps: RuntimeDeps, worktrees: Worktrees): Runtime =>
  decorate(runtime, {
    start: (signal) => runtime.start(signal).then(() => worktrees.recordUse()),
    run: (turn, control) => runInWorktree(runtime, deps, worktrees, turn, control),
    end: () => runtime.end().finally(() => worktrees.close()),
  });

/** Work that a turn left running may have made commits too. */
export const publishingAfter = (followUp: FollowUp, worktrees: Worktrees): FollowUp => ({
  delivery: followUp.delivery,
  run: (control) => followUp.run(control).finally(() => worktrees.publishAll(control.signal)),
  dispose: () => followUp.dispose(),
});
