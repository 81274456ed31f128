// What one agent's runtime has done by itself, from when it starts until the relay has closed its delivery.

import { randomHex } from '../../protocol/keys.ts';
import type { FollowUp, TurnControl, TurnEnd } from '../runtimes/runtime.ts';

const LOST: TurnEnd = {
  type: 'text',
  text: 'My host restarted before I could report on the work that I left running.',
};

export class FollowUps {
  readonly #pending = new Map<string, FollowUp>();

  add(followUp: FollowUp): void {
    this.#pending.set(randomHex(16), followUp);
  }

  report(): Array<{ id: string; delivery: string }> {
    return [...this.#pending].map(([id, { delivery }]) => ({ id, delivery }));
  }

  async run(id: string, control: TurnControl): Promise<TurnEnd> {
    return (await this.#pending.get(id)?.run(control)) ?? LOST;
  }

  close(id: string): void {
    this.#pending.get(id)?.dispose();
    this.#pending.delete(id);
  }
}
