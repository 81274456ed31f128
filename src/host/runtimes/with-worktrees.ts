import { messageOf, WilcoError } from '../../protocol/errors.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import { MINUTE } from '../../protocol/time.ts';
import type { AgentTasks } from '../tasks/agent-tasks.ts';
import { decorate } from './decorate.ts';
import type { RuntimeDeps } from './process/process.ts';
import type { FollowUp, Runtime, TurnControl, TurnEnd } from './runtime.ts';
import { WorktreeTurn } from './worktree-turn.ts';

const CLEAN_UP_MS = MINUTE;

/** Runs `work` when no other turn is using the task's worktree. */
async function inWorktree(
  tasks: AgentTasks,
  turn: Turn,
  control: TurnControl,
  work: () => Promise<TurnEnd>,
): Promise<TurnEnd> {
  const { signal, onProgress } = control;
  if (tasks.isHeld(turn.task)) onProgress('its other turn on this task');
  try {
    return await tasks.hold(turn.task, signal, () => {
      onProgress(null);
      return work();
    });
  } catch (error) {
    if (signal.aborted) return { type: 'released' };
    if (error instanceof WilcoError && error.code === 'conflict')
      return { type: 'error', detail: messageOf(error), retry: false };
    throw error;
  }
}

/**
 * Wraps a runtime so that each turn has its task's worktree, its work reaches the task's branch however it ends, and its
 * answer names that branch. Unused worktrees are removed when the runtime stops.
 */
export function withWorktrees(runtime: Runtime, deps: RuntimeDeps, tasks: AgentTasks): Runtime {
  /** Cleaning up must not start a sandbox that nothing else needed. */
  let isUsed = false;
  async function cleanUp(): Promise<void> {
    if (isUsed)
      await tasks
        .removeUnused(AbortSignal.timeout(CLEAN_UP_MS))
        .catch((err) => deps.log.warn({ err }, 'Cannot remove the unused worktrees.'));
    tasks.worktrees.close();
  }
  return decorate(runtime, {
    async start(signal: AbortSignal): Promise<void> {
      await runtime.start(signal);
      isUsed = true;
    },
    run(turn: Turn, control: TurnControl): Promise<TurnEnd> {
      isUsed = true;
      return inWorktree(tasks, turn, control, () => new WorktreeTurn(deps, tasks, turn, control).run(runtime));
    },
    end: () => runtime.end().finally(cleanUp),
  });
}

/** Work that a turn left running may have changed files too. */
export const savingAfter = (followUp: FollowUp, deps: RuntimeDeps, tasks: AgentTasks): FollowUp => ({
  delivery: followUp.delivery,
  run: (control, turn) =>
    inWorktree(tasks, turn, control, () =>
      new WorktreeTurn(deps, tasks, turn, control).saveAfter(followUp.run(control, turn)),
    ),
  dispose: () => followUp.dispose(),
});
