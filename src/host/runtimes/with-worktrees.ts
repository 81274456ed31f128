import type { Turn } from '../../protocol/host-operations.ts';
import type { Worktrees } from '../worktrees/worktrees.ts';
import { decorate } from './decorate.ts';
import type { FollowUp, Runtime, TurnControl, TurnEnd } from './runtime.ts';

async function runInWorktree(
  runtime: Runtime,
  worktrees: Worktrees,
  turn: Turn,
  control: TurnControl,
): Promise<TurnEnd> {
  const { signal } = control;
  await worktrees.prepare(turn.thread, signal);
  if (signal.aborted) return { type: 'released' };
  const end = await runtime.run(turn, control).catch(async (error) => {
    await worktrees.publish(turn.thread, signal);
    throw error;
  });
  if (end.type === 'text' && end.text.trim() !== '')
    return { ...end, text: await worktrees.appendBranchLine(turn.thread, end.text, signal) };
  await worktrees.publish(turn.thread, signal);
  return end;
}

/**
 * Wraps a runtime so that each turn has its worktree, its commits reach the owner however it ends, and its answer names
 * their branch. Unused worktrees are removed when the runtime stops.
 */
export const withWorktrees = (runtime: Runtime, worktrees: Worktrees): Runtime =>
  decorate(runtime, {
    start: (signal) => runtime.start(signal).then(() => worktrees.recordUse()),
    run: (turn, control) => runInWorktree(runtime, worktrees, turn, control),
    end: () => runtime.end().finally(() => worktrees.close()),
  });

/** Work that a turn left running may have made commits too. */
export const publishingAfter = (followUp: FollowUp, worktrees: Worktrees): FollowUp => ({
  delivery: followUp.delivery,
  run: (control) => followUp.run(control).finally(() => worktrees.publishAll(control.signal)),
  dispose: () => followUp.dispose(),
});
