import type { Turn } from '../../protocol/host-operations.ts';
import { appendBranchLine, removeUnusedWorktrees } from '../worktrees/worktrees.ts';
import type { RuntimeDeps } from './process/process.ts';
import type { Runtime, TurnControl, TurnEnd } from './runtime.ts';

/** Wraps a runtime so that its answers name their branch, and unused worktrees are removed when it stops. */
export const withWorktrees = (runtime: Runtime, { agent, log }: RuntimeDeps): Runtime => ({
  state: () => runtime.state(),
  hasBackgroundWork: runtime.hasBackgroundWork?.bind(runtime),
  slashCommands: runtime.slashCommands?.bind(runtime),
  start: (signal) => runtime.start(signal),
  ping: () => runtime.ping(),
  probe: (signal) => runtime.probe(signal),
  async run(turn: Turn, control: TurnControl): Promise<TurnEnd> {
    const end = await runtime.run(turn, control);
    return end.type === 'text' ? { ...end, text: await appendBranchLine(agent, turn.thread, end.text) } : end;
  },
  async end(): Promise<void> {
    await runtime.end();
    await removeUnusedWorktrees(agent).catch((err) => log.warn({ err }, 'Cannot remove the unused worktrees.'));
  },
});
