// What one agent's runtime has done by itself, from when it starts until the relay has closed its delivery.

import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { FollowUpReport, Turn } from '../../protocol/host-operations.ts';
import { randomHex } from '../../protocol/keys.ts';
import type { StoredValue } from '../core/records.ts';
import type { FollowUp, TurnControl, TurnEnd } from '../runtimes/runtime.ts';

/** Each holds its steps and its answer in memory, and they pile up while the agent is held. */
const MAX_PENDING = 50;

const LOST: TurnEnd = {
  type: 'text',
  text: 'My host restarted before I could report on the work that I left running. Ask me again to pick it up.',
};

export class FollowUps {
  readonly #pending = new Map<string, FollowUp>();
  readonly #stored: StoredValue<FollowUpReport[]>;
  readonly #log: Logger;
  /** For work that is still running. Only the next run of the host reports these. */
  #expected: FollowUpReport[] = [];

  constructor(stored: StoredValue<FollowUpReport[]>, log: Logger) {
    this.#stored = stored;
    this.#log = log;
    // The ids are kept, so the relay closes any that were posted already.
    for (const { id, delivery } of stored.read() ?? [])
      this.#pending.set(id, { delivery, run: async () => LOST, dispose: () => undefined });
  }

  add(followUp: FollowUp): void {
    if (this.#pending.size >= MAX_PENDING) {
      this.#log.warn({ delivery: followUp.delivery }, `${MAX_PENDING} follow-ups are waiting, so this one is stopped.`);
      followUp.dispose();
      return;
    }
    this.#pending.set(randomHex(16), followUp);
    this.#save();
  }

  /** Records whose work is running, so that their threads are told even if the host is killed. */
  expect(running: string[]): void {
    const deliveries = [...new Set(running)];
    const known = this.#expected.map(({ delivery }) => delivery);
    if (isDeepStrictEqual(deliveries, known)) return;
    this.#expected = deliveries.map((delivery) => ({ id: randomHex(16), delivery }));
    this.#save();
  }

  report(): FollowUpReport[] {
    return [...this.#pending].map(([id, { delivery }]) => ({ id, delivery }));
  }

  async run(id: string, control: TurnControl, turn: Turn): Promise<TurnEnd> {
    return (await this.#pending.get(id)?.run(control, turn)) ?? LOST;
  }

  close(id: string): void {
    this.#pending.get(id)?.dispose();
    if (this.#pending.delete(id)) this.#save();
  }

  #save(): void {
    this.#stored.write([...this.report(), ...this.#expected]);
  }
}
