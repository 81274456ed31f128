// Turns' plans and steps. They are large and change often, so unlike other records they are never cached.
import type { Step, TurnProgress, TurnSteps } from '../protocol/steps.ts';
import type { BulkSql, Statement } from './statements.ts';

export interface StoredTurn extends Pick<TurnSteps, 'id' | 'cause' | 'attempt'> {
  /** The delivery that identifies the turn. */
  delivery: string;
  /** The ask that the turn serves, with its message and channel. */
  ask: string;
  message: string;
  channel: string;
  agent: string;
  origin: string;
  couldPost: boolean;
  progress: TurnProgress;
}

export type StepChange =
  | { type: 'save'; turn: StoredTurn; steps: Step[]; at: number }
  | { type: 'remove'; by: 'turn' | 'message'; ids: string[] };

/** A report that arrives late or twice changes nothing. */
const updateIfNewer = (table: string, key: string): string =>
  `on conflict (${key}) do update set version = excluded.version, body = excluded.body
   where excluded.version > ${table}.version`;

export function stepStatements(bulk: BulkSql, change: StepChange): Statement[] {
  if (change.type === 'remove')
    return ['step', 'step_turn'].map((table) => bulk.where(`delete from ${table}`, change.by, change.ids));

  const { id: turn, message, ask, channel, progress } = change.turn;
  const body = JSON.stringify(change.turn);
  const turnRow = { turn, message, ask, channel, started_at: change.at, version: progress.version, body };
  const stepRows = change.steps.map((step) => ({
    turn,
    place: step.index,
    message,
    version: step.version,
    body: JSON.stringify(step),
  }));
  return [
    bulk.insert('step_turn', [turnRow], updateIfNewer('step_turn', 'turn')),
    ...(stepRows.length > 0 ? [bulk.insert('step', stepRows, updateIfNewer('step', 'turn, place'))] : []),
  ];
}
