// Turns a session's updates into the steps and the plan that people watch.
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { TurnControl } from '../runtime.ts';

export class StepReader {
  readonly control: Pick<TurnControl, 'onStep' | 'onPlan'>;

  constructor(control: Pick<TurnControl, 'onStep' | 'onPlan'>) {
    this.control = control;
  }

  /** Returns false for a kind of update that it does not show. */
  add(_update: SessionUpdate): boolean {
    return false;
  }
}
