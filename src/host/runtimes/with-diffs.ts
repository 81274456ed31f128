// Gives each turn of an agent without a worktree a diff, if it works in a repository.
import type { Turn } from '../../protocol/host-operations.ts';
import type { InPlaceTurns } from '../tasks/in-place-turns.ts';
import { decorate } from './decorate.ts';
import type { Runtime, TurnControl, TurnEnd } from './runtime.ts';

/** The changes are saved however the work ends, and before its answer is. */
async function record(
  turns: InPlaceTurns,
  turn: Turn,
  { signal, note }: TurnControl,
  work: () => Promise<TurnEnd>,
): Promise<TurnEnd> {
  const recording = await turns.begin(turn, signal, (problem) => note('session', problem));
  if (!recording) return signal.aborted ? { type: 'released' } : work();
  const end = await work().catch(async (error) => {
    await turns.end(recording, signal);
    throw error;
  });
  const lines = await turns.end(recording, signal);
  return end.type === 'text' && end.text.trim() !== '' && lines.length > 0
    ? { ...end, text: [end.text.trimEnd(), ...lines].join('\n\n') }
    : end;
}

export const withDiffs = (runtime: Runtime, turns: InPlaceTurns): Runtime =>
  decorate(runtime, {
    run: (turn, control) => record(turns, turn, control, () => runtime.run(turn, control)),
    end: () => runtime.end().finally(() => turns.close()),
  });
