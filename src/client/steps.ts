// Keeps a copy of an ask's steps up to date, by fetching only what has changed.
import type { Step, TurnSteps } from '../protocol/steps.ts';
import type { Wilco } from './wilco.ts';

export interface AskSteps {
  turns: TurnSteps[];
  maySeeSteps: boolean;
}

function mergeTurn(before: TurnSteps | undefined, changed: TurnSteps): TurnSteps {
  const byIndex = new Map([...(before?.steps ?? []), ...changed.steps].map((step) => [step.index, step]));
  // A host that died could not say that its steps had stopped.
  const settle = (step: Step): Step =>
    step.status === 'running' && !changed.isRunning ? { ...step, status: 'unfinished' } : step;
  return { ...changed, steps: [...byIndex.values()].sort((a, b) => a.index - b.index).map(settle) };
}

/** A step that has not changed is the same object as in `known`. */
export async function refreshSteps(wilco: Wilco, delivery: string, known?: AskSteps): Promise<AskSteps> {
  const before = new Map(known?.turns.map((turn) => [turn.id, turn]));
  const versions = Object.fromEntries([...before].map(([id, { version }]) => [id, version]));
  const { turns, maySeeSteps, hasMore } = await wilco.call('steps.get', { delivery, versions });
  if (known && known.turns.length > 0 && known.maySeeSteps !== maySeeSteps) return refreshSteps(wilco, delivery);
  const merged = { maySeeSteps, turns: turns.map((turn) => mergeTurn(before.get(turn.id), turn)) };
  return hasMore ? refreshSteps(wilco, delivery, merged) : merged;
}
